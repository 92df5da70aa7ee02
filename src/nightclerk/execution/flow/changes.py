"""Says how something that is asked now differs from what a person was shown before."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from nightclerk.core.errors import shorten
from nightclerk.core.journal.entries import ReviewOpened, to_json
from nightclerk.core.journal.history import History
from nightclerk.core.journal.holders import scopes
from nightclerk.execution.run.spawns import Earlier
from nightclerk.execution.run.tasks import Task

_ABSENT: Any = object()
_MOST_SHOWN = 5


def differences(shown: Any, now: Any, path: str = "") -> Iterator[str]:
    """Both are JSON data."""
    if isinstance(shown, dict) and isinstance(now, dict):
        for name in shown | now:
            yield from differences(shown.get(name, _ABSENT), now.get(name, _ABSENT), f"{path}.{name}".lstrip("."))
    elif isinstance(shown, list) and isinstance(now, list) and len(shown) == len(now):
        for index, pair in enumerate(zip(shown, now, strict=True)):
            yield from differences(*pair, f"{path}.{index}".lstrip("."))
    elif shown != now and not _same_amount(shown, now):
        yield f"{path or 'it'} was {_brief(shown)} and is now {_brief(now)}"


def in_words(changes: list[str]) -> str:
    more = f"; and {len(changes) - _MOST_SHOWN} more" if len(changes) > _MOST_SHOWN else ""
    return f"This has changed since it was decided: {'; '.join(changes[:_MOST_SHOWN])}{more}."


def beside_last_decision(task: Task, review: ReviewOpened) -> ReviewOpened:
    """With a remark, if its node was given a decision on something like it, and no longer asks for that."""
    holders = task.journal.holders
    decided = [
        earlier
        for history in reversed(holders.free(task.key))
        for earlier, _ in history.verdicts[-1:]
        if not _is_a_siblings(task, history)
        if not history.intents and earlier.id not in holders.replaced and _is_like(earlier, review)
    ]
    changes = {each.id: list(differences(_subject(each), _subject(review))) for each in decided}
    if not (nearest := min(changes, key=lambda each: len(changes[each]), default=None)) or not changes[nearest]:
        return review
    remark = f"{in_words(changes[nearest])} If it changes each time, an engineer must compute it in an earlier step."
    return review.model_copy(update={"reason": f"{review.reason} {remark}", "asks": review.reason, "replaces": nearest})


def _is_a_siblings(task: Task, history: History) -> bool:
    """Its subgraph or task may yet start in this execution, and ask for it again."""
    for outer in task.lineage:
        if isinstance(earlier := outer.earlier, Earlier) and earlier.left.keys() & set(scopes(history.holder or "")):
            started = task.journal.spawned[outer.key]
            return not any(started[key].varies for key in scopes(task.key) if key in started)
    return False


def _is_like(one: ReviewOpened, other: ReviewOpened) -> bool:
    return (one.review, one.tool, one.step) == (other.review, other.tool, other.step)


def _subject(review: ReviewOpened) -> Any:
    return {"the question": review.asks or review.reason} if review.args is None else review.args


def _same_amount(shown: Any, now: Any) -> bool:
    """Only trailing zeros may differ: "007" is not "7"."""
    if not (isinstance(shown, str) and isinstance(now, str) and "." in shown + now):
        return False
    try:
        return Decimal(shown) == Decimal(now) and shown.partition(".")[0] == now.partition(".")[0]
    except InvalidOperation:
        return False


def _brief(value: Any) -> str:
    return "absent" if value is _ABSENT else shorten(to_json(value), 300)
