"""The nodes of `contain`."""

from typing import Any, Required

from typing_extensions import TypedDict

from nightclerk import ToolError
from nightclerk.playbooks import hold_tool, notify, release_tool, until_resolved
from tools import jira


class Trouble(TypedDict, total=False):
    """A rollback or drift comes with no `incident`. Nothing would end its hold, so it has none."""

    title: Required[str]
    summary: str
    link: str
    incident: str | None
    tool: str | None
    held: str | None
    issue: str


async def hold(state: Trouble) -> dict[str, Any]:
    tool = state.get("tool")
    return {"held": await hold_tool(tool) if tool and state.get("incident") else None}


async def tell_operators(state: Trouble) -> None:
    await notify("operator", state["title"], _report(state))


async def open_jira_issue(state: Trouble) -> dict[str, Any]:
    try:
        return {"issue": await jira.open_jira_issue(state["title"], _report(state))}
    except ToolError as error:
        return {"issue": f"None was opened. {error.message}"}


async def release_when_resolved(state: Trouble) -> None:
    if (tool := state["held"]) and (incident := state["incident"]):
        await until_resolved(incident)
        await release_tool(tool)


def _report(state: Trouble) -> str:
    held = f"Calls of {state['held']} wait until this is resolved." if state["held"] else None
    return "\n".join(filter(None, (state.get("summary"), held, state.get("link"))))
