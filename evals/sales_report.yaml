# yaml-language-server: $schema=suite.schema.json
stand_ins: {start: "evals.office:practice_office", tools: [save_page]}
cases:
  - name: the latest month is set against the one before
    input: &sample {file: samples/sales.csv}
    expect: &whole
      output: {figures: {period: 2026-11, fastest: [Coffee, Lighting, Tea], abnormal: [West, South]}, missing: []}
      afterwards: {pages: [{contains: Paused its orders}]}

  - name: growth is computed by line and region
    given:
      files:
        s.csv: |
          date,product line,region,amount
          2026-01-05,Tea,North,100.10
          2026-01-20,Tea,South,300
          2026-02-03,tea,north,150.15
          2026-02-28,Tea,South,200
          2026-02-28,Mugs,South,50
    input: &own {file: s.csv}
    expect: &computed
      output:
        figures:
          total: {before: 400.10, now: 400.15, percent: 0}
          lines: [{name: Tea, percent: -12.5}, {name: Mugs, percent: null}]
          regions: [{name: North, percent: 50}, {name: South, percent: -16.7}]
          abnormal: [North]

  - name: a European export with a title and totals gives the same
    given:
      files:
        s.csv: |
          Umsatz 2026;;;

          Region;Date;Product Line;Amount
          North;05.01.2026;Tea;100,10 €
          South;20.01.2026;Tea;300,00 €
          North;03.02.2026;Tea;150,15 €
          South;28.02.2026;Tea;200,00 €
          South;28.02.2026;Mugs;50,00 €
          Total;;;800,25 €
    input: *own
    expect: *computed

  - name: dates that could be read two ways are asked about
    given: {files: {s.csv: "date,line,region,amount\n01/02/2026,Tea,North,10\n01/03/2026,Tea,North,15"}}
    input: *own
    answers: [{to: more than one date, value: 01 February 2026}]
    expect: {output: {figures: {period: 2026-03, total: {percent: 50}}}}

  - name: so are such amounts
    given: {files: {s.csv: "date;line;region;amount\n2026-01-09;Tea;North;1.000\n2026-02-28;Tea;North;1.250"}}
    input: *own
    answers: [{to: thousands or a fraction, value: "1000"}]
    expect: {output: {figures: {total: {now: 1250}}}}

  - name: mixed currencies are not added up
    given: {files: {s.csv: "date,line,region,amount\n2026-01-09,Tea,North,$10\n2026-02-28,Tea,North,€12"}}
    input: *own
    expect: {error: input_invalid, no_other_effects: true}

  - name: 中文表头与季度
    given: {files: {s.csv: "日期,产品线,区域,销售额\n2026年1月5日,茶,华北,¥200\n2026年5月8日,茶,华北,¥300"}}
    input: {file: s.csv, period: 2026-Q2, language: zh}
    expect:
      output: {figures: {previous: 2026-Q1, fastest: [茶]}, missing: [{contains: 截至2026-05-08}]}
      afterwards: {pages: [{contains: 各区域增长}]}

  - name: a first month that is not whole is named
    given: {files: {s.csv: "date,line,region,amount\n2026-01-25,Tea,North,10\n2026-02-28,Tea,North,90"}}
    input: *own
    expect: {output: {missing: [{contains: begin on 2026-01-25}]}}

  - name: if the CRM is down, the report says what is missing
    given: {faults: [{operation: GET /, kind: "503"}]}
    input: *sample
    expect:
      output: {missing: [{contains: "no follow-ups for West, South"}, {contains: no competitor prices}]}
      afterwards: {pages: [{contains: Missing from this report}]}

  - name: only the sections that the reader names are there
    input: {file: samples/sales.csv, sections: [regions]}
    expect: {output: {shown: [regions]}, afterwards: {pages: [{matches: '(?s)\A(?!.*id="lines").*id="regions"'}]}}

  - name: a name stays text in the page
    given: {files: {s.csv: "date,line,region,amount\n2026-01-09,<b>Tea,North,10"}}
    input: *own
    expect: {afterwards: {pages: [{contains: "&lt;b&gt;Tea"}]}}

  - name: a period with no sales is named
    input: {file: samples/sales.csv, period: "2024"}
    expect: {error: not_found}

  - name: a crash after saving leaves one report
    input: *sample
    faults: [{tool: save_page, fault: crash_after}]
    expect: *whole
