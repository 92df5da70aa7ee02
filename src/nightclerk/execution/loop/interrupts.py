"""A graph's own `interrupt()` calls, shown as reviews like any other.

LangGraph gives an answer to whichever `interrupt()` comes in that position. Under a Clerk it comes from the
journal, and only for the value that was shown. LangGraph's resume value is left for interrupts raised in other ways.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt
from pydantic import TypeAdapter

from nightclerk._upstream.langgraph_calls import answer_interrupts_with, checked_answer, next_interrupt_id
from nightclerk.core.journal.entries import Decided, ReviewOpened, StepEnded, to_json
from nightclerk.core.journal.history import History
from nightclerk.core.labels import new_id
from nightclerk.execution.flow.reviews import answer_in, open_review
from nightclerk.execution.run.context import RunContext
from nightclerk.execution.run.digests import stable
from nightclerk.execution.run.tasks import MARK, live_task
from nightclerk.storage.values import fingerprint, plain

_PREFIX = "interrupt_"


def _answer(original: Callable[..., Any], value: Any, schema: Any) -> Any:
    task = live_task()
    if task is None or not task.journal.durable:
        return original(value, response_schema=schema)
    adapter = None if schema is None or isinstance(schema, dict) else TypeAdapter(schema)
    request = fingerprint(stable(value))
    call = _PREFIX + task.next_id("interrupt", request).removeprefix("c_")
    # Format 0.1 knows it by its position.
    stored = task.journal.calls.get(_PREFIX + next_interrupt_id())
    if stored and stored.reviews and stored.reviews[-1].request == fingerprint(value):
        call = stored.call
    history = task.history(call, request)
    if history.verdicts and not history.open_reviews:
        answer = _resume_value(value, history.verdicts[-1][1])
        return checked_answer(adapter, answer) if adapter else answer
    shown = adapter.json_schema() if adapter else schema
    asked = Interrupt(value=value, id=call.removeprefix(_PREFIX), response_schema=shown)
    if not history.open_reviews:
        details = _described(asked)
        open_review(task, history, details.pop("tool"), details.pop("review"), **details)
    raise GraphInterrupt((asked,))


answer_interrupts_with(_answer)


def is_own(review: ReviewOpened) -> bool:
    return review.call.startswith(_PREFIX)


def open_reviews(context: RunContext, interrupts: list[Interrupt[Any]]) -> None:
    for each in interrupts:
        if isinstance(each.value, dict) and MARK in each.value:
            continue
        history = context.journal.history(_PREFIX + each.id)
        if not history.open_reviews:
            request = fingerprint(each.value)
            context.journal.add(ReviewOpened(call=history.call, id=new_id("v"), request=request, **_described(each)))
        context.control.awaited_reviews.add(history.reviews[-1].id)


def has_answers(context: RunContext) -> bool:
    return any(map(_is_resumed_by_value, context.journal.calls.values()))


def _is_resumed_by_value(history: History) -> bool:
    return history.call.startswith(_PREFIX) and bool(history.verdicts) and not history.reviews[0].task


def resume_values(context: RunContext, pending: tuple[Interrupt[Any], ...]) -> dict[str, Any]:
    """Only for interrupts that are still pending: LangGraph would give a used answer to the node's next one."""
    answered = [(each, context.journal.history(_PREFIX + each.id)) for each in pending]
    return {
        each.id: _resume_value(each.value, history.verdicts[-1][1])
        for each, history in answered
        if _is_resumed_by_value(history)
        and not history.open_reviews
        and not _failed_since(context, history.verdicts[-1][1])
    }


def _failed_since(context: RunContext, decided: Decided) -> bool:
    """A node that fails keeps the answers that it took, although its interrupt still shows as pending."""
    later = takewhile(lambda entry: entry is not decided, reversed(context.journal.entries))
    return any(isinstance(entry, StepEnded) and entry.outcome in ("failed", "cancelled") for entry in later)


def _actions(value: Any) -> list[dict[str, Any]]:
    """The tool calls in either of LangChain's approval payloads."""
    if not isinstance(value, dict):
        return []
    return [value] if value.get("type") == "tool_approval" else value.get("action_requests", [])


def _described(interrupt: Interrupt[Any]) -> dict[str, Any]:
    value = plain(interrupt.value)
    match _actions(value):
        case [action]:
            reason = action.get("description") or "It needs approval."
            return {
                "review": "approval",
                "tool": action.get("name"),
                "args": action.get("args"),
                "reason": reason,
                "allows": next((each.get("allowed_decisions") for each in value.get("review_configs", [value])), None),
            }
    worded = (value.get(name) for name in ("question", "description", "message") if isinstance(value, dict))
    calls = ", ".join(str(each.get("name")) for each in _actions(value))
    reason = next(
        (each for each in (value, *worded) if isinstance(each, str)), calls and f"May these be called: {calls}?"
    )
    return {
        "review": "question",
        "tool": None,
        "args": value if isinstance(value, dict) else None,
        "reason": reason or to_json(value),
        "answer_schema": interrupt.response_schema,
    }


def _resume_value(asked: Any, decided: Decided) -> Any:
    actions = _actions(asked)
    if not actions or (len(actions) > 1 and decided.decision == "respond"):
        return False if decided.decision == "reject" else answer_in(decided)
    answer: dict[str, Any] = {"type": decided.decision}
    if decided.decision == "edit":
        answer["edited_action"] = {"name": actions[0].get("name"), "args": answer_in(decided)}
    elif decided.decision == "respond":
        answer["message"] = decided.value if isinstance(decided.value, str) else to_json(decided.value)
    elif decided.decision == "reject" and decided.note:
        answer["message"] = decided.note
    return {"decisions": [answer] * len(actions)} if "action_requests" in asked else answer
