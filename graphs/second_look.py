"""When a complaint's run is flagged: its ticket goes back to staff, and the customer is told."""

from langgraph.graph import START, StateGraph

from nodes.second_look import Flag, reopen

graph = StateGraph(Flag).add_node(reopen).add_edge(START, "reopen").compile(name="second_look")
