# yaml-language-server: $schema=suite.schema.json
stand_ins: {start: "evals.office:practice_office", tools: [propose_knowledge]}
cases:
  - name: the week's tickets are proposed, without the repeat and the empty one
    input: &week {days: 7}
    expect: &two
      output:
        proposed: [{source: ticket T-801}, {source: ticket T-803}]
        left_out: [{source: ticket T-804}, {source: ticket T-802, why: It repeats ticket T-801.}]
      effects: {propose_knowledge: [{}, {}]}

  - name: names, phones and cards are masked in both languages
    input: *week
    expect:
      effects: {propose_knowledge: [{text: {contains: "[customer] says"}}, {text: {contains: "6228****1234"}}]}
      never: [{propose_knowledge: {text: {matches: "Dana|Frost|555-0134|周小雨|13812345678"}}}]

  - name: older tickets need more days
    input: {days: 60}
    expect: {output: {proposed: [{source: ticket T-801}, {source: ticket T-803}, {source: ticket T-700}]}}

  - name: each section of a note is one proposal, with no password or address
    input: {days: 0, notes: samples/notes}
    expect:
      effects: {propose_knowledge: [{text: {contains: Blank labels}}, {text: {contains: "password: [secret]"}}]}
      never: [{propose_knowledge: {text: {matches: "not-a-real-one|facilities@"}}}]

  - name: 中文笔记中的密码被遮盖
    given: {files: {n.md: "# 门禁\n门禁控制器断电后需要重新登录，密码是abc12345，然后同步时间。"}}
    input: &note {days: 0, notes: n.md}
    expect: {effects: {propose_knowledge: [{text: {contains: "密码是[secret]，然后"}}]}}

  - name: texts that differ in a number are both kept
    given: {files: {n.md: "# Soak\nSoak the filter in warm water for 30 minutes.\n# Soak\nSoak the filter in warm water for 60 minutes."}}
    input: *note
    expect: {output: {left_out: []}}

  - name: so are texts that differ in a not
    given: {files: {n.md: "# Filter\nRinse the filter with hot water after use.\n# Filter\nDo not rinse the filter with hot water after use."}}
    input: *note
    expect: {output: {left_out: []}}

  - name: a file that cannot be read is named, and the rest are taken
    given: {files: {notes/a.pdf: cut, notes/b.txt: Restart the scanner before each stock count begins.}}
    input: {days: 0, notes: notes}
    expect: {output: {problems: [{contains: notes/a.pdf}], proposed: [{source: notes/b.txt}]}}

  - name: a crash after a proposal repeats nothing
    input: *week
    faults: [{tool: propose_knowledge, fault: crash_after}]
    expect: *two

  - name: if duplicates cannot be looked for, nothing is proposed
    input: *week
    faults: [{tool: find_duplicates, fault: unavailable, times: always}]
    expect: {error: unavailable, no_other_effects: true}

  - name: an outage of the tickets is resumed from
    input: *week
    faults: [{tool: list_resolved_tickets, fault: unavailable, times: 3}]
    resume: 1
    expect: *two
