# A purchase, from its draft to one purchase order. The actions are in nodes/procurement.py.
initial: draft

states:
  draft:
    entry: [classify]
    role: operator
    asks: "$request_id is a draft: $title, $amount $currency from $supplier. Submit it?"
    events:
      submit: {to: first_review}
      withdraw: {to: withdrawn}

  first_review:
    role: manager
    asks: "First review of $request_id: $title ($category), $amount $currency from $supplier. $quoted"
    events:
      approve:
        to: second_review
        guards:
          - &independent
            require: by != fold(requester) && history.all(m, m.by != by || !(m.event in ["submit", "send_quotes"]))
            otherwise: Whoever asked for a purchase cannot approve it.
          - require: amount <= quotes_above || size(quotes) >= 3
            otherwise: An amount this large needs three quotes. Send request_quotes.
      request_quotes: &request_quotes {to: needs_quotes}
      reject: &reject
        to: rejected
        guards: [{require: reason != "", otherwise: Give the reason as the note.}]

  second_review:
    role: finance
    asks: "Second review of $request_id: $title ($category), $amount $currency from $supplier. $quoted"
    events:
      approve:
        to: approved
        guards:
          - *independent
          - require: by != history[size(history) - 1].by
            otherwise: The second review needs a second person.
      request_quotes: *request_quotes
      reject: *reject

  needs_quotes:
    role: operator
    asks: "$request_id was sent back. Give quotes in $currency from three suppliers for: $title."
    events:
      send_quotes:
        to: first_review
        takes:
          quotes:
            type: array
            maxItems: 20
            items:
              required: [supplier, amount]
              type: object
              properties:
                supplier: {type: string, pattern: '\w', maxLength: 200}
                amount: {type: [number, string], minimum: 0.01, maximum: 999999999999, pattern: '^[1-9][0-9]{0,11}(\.[0-9]{1,2})?$'}
        guards:
          - require: >-
              size(event.quotes) >= 3 &&
              event.quotes.all(q, event.quotes.exists_one(other, fold(other.supplier) == fold(q.supplier)))
            otherwise: It needs quotes from at least three different suppliers.
        actions: [take_lowest_quote]
      withdraw: {to: withdrawn}

  approved: {entry: [order]}
  rejected: {}
  withdrawn: {}
