"""Whether the user said a thing: in the run's input, in an answer, or by agreeing to a question that held it."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from nightclerk.core.errors import ToolError, shorten
from nightclerk.core.journal.entries import Decided, Entry, ReviewOpened, Started
from nightclerk.core.labels import folded


def when_said(value: dict[str, Any], entries: list[Entry], user: str) -> datetime:
    """The time of the last statement that the value rests on. Raises ToolError if part of it is not the user's."""
    statements = [(folded(text), at) for said, at in _statements(entries, user) for text in _claims(said)]
    times = []
    for claim in list(_claims(value)) or [""]:
        # Whole words, or "Bern" would pass for "Bernadette". Chinese has no such edges.
        words = re.compile(rf"(?<![a-z0-9]){re.escape(folded(claim))}(?![a-z0-9])")
        if not (claim.strip() and (found := [at for text, at in statements if words.search(text)])):
            raise ToolError(
                "input_invalid",
                f"The user did not say {shorten(claim, 80)!r}, so it is not kept. Use their own words, or ask them.",
            )
        times.append(max(found))
    return max(times)


def _statements(entries: list[Entry], user: str) -> Iterator[tuple[Any, datetime]]:
    asked = {entry.id: entry for entry in entries if isinstance(entry, ReviewOpened)}
    for entry in entries:
        if isinstance(entry, Started):
            yield entry.input, entry.at
        elif isinstance(entry, Decided) and (entry.by or "").strip() == user:
            if entry.decision == "approve" or entry.value is True:
                yield [asked[entry.review].reason, asked[entry.review].args], entry.at
            elif entry.decision != "reject":
                yield entry.value, entry.at


def _claims(value: Any) -> Iterator[str]:
    """A yes or no stands or falls with its field's name."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield from [name.replace("_", " ")] if isinstance(part, bool) else _claims(part)
    elif isinstance(value, list):
        for part in value:
            yield from _claims(part)
    elif value is not None:
        yield str(value)
