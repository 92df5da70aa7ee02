"""Resolved tickets and engineering notes, as knowledge that waits for vetting."""

from langgraph.graph import START, StateGraph

from nodes import archive as steps
from nodes.archive import Input, Output, State

builder = StateGraph(State, input_schema=Input, output_schema=Output)
builder.add_node(steps.gather)
builder.add_node(steps.drop_duplicates)
builder.add_node(steps.propose)

builder.add_edge(START, "gather")
builder.add_edge("gather", "drop_duplicates")
builder.add_edge("drop_duplicates", "propose")

graph = builder.compile(name="archive")
