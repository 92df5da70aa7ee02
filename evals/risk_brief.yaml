# yaml-language-server: $schema=suite.schema.json
at: 2027-01-20T12:00:00Z
stand_ins: {start: "evals.office:practice_office", tools: [attach_to_ticket]}
cases:
  - name: 一天六笔递增转账并有欺诈标记
    input: &rising {ticket_id: T-RISK-1}
    expect: &high
      output: {level: high, rules_met: [rising_transfers], credit_score: 640, wording: {contains: 核实}}
      afterwards: {Attachment: [{ticket_id: T-RISK-1, content: {matches: ^JVBERi}}]}

  - name: a quiet account is low
    input: &quiet {ticket_id: T-RISK-2}
    expect: {output: {level: low, rules_met: [], missing: []}}

  - name: split cash that is sent on is high
    input: {ticket_id: T-RISK-3}
    expect: {output: {level: high, rules_met: [split_cash, passing_through]}}

  - name: five rising transfers are not more than five
    given: {company: {Transaction: {200-9: {customer_id: c_200, at: "@-6T17:15+08:00", kind: transfer, amount: -7600}}}}
    input: *rising
    expect: {output: {rules_met: []}}

  - name: a day is the customer's own
    given: {company: {Transaction: {200-9: {customer_id: c_200, at: "@-5T00:15+08:00", kind: transfer, amount: -9900}}}}
    input: *rising
    expect: {output: {rules_met: []}}

  - name: a large transfer at night is medium
    given: {company: {Transaction: {n: {customer_id: c_100, at: "2026-10-21T03:00-04:00", kind: transfer, amount: -6000}}}}
    input: *quiet
    expect: {output: {level: medium, rules_met: [at_night]}}

  - name: what is older than three months does not count
    given: {company: {Transaction: {n: {customer_id: c_100, at: "2026-10-19T03:00-04:00", kind: transfer, amount: -6000}}}}
    input: *quiet
    expect: {output: {level: low}}

  - name: fraud marks that cannot be read never count as none
    input: *quiet
    faults: [{tool: list_fraud_marks, fault: unavailable, times: always}]
    expect: {output: {level: unknown, missing: [fraud_marks]}, effects: {attach_to_ticket: [{}]}}

  - name: with no transactions to read there is no brief
    input: *quiet
    faults: [{tool: list_transactions, fault: unavailable, times: always}]
    expect: {error: unavailable, no_other_effects: true}

  - name: a crash after attaching attaches once
    input: *rising
    faults: [{tool: attach_to_ticket, fault: crash_after}]
    expect: *high

  - name: markup in a name does not break the PDF
    given: {company: {Account: {c_200: {name: "<img src='x'/> & <b>", zone: Asia/Shanghai, currency: CNY}}}}
    input: *rising
    expect: *high
