"""A playbook. During an incident its tool's calls wait rather than fail, people are told, and Jira gets one issue."""

from langgraph.graph import START, StateGraph

from nodes.contain import Trouble, hold, open_jira_issue, release_when_resolved, tell_operators

builder = StateGraph(Trouble)
builder.add_node(hold)
builder.add_node(tell_operators)
builder.add_node(open_jira_issue)
builder.add_node(release_when_resolved)

builder.add_edge(START, "hold")
# Side by side, so that trouble with Jira never keeps the tool on hold.
builder.add_edge("hold", "tell_operators")
builder.add_edge("hold", "open_jira_issue")
builder.add_edge("hold", "release_when_resolved")

graph = builder.compile(name="contain")
