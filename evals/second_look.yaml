# yaml-language-server: $schema=suite.schema.json
stand_ins:
  returns:
    update_ticket: {id: T-1, customer_id: c_200, text: 茶壶碎了, language: zh}
  simulated: [tell_customer]
cases:
  - name: the ticket is reopened and the customer is told in their language
    input: {reason: Too little was paid., output: {ticket_id: T-1}}
    expect:
      effects:
        update_ticket: [{ticket_id: T-1, status: with_staff, note: {contains: Too little}}]
        tell_customer: [{ticket_id: T-1, text: {contains: 复核}}]

  - name: a run that opened no ticket has nobody to tell
    input: {reason: It failed., output: {}}
    expect:
      never: [update_ticket, tell_customer]
