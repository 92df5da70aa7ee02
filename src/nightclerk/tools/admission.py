"""Whether a call may be sent: its guards, and everything that needs a person's approval."""

import asyncio
import time

from nightclerk.errors import ToolError
from nightclerk.flow.ask import rejection
from nightclerk.flow.reviews import await_decision, open_review
from nightclerk.journal.entries import Result, to_json
from nightclerk.journal.history import History
from nightclerk.journal.values import plain
from nightclerk.tools import once
from nightclerk.tools.call import Call

# How long a node's other branches get to ask again for the writes that they sent before.
_MATCHING_SECONDS = 0.5


async def admit(call: Call) -> Result | None:
    """Return once the call may be sent, or with its result if a person or an earlier run supplied one."""
    # A write that went out may have changed what the guards read, so they are not asked again.
    vetted = bool(call.history.intents) and not call.history.afresh
    while True:
        if result := _follow_verdicts(call):
            return result
        key = await once.business_key(call)
        if key and (adopted := await once.adopt(call, key)):
            return adopted
        concerns = await once.conflicts(call, key) if key else {}
        if not vetted:
            await check_guards(call)
            concerns = await _approval(call) | concerns | await _unmatched_writes(call)
        covered = {concern for review, _ in call.history.verdicts for concern in review.concerns}
        if concerns.keys() - covered:
            open_review(
                call.task,
                call.history,
                call.tool.name,
                "approval",
                args=plain(call.arguments),
                reason=" ".join(concerns.values()),
                answer_schema=call.tool.signature.input_schema,
                concerns=list(concerns),
                request=call.request,
            )
        elif key is None or await once.claim(call, key):
            return None


async def check_guards(call: Call) -> None:
    for guard in call.tool.guards:
        if reason := await call.hook("guard", guard):
            raise ToolError("refused", reason if isinstance(reason, str) else "A guard refused it.")


def _follow_verdicts(call: Call) -> Result | None:
    for review in call.history.open_reviews:
        await_decision(call.task, review)
    for _, verdict in call.history.verdicts:
        if verdict.decision == "reject":
            raise rejection(verdict)
        if verdict.decision == "respond":
            return call.succeed(verdict.value, source="person")
        if verdict.decision == "edit":
            call.arguments = call.tool.signature.check_arguments(verdict.value)
    return None


async def _approval(call: Call) -> dict[str, str]:
    answers = [await call.hook("approval", hook) for hook in call.tool.approvals]
    reasons = [answer if isinstance(answer, str) else "It needs approval." for answer in answers if answer]
    return {"approval": " ".join(reasons)} if reasons else {}


async def _unmatched_writes(call: Call) -> dict[str, str]:
    """A node that executes again and asks for a different write may be paying twice for one thing."""
    if call.tool.effect == "read":
        return {}
    give_up = time.monotonic() + _MATCHING_SECONDS
    while (unmatched := _not_asked_again(call)) and time.monotonic() < give_up:
        await asyncio.sleep(0.02)
    return {
        f"unmatched {earlier.call}": (
            f"An earlier execution of this step sent {earlier.intents[-1].tool} with "
            f"{to_json(earlier.intents[-1].args)}, and this one asks instead for {call.tool.name} with "
            f"{to_json(plain(call.arguments))}. Approve only if both should happen."
        )
        for earlier in unmatched
    }


def _not_asked_again(call: Call) -> list[History]:
    task = call.task
    # A retried node repeats its subgraphs too; after a wait or a crash, their finished nodes are skipped.
    retried = [each for each in task.lineage if each.retried and f"{task.key}/".startswith(f"{each.key}/")]
    return [
        earlier
        for earlier in call.recorder.writes_by_task.get(task.key.partition("/")[0], ())
        if (earlier.took_effect or earlier.unresolved)
        and (
            (earlier.intents[0].task == task.key and earlier.asked < task.tick)
            or any(earlier.intents[0].task.startswith(f"{r.key}/") and earlier.asked < r.tick for r in retried)
        )
    ]
