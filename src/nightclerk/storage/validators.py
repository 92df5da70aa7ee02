"""Checks a value against a type without validating a model a second time, which would convert it twice."""

from typing import Any

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator, core_schema

_WRAPPERS = ("function-after", "function-before", "function-wrap")


def keeping_instances(adapter: TypeAdapter[Any]) -> Any:
    """A validator like the adapter's. Pydantic's own gives a model that is already made to its validators again."""
    changed: list[type] = []
    schema = _rewritten(adapter.core_schema, changed)
    return SchemaValidator(schema) if changed else adapter.validator


def _rewritten(part: Any, changed: list[type]) -> Any:
    if type(part) in (list, tuple):
        return type(part)(_rewritten(each, changed) for each in part)
    if type(part) is not dict:
        return part
    # The outermost of a class's own validators carries its `ref`.
    inner = part if isinstance(part.get("ref"), str) else {}
    while inner.get("type") in _WRAPPERS:
        inner = inner["schema"]
    revalidates = (inner.get("config") or {}).get("revalidate_instances", "never") != "never"
    schema = {name: each if name == "default" else _rewritten(each, changed) for name, each in part.items()}
    if inner.get("type") not in ("model", "dataclass") or (inner is part and not revalidates):
        return schema
    changed.append(cls := inner["cls"])
    ref = schema.pop("ref")
    return core_schema.no_info_wrap_validator_function(
        lambda value, validate: value if isinstance(value, cls) else validate(value), schema, ref=ref
    )
