"""Python values in the journal: as JSON for people, and exactly where JSON would change a type."""

import dataclasses
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from hashlib import sha256
from pkgutil import resolve_name
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from nightclerk.store.serde import SERDE, StoredTypeError

_SCALARS = (str, int, float, bool, type(None))
MODEL_MARK = 0x6E63  # A number, which no key from JSON can be.
_models_seen: WeakValueDictionary[str, type[BaseModel]] = WeakValueDictionary()


def plain(value: Any) -> Any:
    """Any value as JSON data. What has no JSON form is shown by its `repr`."""
    return _walk(value, _plain_leaf)


def fingerprint(value: Any) -> str:
    """Equal for equal requests, whatever the order of keys or the trailing zeros of an amount."""
    text = json.dumps(_walk(value, _canonical_leaf), sort_keys=True)
    return sha256(text.encode()).hexdigest()[:32]


class Codec:
    """Stores values of one declared type."""

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        self.adapter = adapter

    def dump(self, value: Any) -> tuple[Any, str | None]:
        """Return the JSON form, and an exact form if the declared type cannot rebuild the value from it."""
        shown = plain(value)
        try:
            if _same(self.load(shown, None), value):
                return shown, None
        except ValidationError:
            pass
        kind, data = SERDE.dumps_typed(_frozen(value))
        return shown, f"{kind}:{b64encode(data).decode()}"

    def load(self, shown: Any, exact: str | None) -> Any:
        """A fresh value each time, so that no caller can change what another is given."""
        if exact is None:
            return self.adapter.validate_python(plain(shown), by_name=True)
        kind, _, data = exact.partition(":")
        return _thawed(SERDE.loads_typed((kind, b64decode(data))))


ANY = Codec(TypeAdapter(Any))


def _frozen(value: Any) -> Any:
    """Pydantic models field by field. The serialiser would rebuild one through validators that may convert."""
    if isinstance(value, BaseModel):
        name = f"{type(value).__module__}:{type(value).__qualname__}"
        _models_seen[name] = type(value)
        return {MODEL_MARK: name, "fields": _frozen(dict(value))}
    if type(value) is dict:
        return {key: _frozen(item) for key, item in value.items()}
    return [_frozen(item) for item in value] if type(value) in (list, tuple) else value


def _thawed(value: Any) -> Any:
    if type(value) is list:
        return [_thawed(item) for item in value]
    if type(value) is not dict:
        return value
    if MODEL_MARK not in value:
        return {key: _thawed(item) for key, item in value.items()}
    try:
        model = _models_seen.get(value[MODEL_MARK]) or resolve_name(value[MODEL_MARK])
        return model.model_construct(**_thawed(value["fields"]))
    except (ImportError, AttributeError, ValueError):
        raise StoredTypeError(f"A recorded value's class, {value[MODEL_MARK]}, is gone. Restore it.") from None


def _walk(value: Any, leaf: Callable[[Any], Any]) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping):
        return {key if type(key) is str else str(plain(key)): _walk(v, leaf) for key, v in value.items()}
    if isinstance(value, list | tuple):
        return [_walk(item, leaf) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((_walk(item, leaf) for item in value), key=repr)
    if isinstance(value, BaseModel):
        return _walk(value.model_dump(warnings=False), leaf)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: _walk(getattr(value, field.name), leaf) for field in dataclasses.fields(value)}
    return _walk(value.value, leaf) if isinstance(value, Enum) else leaf(value)


def _plain_leaf(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    return to_jsonable_python(value, bytes_mode="base64", fallback=repr)


def _canonical_leaf(value: Any) -> Any:
    if isinstance(value, Decimal):
        digits = f"{value:f}" if abs(value.adjusted()) < 1000 else str(value)
        return digits.rstrip("0").removesuffix(".") if "." in digits and "E" not in digits else digits
    return _plain_leaf(value)


def _same(one: Any, other: Any) -> bool:
    """Equal and of the same types: a string enum equals its text, but is not it."""
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(item, other[key]) for key, item in one.items())
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return (one == other) is True
