"""Arguments on their way out: exact numbers, bytes, and the values that a connector supplies itself."""

import binascii
import re
from base64 import b64decode
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import orjson

from nightclerk.core.errors import ToolError
from nightclerk.execution.tools.secrets import Secret

BYTES = "Text, or bytes as a data: URL."


def json_bytes(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=lambda number: orjson.Fragment(f"{number:f}"))
    except TypeError as error:
        raise ToolError("input_invalid", f"The arguments cannot be sent as JSON: {error}.") from None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:f}" if isinstance(value, Decimal) else "" if value is None else json_bytes(value).decode()


def as_bytes(value: Any) -> tuple[bytes, str | None]:
    """With its media type, if it came as a data: URL."""
    if not (found := re.match(r"data:([\w.+/-]*)[\w;=.-]*;base64,", text := as_text(value))):
        return text.encode(errors="replace"), None
    try:
        return b64decode(text[found.end() :], validate=True), found[1] or None
    except binascii.Error:
        raise ToolError("input_invalid", "A data: URL is not valid base64.") from None


async def with_supplied(arguments: Any, supplied: Any) -> Any:
    """Lay them over the arguments, at any depth, with each Secret fetched."""
    if isinstance(supplied, Secret):
        return await supplied.aget()
    if not isinstance(supplied, Mapping):
        return supplied
    given = arguments if isinstance(arguments, dict) else {}
    return given | {name: await with_supplied(given.get(name), each) for name, each in supplied.items()}


def without_supplied(schema: Any, supplied: Any, named: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """An object's schema less what is supplied, and that part of `supplied` which it has a place for."""
    while isinstance(schema, dict) and "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    if not isinstance(schema, dict) or not isinstance(supplied, Mapping):
        return schema, {}
    used: dict[str, Any] = {}
    left, required = dict(schema.get("properties", {})), list(schema.get("required", ()))
    for name in [name for name in supplied if name in left]:
        rest, used[name] = without_supplied(left[name], supplied[name], named)
        if isinstance(supplied[name], Mapping) and not used[name]:
            del used[name]
            continue
        left[name], whole = (rest, False) if used[name] else (False, True)
        used[name] = used[name] or supplied[name]
        if whole or not any(part.get("required") for part in (rest, *rest.get("allOf", ()))):
            required = [each for each in required if each != name]
    parts = [without_supplied(part, supplied, named) for part in schema.get("allOf", ())]
    for _, also in parts:
        used |= also
    if not used:
        return schema, {}
    # A closed object refuses a name that it lacks. An open one must be told to.
    left = {
        name: each
        for name, each in left.items()
        if each is not False or schema.get("additionalProperties") is not False
    }
    return {
        **schema,
        "properties": left,
        "required": required,
        **({"allOf": [p for p, _ in parts]} if parts else {}),
    }, used
