"""The context budget. No tokenizer is at hand for every model, so tokens are estimated, on the high side."""

import math
import re
from dataclasses import dataclass
from typing import Any

from nightclerk.core.journal.entries import to_json

_LETTERS, _OTHERS = re.compile(r"[A-Za-z]+"), re.compile(r"[^A-Za-z \t]")


def size(value: Any) -> int:
    """Some tokenizers take each digit and each sign alone, and a Chinese character in two parts."""
    text = value if isinstance(value, str) else to_json(value)
    words, signs = _LETTERS.findall(text), _OTHERS.findall(text)
    weights = (1.5 if not sign.isascii() else 1 if sign.isdigit() else 0.5 for sign in signs)
    return math.ceil(sum(math.ceil(len(word) / 6) for word in words) + sum(weights) + text.count("  "))


def fitted(text: str, room: int) -> str:
    if size(text) <= room:
        return text
    text = text[: max(room, 0) * 6]
    while text and (over := size(text) + 2 - room) > 0:
        text = text[: -math.ceil(over / 1.5)]
    return f"{text}…" if text else ""


def latest_that_fit(lines: list[str], room: int) -> list[str]:
    kept: list[str] = []
    for line in reversed(lines):
        if (room := room - size(line) - 1) < 0:
            break
        kept.insert(0, line)
    return kept


@dataclass(frozen=True)
class Budget:
    """Each part has its own room, and none borrows from another. `spare` is for asking again after a mistake."""

    instructions: int
    tools: int
    retrieved: int
    history: int
    spare: int

    @classmethod
    def of(cls, tokens: int) -> "Budget":
        return cls(*(tokens * share // 100 for share in (18, 32, 10, 33, 7)))

    @property
    def result(self) -> int:
        return self.tools // 4
