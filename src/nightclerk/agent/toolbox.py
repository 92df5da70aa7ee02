"""The agent's tools: which are offered, how they are described, and the arguments that the model does not supply."""

import asyncio
import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nightclerk.agent.budget import size
from nightclerk.agent.state import Mind
from nightclerk.core.errors import UsageError, needing, unknown
from nightclerk.core.journal.entries import to_json
from nightclerk.core.settings import Settings
from nightclerk.execution.run.tasks import Task
from nightclerk.execution.tool import Tool
from nightclerk.execution.tools.definition import Definition
from nightclerk.execution.tools.permissions import granted_patterns, is_granted

LOOK = "look"
_LOOK = {
    "name": LOOK,
    "description": 'Read a part of a long result. Example: {"path": "r1.items.0"}',
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def may_call(task: Task, name: str) -> bool:
    return is_granted(name, granted_patterns(task.settings, *task.context.processes))


class Toolbox:
    """`learns` maps a tool to the known value that its result becomes."""

    def __init__(
        self, tools: Sequence[Tool[..., Any]], learns: Mapping[Tool[..., Any], str], examples: Mapping[str, Any]
    ) -> None:
        if not all(isinstance(each, Tool) for each in tools):
            raise UsageError("An agent takes tools that were made by @tool or by a connector.")
        # Model APIs refuse a dot.
        self.tools = {each.name.replace(".", "_"): each._definition for each in tools}
        self.learns = {each.name: name for each, name in learns.items()}
        for name in self.learns.keys() - {each.name for each in tools}:
            raise UsageError(unknown("tool under learns,", name, self.tools))
        if len(self.tools) < len(tools) or LOOK in self.tools:
            raise UsageError(f"An agent's tools need different names, and none may be named {LOOK}.")
        self._examples = examples

    @property
    def value_names(self) -> set[str]:
        """Of every value that could fill an argument."""
        return {name for tool in self.tools.values() for pair in _sources(tool, ()).items() for name in pair}

    def usable(self, task: Task, mind: Mind) -> dict[str, Definition]:
        return {name: tool for name, tool in self.tools.items() if not self.why_not(name, task, mind)}

    def why_not(self, name: str, task: Task, mind: Mind) -> str | None:
        tool, known = self.tools.get(name), mind.memory.known
        if tool is None or not may_call(task, tool.name):
            return f"There is no tool {name}."
        if name in mind.work.withdrawn:
            return f"{name} has been withdrawn after failing."
        if self.learns.get(tool.name) in known:
            return f"The {self.learns[tool.name]} is settled, and cannot change in this conversation."
        sources = _sources(tool, known)
        for needed in {*self.learns.values()}.intersection(sources.values()).difference(known):
            return f"First call {' or '.join(each for each, learnt in self.learns.items() if learnt == needed)}."
        for argument, injected in tool.signature.injected.items():
            if injected.required and sources[argument] not in known:
                return (
                    f"{name} cannot be used: its argument {argument} is injected, "
                    f"and the agent's context has no {sources[argument]}."
                )
        return None

    def bound(self, tool: Definition, arguments: dict[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
        filled = {name: known[source] for name, source in _sources(tool, known).items() if source in known}
        return tool.signature.from_a_model(arguments) | filled

    async def offered(self, task: Task, mind: Mind, room: int, most: int) -> list[dict[str, Any]]:
        """All that can be used now, or as many as fit, the nearest to the goal first. They keep their order."""
        described = {n: self._described(n, tool, mind.memory.known) for n, tool in self.usable(task, mind).items()}
        extra = [_LOOK] if any(size(value) > room // 4 for value in mind.memory.results.values()) else []
        if len(described) > most or size([*described.values(), *extra]) > room:
            wanted = " ".join([mind.work.goal, *mind.work.later[:1], mind.memory.opening])[:1000]
            ranked = await asyncio.to_thread(_nearest, task.settings, wanted, described)
            kept: list[str] = []
            for name in sorted(ranked, key=lambda name: name not in mind.work.called[-3:]):
                if len(kept) < most and size([*(described[each] for each in (*kept, name)), *extra]) <= room:
                    kept.append(name)
            described = {name: each for name, each in described.items() if name in kept}
        return [*described.values(), *extra]

    def _described(self, name: str, tool: Definition, known: Collection[str]) -> dict[str, Any]:
        schema = _without_titles(tool.signature.model_schema)
        schema["properties"] = {
            field: each for field, each in schema.get("properties", {}).items() if field not in known
        }
        schema["required"] = [field for field in schema.get("required", ()) if field not in known]
        hooks = (*tool.guards, *(each.hook for each in tool.approvals))
        rules = [doc.partition("\n")[0] for hook in hooks if inspect.isfunction(hook) and (doc := inspect.getdoc(hook))]
        example = self._examples.get(name) or {field: f"<{field}>" for field in schema["required"]}
        example = {field: value for field, value in tool.signature.from_a_model(example).items() if field not in known}
        words = [" ".join(tool.description.split())[:600], *rules, f"Example: {to_json(example)}"]
        return {"name": name, "description": " ".join(filter(None, words)), "parameters": schema}


def _sources(tool: Definition, known: Collection[str]) -> dict[str, str]:
    """For each argument, the known value that fills it: the one that InjectedState names, or that of its own name."""
    sources = {name: name for name in tool.signature.names}
    for name, each in tool.signature.injected.items():
        if each.field and (each.field in known or name not in known):
            sources[name] = each.field
    return sources


def _without_titles(schema: Any) -> Any:
    """A title only repeats its field's name, and a decimal's pattern is long and says nothing."""
    if isinstance(schema, dict):
        noise = ("title", *(("pattern",) if str(schema.get("pattern")).startswith("^(?!^[-+.]") else ()))
        return {k: _without_titles(v) for k, v in schema.items() if not (k in noise and isinstance(v, str))}
    return [_without_titles(each) for each in schema] if isinstance(schema, list) else schema


def _nearest(settings: Settings, goal: str, described: dict[str, dict[str, Any]]) -> list[str]:
    with needing("embeddings"):
        from nightclerk.knowledge.searching import remembered_vector

    texts = {name: f"{name.replace('_', ' ')}. {each['description'][:300]}" for name, each in described.items()}
    wanted = remembered_vector(settings, goal)
    return sorted(texts, key=lambda name: -float(wanted @ remembered_vector(settings, texts[name])))
