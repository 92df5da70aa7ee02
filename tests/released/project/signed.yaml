initial: asked
states:
  asked:
    events:
      approve: {to: paid, guards: [{require: by != "ann" && amount > 0, otherwise: Not Ann.}]}
  paid: {entry: [take_payment]}
