# yaml-language-server: $schema=suite.schema.json
stand_ins:
  returns:
    hold_tool: refund
    open_jira_issue: OPS-1
  simulated: [notify, release_tool]
cases:
  - name: the tool stays held while the incident lasts
    input: {title: refund is timing out, incident: i_1, tool: refund}
    expect:
      status: waiting
      effects:
        hold_tool: [{name: refund}]
        notify: [{role: operator, text: {contains: Calls of refund wait}}]
        open_jira_issue: [{summary: refund is timing out}]
      never: [release_tool]

  - name: it is released even if Jira refuses
    input: {title: refund is timing out, incident: i_1, tool: refund}
    faults: [{tool: open_jira_issue, fault: permission_denied}]
    answers: [{decision: approve, to: end of incident}]
    expect:
      output: {issue: {contains: None was opened}}
      effects:
        release_tool: [{name: refund}]

  - name: a rollback holds nothing
    input: {title: A run was rolled back, tool: refund}
    expect:
      output: {issue: OPS-1}
      never: [hold_tool]
