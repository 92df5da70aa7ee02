# yaml-language-server: $schema=suite.schema.json
# Its cases are in complaint/. What they expect follows memory/complaint_policy.md.
process: complaint
stand_ins:
  start: evals.office:practice_office
  tools: [open_ticket, update_ticket, tell_customer, accept_claim, refund]
limits: {steps: 30}
