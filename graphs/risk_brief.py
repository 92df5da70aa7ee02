"""A customer's last three months, as a PDF on their ticket."""

from langgraph.graph import START, StateGraph

from nodes.risk_brief import steps
from nodes.risk_brief.steps import Input, Output, State

FACTS = ["read_transactions", "read_credit", "read_fraud_marks"]

builder = StateGraph(State, input_schema=Input, output_schema=Output)
builder.add_node(steps.read_ticket)
builder.add_node(steps.read_transactions)
builder.add_node(steps.read_credit)
builder.add_node(steps.read_fraud_marks)
builder.add_node(steps.assess)
builder.add_node(steps.word_reply)
builder.add_node(steps.attach)

builder.add_edge(START, "read_ticket")
for step in FACTS:
    builder.add_edge("read_ticket", step)
builder.add_edge(FACTS, "assess")
builder.add_edge("assess", "word_reply")
builder.add_edge("word_reply", "attach")

graph = builder.compile(name="risk_brief")
