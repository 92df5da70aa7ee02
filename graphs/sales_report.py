"""A period's sales against the one before, as a page with charts and suggestions."""

from langgraph.graph import START, StateGraph

from nodes.sales_report import steps
from nodes.sales_report.steps import Input, Output, State

builder = StateGraph(State, input_schema=Input, output_schema=Output)
builder.add_node(steps.choose_sections)
builder.add_node(steps.compute)
builder.add_node(steps.ask_crm)
builder.add_node(steps.suggest)
builder.add_node(steps.write)

builder.add_edge(START, "compute")
builder.add_edge("compute", "choose_sections")
builder.add_edge("choose_sections", "ask_crm")
builder.add_edge("ask_crm", "suggest")
builder.add_edge("suggest", "write")

graph = builder.compile(name="sales_report")
