"""Digests of what a task, a subgraph or an `interrupt` is given, which may be any object at all."""

import dataclasses
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from nightclerk.storage.values import fingerprint

_SCALARS = (str, bytes, int, float, type(None), Decimal, date, time, timedelta, UUID, Enum, PurePath)
_DEEPEST = 40
_MOST_PARTS = 50


def stable(value: Any, around: tuple[int, ...] = ()) -> Any:
    """As data, without what differs each time for no reason: a message's id, an object's address."""
    if isinstance(value, _SCALARS):
        return value
    if id(value) in around or len(around) > _DEEPEST:
        return None
    around = (*around, id(value))
    if isinstance(value, BaseMessage):
        return [value.type, stable(value.content, around), stable(getattr(value, "tool_calls", None), around)]
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(stable(key)): stable(each, around) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [stable(each, around) for each in value]
    if isinstance(value, set | frozenset):
        return sorted((stable(each, around) for each in value), key=repr)
    if isinstance(name := getattr(value, "__qualname__", None), str):
        return name
    if type(value).__module__.partition(".")[0] in ("numpy", "pandas", "pydantic", "pydantic_core", "fractions"):
        return repr(value)
    fields = getattr(value, "__dict__", {})
    return [type(value).__name__, {name: each for name, each in fields.items() if isinstance(each, _SCALARS)}]


def parts(data: Any) -> dict[str, str]:
    """A short digest of each field of stable data, to tell which of them differ."""
    fields = data if isinstance(data, dict) and len(data) <= _MOST_PARTS else {"": data}
    return {name: fingerprint(each)[:8] for name, each in fields.items()}
