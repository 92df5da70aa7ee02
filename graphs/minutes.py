"""A meeting's minutes, from its transcript to a mail to those present."""

from langgraph.graph import END, START, StateGraph

from nodes.mailing import add_mailing
from nodes.minutes import steps
from nodes.minutes.steps import Input, Output, State

builder = StateGraph(State, input_schema=Input, output_schema=Output)
builder.add_node(steps.draft)
builder.add_node(steps.settle_dates)
builder.add_node(steps.approve)
add_mailing(builder)

builder.add_edge(START, "draft")
builder.add_edge("draft", "settle_dates")
builder.add_edge("settle_dates", "approve")
builder.add_conditional_edges("approve", steps.by_recipients, ["send_mail", END])

graph = builder.compile(name="minutes")
