"""A plan: typed tasks for the current step, checked before any of them runs."""

import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, Field

from nightclerk.agent.state import Mind, Task
from nightclerk.agent.toolbox import LOOK, Toolbox
from nightclerk.core.errors import ToolError, shorten
from nightclerk.execution.run import tasks
from nightclerk.models.replies import UnfitError

MOST_TASKS = 20
_REFERENCE = re.compile(r"\$([A-Za-z]\w*)((?:\.[^.\[\s]+|\[\d+\])*)")


class Plan(BaseModel):
    """`later` are the steps after this one, in words."""

    tasks: list[Task] = Field(max_length=MOST_TASKS)
    later: list[str] = Field(default_factory=list, max_length=5)


def shape_of_a_plan(offered: list[dict[str, Any]]) -> dict[str, Any]:
    """An argument may hold a reference, so the schema fixes only its name."""

    def strict(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    words = {"type": "array", "items": {"type": "string"}, "maxItems": 5}
    value = {"type": ["string", "number", "boolean", "array", "object", "null"]}
    forms = [
        strict(
            id={"type": "string"},
            tool={"enum": [each["name"]]},
            args=strict(**dict.fromkeys(each["parameters"]["properties"], value))
            | {"required": each["parameters"]["required"]},
            depends_on=words,
        )
        for each in offered
    ]
    listed = {"type": "array", "items": {"anyOf": forms}, "maxItems": MOST_TASKS} if forms else {"enum": [[]]}
    return strict(tasks=listed, later=words)


def check(plan: Plan, toolbox: Toolbox, task: tasks.Task, mind: Mind) -> Plan:
    """Raises UnfitError. A reference is a dependency too, and one on finished work is none."""
    ids = [each.id for each in plan.tasks]
    if len(set(ids)) < len(ids):
        raise UnfitError("two tasks have the same id")
    for each in plan.tasks:
        needed = [*each.depends_on, *references(each.args)]
        for name in set(needed).difference(ids, mind.memory.results):
            raise UnfitError(f"{each.id} depends on {name}, and there is no such task")
        earlier = [each.id] if each.id in mind.memory.results else []
        each.depends_on, each.call_id = sorted(set(needed).intersection(ids).difference(earlier)), None
        check_call(each, toolbox, task, mind)
    try:
        TopologicalSorter({each.id: each.depends_on for each in plan.tasks}).prepare()
    except CycleError as error:
        raise UnfitError(f"tasks depend on each other in a circle: {' → '.join(error.args[1])}") from None
    return plan


def check_call(call: Task, toolbox: Toolbox, task: tasks.Task, mind: Mind) -> None:
    if call.tool == LOOK:
        return
    if reason := toolbox.why_not(call.tool, task, mind):
        raise UnfitError(reason)
    tool = toolbox.tools[call.tool]
    pending = {name for name, value in call.args.items() if any(references(value))}
    if problem := tool.signature.problem_with(toolbox.bound(tool, call.args, mind.memory.known), pending):
        raise UnfitError(f"the arguments of {call.tool} are wrong: {problem}")


def references(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references(part)
    elif isinstance(value, str) and (found := _REFERENCE.fullmatch(value)):
        yield found[1]


def resolved(value: Any, results: Mapping[str, Any]) -> Any:
    """With each `$id.path` replaced by that part of a result. What a result holds is never resolved in its turn."""
    if isinstance(value, dict):
        return {name: resolved(part, results) for name, part in value.items()}
    if isinstance(value, list):
        return [resolved(part, results) for part in value]
    if not (isinstance(value, str) and (found := _REFERENCE.fullmatch(value))):
        return value
    part: Any = results
    for step in re.findall(r"[^.\[\]]+", found[1] + found[2]):
        try:
            part = part[int(step) if isinstance(part, list) else step]
        except (LookupError, ValueError, TypeError):
            there = (
                ", ".join(part) if isinstance(part, dict) else f"{len(part)} items" if isinstance(part, list) else part
            )
            raise ToolError("input_invalid", f"{value} has no {step}. There is: {shorten(str(there), 200)}.") from None
    return part
