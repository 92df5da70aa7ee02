"""Finding out whether a send that gave no clear answer took effect: the lookup, then a person."""

import time
from typing import Any

from langgraph.errors import GraphBubbleUp

from nightclerk.errors import NightclerkError, ToolError
from nightclerk.flow.ask import rejection
from nightclerk.flow.reviews import await_decision, open_review
from nightclerk.journal.entries import REVIEWER, FoundAbsent, Result
from nightclerk.journal.redaction import describe
from nightclerk.journal.values import plain
from nightclerk.tools.attempt import with_key
from nightclerk.tools.call import Call
from nightclerk.tools.definition import Hook, Route


def may_resend(call: Call, route: Route) -> bool:
    """A keyed write may go again for as long as the target still remembers the key."""
    if route.delegates:  # The other tool's own history keeps it from sending twice.
        return call.history.doubt is None
    sends = call.history.unresolved
    keyed = route.effect == "idempotent" and all(send.effect == "idempotent" for send in sends)
    arrives_by = time.time() + call.tool.timeout
    return keyed and not call.history.doubt and arrives_by - sends[0].at.timestamp() < call.tool.key_lifetime


async def resolve(call: Call, route: Route) -> Result | None:
    """Return the result if the write happened. None means that it did not, or that a person allows one more."""
    history, why = call.history, "It has no lookup to ask."
    if history.doubt is None and call.tool.lookup and not route.name:
        try:
            return await _look_up(call, route, call.tool.lookup)
        except (GraphBubbleUp, NightclerkError):
            raise
        except Exception as error:
            why = f"Its lookup could not tell: {describe(error)}"
    if history.doubt is None and history.last_miss is None and not route.delegates:
        # Its sender may only have lost the run, and can still send. What a person saw before then would prove nothing.
        await _outlast_send(call)
    while True:
        review = history.doubt or open_review(
            call.task,
            history,
            call.tool.name,
            "in_doubt",
            args=plain(call.arguments),
            reason=_reason(call, route, why),
            answer_schema=None if call.undoes else call.tool.signature.output_schema,
            concerns=["undo"] if call.undoes else [],
            **_who_decides(call),
        )
        decided = await_decision(call.task, review)
        if decided.decision == "approve":
            return None
        if decided.decision == "reject":
            raise rejection(decided)
        history.doubt = None
        if decided.decision == "respond":
            try:
                return call.succeed(decided.value, source="person", route=route.name)
            except ToolError as error:
                why = f"The last answer was not valid. {error}"


def _who_decides(call: Call) -> dict[str, Any]:
    """To send it once more takes what it took to send it."""
    approvals = [review for review, _ in call.history.verdicts]
    role = next((each.role for each in approvals if each.role != REVIEWER), REVIEWER)
    return {"role": role, "not_starter": any(each.not_starter for each in approvals)}


async def _look_up(call: Call, route: Route, lookup: Hook) -> Result | None:
    deadline = call.history.unresolved[-1].deadline.timestamp()
    while True:
        thread = call.history.thread
        over, still_running = time.time() >= deadline, thread is not None and not thread.done()
        found = await with_key(call, route, call.hook("lookup", lookup))
        if found is not None:
            return call.succeed(found, source="lookup", degraded=True)
        if over and still_running:  # A thread cannot be stopped, so it may yet send.
            raise ToolError("unavailable", "the function is still running past its timeout.")
        if over:
            call.recorder.add(FoundAbsent(**call.place))
            return None
        await _outlast_send(call)


async def _outlast_send(call: Call) -> None:
    deadline = call.history.unresolved[-1].deadline.timestamp()
    await call.recorder.world.sleep(max(deadline - time.time(), 0) + 0.005)


def _reason(call: Call, route: Route, why: str) -> str:
    miss = call.history.last_miss
    what = f"The {route.name} of {call.tool.name}" if route.name else call.tool.name
    trouble = miss.message if miss else "The process stopped before it had the reply."
    return (
        f"{what} was sent and may have happened. {trouble} {why} Check the other system for key "
        f"{call.history.unresolved[-1].key}. Then respond with the result if it happened, "
        "approve to send it once more, or reject to give up."
    )
