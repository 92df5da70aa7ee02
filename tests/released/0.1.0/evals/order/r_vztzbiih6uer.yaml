cases:
  - name: r_vztzbiih6uer
    recording: r_vztzbiih6uer.json
    expect:
      status: completed
      output:
        order: plain-done
        amount: '10.10'
      effects:
        reserve:
          - order: plain-done
            part: first
          - order: plain-done
            part: second
        pay:
          - order: plain-done
            amount: '10.10'
      no_other_effects: true
