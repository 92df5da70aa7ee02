"""The process of one call that is made by hand or awaited directly, so that it is journalled and approved as usual."""

from collections.abc import Mapping
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.pregel import Pregel
from typing_extensions import TypedDict

from nightclerk.core.errors import UsageError, unknown
from nightclerk.execution.pipeline.call_tool import call_tool
from nightclerk.execution.tools.definition import Definition


class _State(TypedDict, total=False):
    tool: str
    args: dict[str, Any]
    result: Any


def single_call(tools: Mapping[str, Definition]) -> Pregel[Any, Any, Any, Any]:
    async def call(state: _State) -> _State:
        if state["tool"] not in tools:
            raise UsageError(unknown("tool", state["tool"], tools))
        return {"result": (await call_tool(tools[state["tool"]], state["args"])).value}

    return StateGraph(_State).add_node(call).add_edge(START, "call").compile()
