"""The writes that runs made, as finance sees them, and how they compare with a provider's statement."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from nightclerk.core.settings import Settings, ToolSettings
from nightclerk.execution.recording import Recording
from nightclerk.execution.tools.registry import BUILT_IN


@dataclass(frozen=True)
class Effect:
    """`reference` is the provider's name for it, and `key` the idempotency key that it was sent under."""

    time: datetime
    run: str
    process: str
    tool: str
    status: Literal["made", "undone", "in doubt"]
    amount: Decimal | None
    currency: str | None
    reference: str | None
    approver: str | None
    key: str
    args: dict[str, Any]


@dataclass(frozen=True)
class StatementLine:
    line: int
    reference: str
    amount: Decimal | None
    currency: str | None


@dataclass(frozen=True)
class Mismatch:
    problem: str
    reference: str | None
    line: int | None = None
    run: str | None = None


def effects_of(recording: Recording, settings: Settings) -> Iterator[Effect]:
    """What a run adopted or inherited is listed under the run that made it."""
    calls = recording.calls.values()
    # A call that fell back to another tool made no write of its own.
    delegating = {(call.parent.id, call.tool) for call in calls if call.parent}
    for call in calls:
        history, result = call.history, call.history.result
        if call.is_undo or call.tool in BUILT_IN or not (history.took_effect or history.unresolved):
            continue
        sent = history.intents[-1]
        if sent.route and (call.id, sent.route) in delegating:
            continue
        names = settings.tools.get(sent.tool or "") or ToolSettings()
        verdicts = (verdict for each in (call, *call.ancestors) for _, verdict in each.history.verdicts)
        approvers = dict.fromkeys(each.by for each in verdicts if each.by and each.decision != "reject")
        yield Effect(
            time=sent.at,
            run=recording.run_id,
            process=recording.started.process,
            tool=sent.tool or "",
            status="in doubt" if result is None else "undone" if call.undone else "made",
            amount=_decimal(_field(sent.args, names.amount)),
            currency=_text(sent.args.get("currency")),
            reference=_reference(result.value, names.reference) if result else None,
            approver=", ".join(approvers) or None,
            key=sent.key,
            args=sent.args,
        )


def reconcile(effects: list[Effect], statement: list[StatementLine]) -> list[Mismatch]:
    """A line names an effect by its reference or its key. One that was undone may be listed or not, or twice."""
    named: dict[str, list[int]] = defaultdict(list)
    for position, effect in enumerate(effects):
        for name in {effect.key.casefold(), (effect.reference or effect.key).casefold()}:
            named[name].append(position)
    found: list[Mismatch] = []
    seen: dict[int, int] = {}
    for line in statement:
        candidates = named.get(line.reference.casefold())
        if not candidates:
            found.append(Mismatch("On the statement, and no run made it.", line.reference, line.line))
            continue
        position = min(candidates, key=lambda each: (each in seen, _differs(effects[each], line) is not None))
        effect, problem = effects[position], _differs(effects[position], line)
        if position in seen and effect.status != "undone":
            problem = f"On the statement twice: also on line {seen[position]}."
        seen.setdefault(position, line.line)
        found += [Mismatch(problem, line.reference, line.line, effect.run)] if problem else []
    for position, effect in enumerate(effects):
        if position not in seen and effect.status != "undone":
            what = " ".join(str(part) for part in (effect.tool, effect.amount, effect.currency) if part is not None)
            problem = (
                f"{what} {'is in doubt' if effect.status == 'in doubt' else 'was made'}, and is not on the statement."
            )
            found.append(Mismatch(problem, effect.reference or effect.key, None, effect.run))
    return found


def _differs(effect: Effect, line: StatementLine) -> str | None:
    if effect.amount is not None and line.amount is not None and abs(effect.amount) != line.amount:
        return f"The statement says {line.amount}, and the journal {effect.amount}."
    if effect.currency and line.currency and effect.currency.casefold() != line.currency.casefold():
        return f"The statement says {line.currency}, and the journal {effect.currency}."
    return "In doubt in the journal. The statement shows that it happened." if effect.status == "in doubt" else None


def _reference(result: Any, field: str | None) -> str | None:
    if not isinstance(result, dict):
        return _text(result)
    return _text(_field(result, field)) if field else _text(result.get("reference")) or _text(result.get("id"))


def _field(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else None


def _decimal(value: Any) -> Decimal | None:
    try:
        return number if (number := Decimal(str(value))).is_finite() else None
    except InvalidOperation:
        return None
