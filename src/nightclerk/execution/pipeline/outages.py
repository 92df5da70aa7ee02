"""Waiting, with no worker, for a system that is down. An outage is no question for a person, and no reason to fail."""

from datetime import datetime, timedelta
from typing import Any

from nightclerk.core import clock
from nightclerk.core.errors import ToolError, innermost
from nightclerk.core.journal.entries import Outage, StepEnded
from nightclerk.core.journal.holders import root_of
from nightclerk.core.redaction import redact
from nightclerk.execution.flow.reviews import park
from nightclerk.execution.pipeline.call import Call
from nightclerk.execution.run.context import RunContext

_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 30.0


async def wait_for_call(call: Call, error: ToolError, *, until: datetime | None = None) -> bool:
    """Whether the run is to wait. If so it will be woken, and the caller must let it come to rest."""
    return await _begin(call.context, call.place, call.task.key, call.task.number, error, until)


async def park_again(call: Call, error: ToolError) -> None:
    """A call that has waited once waits where it stands. Its error would cancel the branches beside it."""
    if call.history.outage and not call.history.unresolved and await wait_for_call(call, error):
        park({"type": "outage", "name": call.tool.name})


async def wait_for_step(context: RunContext, raised: BaseException) -> bool:
    """The same, for an error that no node caught. A node that catches one has its own way around the outage."""
    error = innermost(raised)
    if not isinstance(error, ToolError) or not error.call or context.journal.history(error.call).unresolved:
        return False
    steps = [each for each in context.journal.entries if isinstance(each, StepEnded) and each.call == error.call]
    if not steps:
        return False
    step = steps[-1]
    place = {"call": error.call, "tool": error.tool, "step": step.step, "branch": step.branch}
    is_first = context.journal.outages.since(error._down or "", step.number) is None
    waits = await _begin(context, place, step.task, step.number, error, None)
    ended = (each for each in context.journal.entries if isinstance(each, StepEnded) and each.number == step.number)
    if waits and is_first and any(each.outcome == "cancelled" for each in ended):
        context.control.wake_by(clock.now())  # The branches that the error cancelled need not wait too.
    return waits


async def _begin(
    context: RunContext, place: dict[str, Any], task: str, number: int, error: ToolError, latest: datetime | None
) -> bool:
    down = context.interceptor.outage(context.journal.history(place["call"]), error._down)
    # Each try executes the node again, and would repeat a write that it makes outside any tool.
    if not (down and context.journal.durable and context.settings) or root_of(task) in context.journal.unguarded:
        return False
    now = clock.now()
    since = context.journal.outages.since(down, number) or now
    until = since + timedelta(seconds=context.settings.outage_seconds_of(down))
    until = min(until, latest or until)
    if until <= now:
        return False
    context.journal.add(
        Outage(**place, down=down, number=number, message=redact(error.message), since=since, until=until)
    )
    if await context.coordinator.await_recovery(down, tried=context.journal.history(place["call"]).failed_attempts > 0):
        context.control.wake_by(until)
    else:
        pause = min(max((now - since).total_seconds() / 2, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        context.control.wake_by(
            now + min(timedelta(seconds=min(max(pause, error.retry_after or 0), 86_400)), until - now)
        )
    return True
