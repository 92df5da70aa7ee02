"""Whether a value is as a case expects it."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from pydantic import ValidationError

from nightclerk.core.errors import UsageError, shorten
from nightclerk.core.journal.entries import to_json
from nightclerk.evals.differences import NOTHING
from nightclerk.execution.tools.definition import Definition


def mismatches(expected: Any, actual: Any, path: str) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict) and (expected or not path):
        for name, part in expected.items():
            yield from mismatches(part, actual.get(name, None if part is None else NOTHING), f"{path}.{name}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from mismatches(*pair, f"{path}[{index}]")
    elif not _fits(expected, actual):
        yield f"{path.lstrip('.')}: expected {shown(expected)}, got {shown(actual)}."


def comparable(tool: Definition, argument: str, expected: Any) -> Any:
    """An expected argument in its tool's own type. One that no call could have would never match, so it is refused."""
    if _is_matcher(expected):
        return expected
    try:
        checked = tool.signature.type_of(argument).validate_python(expected)
    except ValidationError as error:
        wrong = [
            each for each in error.errors() if each["type"].endswith(("_type", "_parsing", "enum", "literal_error"))
        ]
        if len(wrong) < error.error_count() or any(each["input"] != expected for each in wrong):
            return expected  # It gives only some fields, or a value out of bounds.
        raise UsageError(f"{wrong[0]['msg']}, or {{contains: WORDS}} or {{matches: PATTERN}}.") from None
    return checked if isinstance(expected, str) and type(checked) in (Decimal, int, float) else expected


def fits(expected: Any, actual: Any) -> bool:
    return next(mismatches(expected, actual, ""), None) is None


def shown(value: Any) -> str:
    return NOTHING if value is NOTHING else shorten(to_json(value), 300)


def _is_matcher(expected: Any) -> bool:
    return isinstance(expected, dict) and bool(expected) and expected.keys() <= {"contains", "matches"}


def _fits(expected: Any, actual: Any) -> bool:
    if _is_matcher(expected):
        if isinstance(actual, list) and "matches" not in expected:
            return any(fits(expected["contains"], item) or fits(expected, item) for item in actual)
        is_text = isinstance(actual, str) and actual is not NOTHING
        return (
            is_text
            and str(expected.get("contains", "")) in actual
            and bool(re.search(expected.get("matches", ""), actual))
        )
    if isinstance(expected, bool) or isinstance(actual, bool):
        return expected is actual
    if isinstance(expected, int | float | Decimal) and isinstance(actual, int | float | str):
        try:  # Money is journalled as text.
            return Decimal(str(expected)) == Decimal(str(actual))
        except InvalidOperation:
            return False
    return bool(expected == actual)
