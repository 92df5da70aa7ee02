"""Whether a value is as a case expects it."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from nightclerk.errors import shorten
from nightclerk.evals.differences import NOTHING
from nightclerk.journal.entries import to_json


def mismatches(expected: Any, actual: Any, path: str) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict) and (expected or not path):
        for name, part in expected.items():
            yield from mismatches(part, actual.get(name, None if part is None else NOTHING), f"{path}.{name}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from mismatches(*pair, f"{path}[{index}]")
    elif not _fits(expected, actual):
        yield f"{path.lstrip('.')}: expected {shown(expected)}, got {shown(actual)}."


def fits(expected: Any, actual: Any) -> bool:
    return next(mismatches(expected, actual, ""), None) is None


def shown(value: Any) -> str:
    return NOTHING if value is NOTHING else shorten(to_json(value), 300)


def _fits(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict) and expected and expected.keys() <= {"contains", "matches"}:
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
