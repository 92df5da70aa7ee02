# yaml-language-server: $schema=suite.schema.json
stand_ins:
  returns:
    recurring_failures:
      - signature: s1
        process: complaint
        source: get_order
        kind: not_found
        trigger: There is no order <order_id>.
        runs: 3
        evidence:
          - run: r_1
            process: complaint
            at: "2026-03-01T09:00:00Z"
            source: get_order
            kind: not_found
            trigger: There is no order <order_id>.
            remedy: []
            person_did: [changed order_id]
            ended: completed
    propose_lesson: l_1
    open_jira_issue: OPS-1
    weigh_lessons: []
    apply_lesson:
      process: complaint
      when: get_order meets not_found
      advice: Look the order up first.
      evidence: [r_1]
      action: {type: fix_data, target: get_order, change: Check the ids., owner: orders team, deadline: "2026-03-22"}
  simulated: [drop_lesson]
cases:
  - name: a lesson waits for a person
    input: {}
    expect:
      status: waiting
      review: apply_lesson
      effects:
        propose_lesson: [{lesson: {evidence: [r_1], action: {owner: engineering, deadline: "2026-03-22"}}}]
      never: [apply_lesson, open_jira_issue]

  - name: an approved lesson's action item goes to Jira
    input: {owner: orders team}
    answers: [{decision: approve}]
    expect:
      approvals: [apply_lesson]
      output: {lessons: [{applied: true, issue: OPS-1}]}
      effects:
        open_jira_issue: [{description: {contains: orders team}}]

  - name: a rejected lesson is dropped
    input: {}
    answers: [{decision: reject}]
    expect:
      effects:
        drop_lesson: [{lesson_id: l_1}]
      never: [apply_lesson, open_jira_issue]

  - name: it applies even if Jira is down
    input: {}
    answers: [{decision: approve}]
    faults: [{tool: open_jira_issue, fault: permission_denied}]
    expect:
      output: {lessons: [{applied: true, issue: {contains: None was opened}}]}
