process: order
