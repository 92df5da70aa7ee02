"""The console's language, and how it writes figures."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from starlette.requests import Request

Language = Literal["en", "zh"]

# They could hide or reorder what a reviewer is approving, so they are spelled out.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def chinese() -> dict[str, str]:
    return tomllib.loads((files(__package__) / "zh.toml").read_text("utf-8"))


def language_of(request: Request) -> Language:
    """The one that was chosen, or else whichever of the two the browser lists first."""
    wishes = [request.cookies.get("language", ""), *request.headers.get("accept-language", "").split(",")]
    first = next((wish for wish in (each.strip()[:2].lower() for each in wishes) if wish in ("en", "zh")), "en")
    return "zh" if first == "zh" else "en"


def translate(language: Language, text: str, /, **values: Any) -> str:
    words = chinese().get(text, text) if language == "zh" else text
    return words.format(**values) if values else words


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def label(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def figure(value: float | None, unit: str = "count") -> str:
    if value is None:
        return "–"
    match unit:
        case "share":
            return f"{value:.1%}".replace(".0%", "%")
        case "seconds" if abs(value) < 1:
            return f"{value * 1000:.0f} ms"
        case "seconds":
            size, name = next(each for each in ((3600, "h"), (60, "min"), (1, "s")) if abs(value) >= each[0])
            return f"{value / size:.1f} {name}"
        case "cost":
            return f"{value:,.2f}" if abs(value) >= 1 or not value else f"{value:.4f}"
        case "mean":
            return f"{value:,.2f}"
    return f"{value / 1e6:.1f}M" if value >= 1e6 else f"{value / 1e3:.0f}k" if value >= 1e5 else f"{value:,.0f}"
