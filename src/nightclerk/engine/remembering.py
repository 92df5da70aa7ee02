"""The tools through which a run reaches its user's memory, so that the journal has what it read and kept."""

from typing import Any

from nightclerk import clock
from nightclerk.errors import ToolError, UsageError
from nightclerk.journal.tasks import current_task
from nightclerk.memory.fact_store import FactStore
from nightclerk.memory.personal import Fact, Personal
from nightclerk.memory.preferences import Preference
from nightclerk.memory.statements import when_said
from nightclerk.tools.attempt import idempotency_key
from nightclerk.tools.registry import BUILT_IN
from nightclerk.tools.tool import tool


async def _memory() -> Personal | None:
    """There is none without a database or a user."""
    recorder = (await current_task()).recorder
    return recorder.personal if recorder.scope.user else None


@tool(effect="read")
async def recall_facts() -> list[Fact]:
    """What this user has said about themselves, the newest first."""
    return await memory.facts() if (memory := await _memory()) else []


@tool(effect="idempotent", breaker=None)
async def remember_fact(key: str, value: dict[str, Any] | None, namespace: tuple[str, ...] = ("facts",)) -> bool:
    """Keep something that the user said about themselves, in their own words. It replaces the older one of that key."""
    recorder = (await current_task()).recorder
    # A rerun's input was said long ago, and they may have said otherwise since.
    if (memory := await _memory()) is None or recorder.started.rerun:
        return False
    at = clock.now() if value is None else when_said(value, recorder.entries, recorder.scope.user or "")
    try:
        await memory.keep(namespace, key, value, at)
    except UsageError as error:
        raise ToolError("input_invalid", str(error)) from None
    return True


@tool(effect="read")
async def preferences(subject: str, options: list[str]) -> dict[str, Preference]:
    """How much this user wants each option, the most wanted first."""
    known = (await memory.preferences()).get(subject, {}) if (memory := await _memory()) else {}
    return dict(sorted(((each, known.get(each, Preference())) for each in options), key=lambda pair: -pair[1].weight))


@tool(effect="idempotent")
async def note_use(subject: str, option: str, used: bool) -> Preference:
    """Count that the user used an option, or skipped it."""
    memory = await _memory()
    return await memory.note_use(subject, option, used, idempotency_key()) if memory else Preference()


class RunStore(FactStore):
    """What a node gets as its `store`, unless its graph was compiled with another."""

    async def _facts(self) -> list[Fact]:
        return await recall_facts()

    async def _keep(self, namespace: tuple[str, ...], key: str, value: dict[str, Any] | None) -> None:
        await remember_fact(key, value, namespace)


BUILT_IN.update({each.name: each._definition for each in (recall_facts, remember_fact, preferences, note_use)})
