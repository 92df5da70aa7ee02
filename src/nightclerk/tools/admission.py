"""Whether a call may be sent: its guards, and everything that needs a person's approval."""

import asyncio
import re
import time
from decimal import Decimal
from typing import Any

from nightclerk.errors import ToolError
from nightclerk.flow.ask import rejection
from nightclerk.flow.reviews import await_decision, open_review
from nightclerk.flow.wait import moment_after
from nightclerk.journal.entries import REVIEWER, Decided, Expiry, Result, to_json
from nightclerk.journal.history import History
from nightclerk.journal.tasks import Task
from nightclerk.journal.values import plain
from nightclerk.settings import USER
from nightclerk.tools import caps, once
from nightclerk.tools.call import Call
from nightclerk.tools.definition import Approval

# How long a node's other branches get to ask again for the writes that they sent before.
_MATCHING_SECONDS = 0.5


async def admit(call: Call) -> Result | None:
    """Return once the call may be sent, or with its result if a person or an earlier run supplied one."""
    # A write that went out may have changed what the guards read, so they are not asked again.
    vetted = bool(call.history.intents) and not call.history.afresh
    while True:
        answer = _follow_verdicts(call)
        key = await once.business_key(call)
        if answer:  # A person did it in the tool's place, which uses up the business key all the same.
            if key is None or await once.claim(call, key):
                return call.succeed(answer.value, source="person")
            continue
        if key and (adopted := await once.adopt(call, key)):
            return adopted
        concerns = await once.conflicts(call, key) if key else {}
        asking: dict[str, Approval] = {}
        if not vetted:
            try:
                await check_guards(call)
            except ToolError:
                if key and key != await once.business_key(call):  # They saw another run's effect, just made.
                    continue
                raise
            answers = {
                f"approval {call.tool.approvals.index(each)}": (each, why) for each, why in await _approvals(call)
            }
            if call.asks and all(each.role != call.asks for each, _ in answers.values()):
                what = call.tool.description.partition("\n")[0]
                answers["risky"] = Approval(bool, role=call.asks), f"A model chose to call {call.tool.name}. {what}"
            asking = {name: each for name, (each, _) in answers.items()}
            concerns = {name: why for name, (_, why) in answers.items()} | concerns
            concerns |= await _unmatched_writes(call)
            concerns |= call.recorder.world.concerns(call)
        covered = _covered(call.history)
        concerns |= await caps.spend(call, covered, only_look=bool(concerns.keys() - covered))
        if concerns.keys() - covered:
            _ask(call, concerns, covered, asking)
        elif key is None or await once.claim(call, key):
            if key and call.tool.takes_turns and not vetted:  # Another call may have had its whole turn meanwhile.
                await check_guards(call)
            return None


def _covered(history: History) -> set[str]:
    """An approval is of the arguments shown, so another reviewer's edit voids it."""
    covered: set[str] = set()
    for review, verdict in history.verdicts:
        changed = verdict.decision == "edit" and verdict.value != review.args
        covered = {*(() if changed else covered), *review.concerns}
    return covered


def _ask(call: Call, concerns: dict[str, str], covered: set[str], asking: dict[str, Approval]) -> None:
    """One role at a time: the user, and then the highest. Its review also covers the roles that it includes."""
    settings = call.task.settings
    needs = {name: asking[name].role if name in asking else REVIEWER for name in concerns}
    wanted = [needs[name] for name in concerns if name not in covered]
    role = max(wanted, key=lambda each: (each == USER, sum(settings.allows([each], other) for other in wanted)))
    shown = {name: reason for name, reason in concerns.items() if settings.allows([role], needs[name])}
    hooks = [approval for name, approval in asking.items() if name in shown]
    open_review(
        call.task,
        call.history,
        call.tool.name,
        "approval",
        args=plain(call.arguments),
        reason=" ".join(shown.values()),
        answer_schema=call.tool.signature.input_schema,
        concerns=list(shown),
        expiry=_expiry(hooks, shown),
        role=role,
        allows=["approve", "reject"] if role == USER else None,
        not_starter=any(each.not_starter for each in hooks),
    )


async def check_guards(call: Call) -> None:
    for guard in call.tool.guards:
        if reason := await call.hook("guard", guard):
            raise ToolError("refused", reason if isinstance(reason, str) else "A guard refused it.")


def _follow_verdicts(call: Call) -> Decided | None:
    """Apply what people have decided. Return the decision of one who answered in the tool's place."""
    for review in call.history.open_reviews:
        await_decision(call.task, review)
    for review, verdict in call.history.verdicts:
        if verdict.decision == "reject":
            raise rejection(verdict)
        if verdict.decision == "respond":
            return verdict
        if verdict.decision == "edit":
            edited, shown = call.tool.signature.check_arguments(verdict.value), review.args or {}
            call.arguments = _after_edit(call.arguments, shown, verdict.value, edited)
    return None


def _after_edit(original: Any, shown: Any, typed: Any, checked: Any) -> Any:
    """What was not edited stays as it is: a validator must not convert it twice, and JSON has no Decimal."""
    if typed == shown:
        return original
    if all(isinstance(each, dict) for each in (original, shown, typed, checked)):
        known = original.keys() & shown.keys() & typed.keys()
        return {
            n: _after_edit(original[n], shown[n], typed[n], each) if n in known else each for n, each in checked.items()
        }
    if all(isinstance(each, list) and len(each) == len(shown) for each in (shown, original, typed, checked)):
        return list(map(_after_edit, original, shown, typed, checked))
    is_an_amount = (
        isinstance(original, Decimal) and isinstance(checked, str) and re.fullmatch(r"-?\d+(\.\d+)?", checked)
    )
    return Decimal(checked) if is_an_amount else checked


async def _approvals(call: Call) -> list[tuple[Approval, str]]:
    answers = [(approval, await call.hook("approval", approval.hook)) for approval in call.tool.approvals]
    return [(each, answer if isinstance(answer, str) else "It needs approval.") for each, answer in answers if answer]


def _expiry(asking: list[Approval], concerns: dict[str, str]) -> Expiry | None:
    """Any one hook may let silence reject. Silence approves only if every reason for the review allows it."""
    moments = {
        then: [moment_after(each.expires) for each in asking if each.expires is not None and each.then == then]
        for then in ("approve", "reject")
    }
    if moments["reject"]:
        return Expiry(at=min(moments["reject"]), decision="reject")
    if len(moments["approve"]) == len(concerns):
        return Expiry(at=max(moments["approve"]), decision="approve")
    return None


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
    earlier = call.recorder.writes_by_task.get(call.task.key.partition("/")[0], ())
    return [each for each in earlier if (each.took_effect or each.unresolved) and _was_passed_over(each, call.task)]


def _was_passed_over(write: History, task: Task) -> bool:
    sender = write.intents[0].task
    if sender == task.key:
        return write.asked < task.tick
    for outer in task.lineage:
        if write.asked < outer.tick and sender.startswith(f"{outer.key}/") and task.key.startswith(outer.key):
            # A retried node repeats its subgraphs. After a wait or a crash their finished nodes are rightly
            # skipped, but the subgraph itself must be entered again, under the name that it had.
            subgraph, is_node, _ = sender.removeprefix(f"{outer.key}/").partition("/")[0].partition(":")
            if outer.retried or (is_node and subgraph not in outer.subgraphs.values()):
                return True
    return False
