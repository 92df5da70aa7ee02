"""Names, keys and tags as people type them."""

import secrets
from base64 import b32encode
from typing import TypeGuard
from unicodedata import normalize


def is_label(value: object, longest: int) -> TypeGuard[str]:
    """Printable text, so PostgreSQL can hold it and it cannot break a line of a log."""
    return isinstance(value, str) and value.isprintable() and 0 < len(value) <= longest


def could_be_an_id(value: object) -> bool:
    return is_label(value, 200) and value.isascii()


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, width or spacing."""
    return " ".join(normalize("NFKC", text).casefold().split())


def new_id(prefix: str) -> str:
    return f"{prefix}_{b32encode(secrets.token_bytes(10)).decode().lower()[:12]}"
