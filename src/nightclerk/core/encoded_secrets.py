"""Finds a secret in a text, however a URL, JSON, Python's repr, HTML or base64 has encoded it."""

import re
from base64 import b64encode
from functools import lru_cache

_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}
_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}
_PLAIN = re.compile("[A-Za-z0-9]+")
_SHORTEST_IN_BASE64 = 12


def replace_secret(text: str, secret: str, stand_in: str) -> str:
    for clue, pattern in patterns_of(secret):
        if clue in text:
            text = pattern.sub(stand_in, text)
    return text


@lru_cache(maxsize=256)
def patterns_of(secret: str) -> list[tuple[str, re.Pattern[str]]]:
    """Each with a part that no encoding changes, which is quicker to look for."""
    return [
        (max(_PLAIN.findall(form), key=len, default=""), re.compile("".join(map(_spellings, form))))
        for form in (secret, *_in_base64(secret))
    ]


def _spellings(character: str) -> str:
    """Clients disagree on which characters they escape, so each one may be written in any way."""
    if _PLAIN.fullmatch(character):
        return character
    code, octets, units = ord(character), _bytes(character, "utf-8"), _bytes(character, "utf-16-be")
    escaped = [
        "".join(f"%(?:25){{0,2}}{each:02x}" for each in octets),
        "".join(rf"\\{{1,4}}x{each:02x}" for each in octets),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units.hex(" ", 2).split()),
        f"&#0*{code};|&#x0*{code:x};",
        *([f"&{_ENTITIES[character]};"] if character in _ENTITIES else []),
        *([rf"\\{{1,4}}{_ESCAPES[character]}"] if character in _ESCAPES else []),
        *([r"\+|%2b"] if character == " " else []),
    ]
    backslashes = r"\\{0,3}" if character in "\\\"'/" else ""
    return f"(?:(?i:{'|'.join(escaped)})|{backslashes}{re.escape(character)})"


def _in_base64(secret: str) -> list[str]:
    """As in a Basic header, where it may begin at any byte. The letters that it shares with a neighbour are cut."""
    if len(secret) < _SHORTEST_IN_BASE64:
        return []
    octets = _bytes(secret, "utf-8")
    return [
        b64encode(bytes(before) + octets).decode()[(before * 4 + 2) // 3 : (before + len(octets)) * 4 // 3]
        for before in range(3)
    ]


def _bytes(text: str, encoding: str) -> bytes:
    return text.encode(encoding, errors="surrogatepass")
