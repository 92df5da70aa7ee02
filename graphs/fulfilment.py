"""A sales order, from its stock check to its shipment."""

from langgraph.graph import END, START, StateGraph

from nightclerk import loop
from nodes import fulfilment as steps
from nodes.fulfilment import Input, Output, State

builder = StateGraph(State, input_schema=Input, output_schema=Output)
builder.add_node(steps.read_order)
builder.add_node(steps.check_stock)
builder.add_node(steps.alert_supply)
builder.add_node("again", loop("await_stock", at_most=5, otherwise="backorder"))
builder.add_node(steps.await_stock)
builder.add_node(steps.backorder)
builder.add_node(steps.reserve)
builder.add_node(steps.ship)

builder.add_edge(START, "read_order")
builder.add_conditional_edges("read_order", steps.by_status, ["check_stock", END])
builder.add_conditional_edges("check_stock", steps.by_stock, ["reserve", "alert_supply"])
builder.add_edge("alert_supply", "again")
builder.add_edge("await_stock", "read_order")
builder.add_conditional_edges("reserve", steps.by_reservation, ["ship", "again"])

graph = builder.compile(name="fulfilment")
