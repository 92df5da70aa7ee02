"""A call's arguments after a reviewer's edit."""

import dataclasses
import re
from collections.abc import Iterator
from copy import copy
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from nightclerk.core.journal.entries import Decided
from nightclerk.execution.flow.reviews import answer_in
from nightclerk.execution.pipeline.call import Call
from nightclerk.execution.tools.signature import Arguments
from nightclerk.storage.values import plain

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def edited(call: Call, shown: dict[str, Any], verdict: Decided) -> tuple[Arguments, list[str]]:
    """The arguments, and each number that the person typed and a validator turned into another."""
    checked = call.tool.signature.check_arguments(answer_in(verdict))
    arguments: Arguments = _merged(call.arguments, shown, verdict.value, checked)
    return arguments, list(_converted(shown, verdict.value, plain(arguments), ""))


def _merged(original: Any, shown: Any, typed: Any, checked: Any) -> Any:
    """What was not edited stays as it is: a validator must not convert it twice, and JSON has no Decimal."""
    if typed == shown:
        return original
    if all(isinstance(each, dict) for each in (original, shown, typed, checked)):
        known = original.keys() & shown.keys() & typed.keys()
        return {
            n: _merged(original[n], shown[n], typed[n], each) if n in known else each for n, each in checked.items()
        }
    if _is_record(original) and isinstance(original, type(checked)) and all(type(x) is dict for x in (shown, typed)):
        record = copy(original)
        for name in (name for name in typed if hasattr(checked, name) and typed[name] != shown.get(name)):
            value = _merged(getattr(original, name, None), shown.get(name), typed[name], getattr(checked, name))
            _set(record, name, value)
        return record
    if all(isinstance(each, list) and len(each) == len(shown) for each in (shown, original, typed, checked)):
        return list(map(_merged, original, shown, typed, checked))
    is_an_amount = isinstance(original, Decimal) and isinstance(checked, str) and _NUMBER.fullmatch(checked)
    return Decimal(checked) if is_an_amount else checked


def _is_record(value: Any) -> bool:
    return isinstance(value, BaseModel) or dataclasses.is_dataclass(value)


def _set(record: Any, name: str, value: Any) -> None:
    """Past any validator, and into a frozen record too."""
    if not isinstance(record, BaseModel):
        object.__setattr__(record, name, value)
    elif name not in record.__pydantic_computed_fields__:
        extra = record.__pydantic_extra__
        (vars(record) if extra is None or name in record.__pydantic_fields__ else extra)[name] = value
        record.__pydantic_fields_set__.add(name)


def _converted(shown: Any, typed: Any, sent: Any, path: str) -> Iterator[str]:
    if typed == shown:
        return
    if isinstance(typed, list) and isinstance(sent, list):
        shown = dict(enumerate(shown)) if isinstance(shown, list) and len(shown) == len(typed) else {}
        typed, sent = dict(enumerate(typed)), dict(enumerate(sent))
    if isinstance(typed, dict) and isinstance(sent, dict):
        for name in (name for name in typed if name in sent):
            before = shown.get(name) if isinstance(shown, dict) else None
            yield from _converted(before, typed[name], sent[name], f"{path}.{name}".lstrip("."))
    elif all(_NUMBER.fullmatch(str(each)) for each in (typed, sent)) and Decimal(str(typed)) != Decimal(str(sent)):
        yield f"{path} was typed as {typed}, which its type turns into {sent}"
