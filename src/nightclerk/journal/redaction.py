"""Keeps the environment's secrets out of the errors, replies and prompts that are journalled."""

import os
import re
from collections.abc import Iterator
from typing import Any

from nightclerk.errors import NightclerkError, ToolError, shorten

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$", re.IGNORECASE)
_SECRET_FIELD = re.compile(r"((api|access|private|secret).?key|token|secret|passw(or)?d|authorization)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,200}@")
_SHORTEST_SECRET = 8


def redact(value: Any) -> Any:
    """Mask secrets anywhere in a JSON value."""
    return masked(value, secrets_of_environment())


def secrets_of_environment() -> list[str]:
    secrets = [os.environ[name] for name in os.environ if _SECRET_NAME.search(name)]
    return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]


def secrets_in(value: Any) -> Iterator[str]:
    """The text of each field that is named like a secret, such as a token in a tool's result."""
    for name, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if isinstance(part, str) and _SECRET_FIELD.search(str(name)) and len(part) >= _SHORTEST_SECRET:
            yield part
        yield from secrets_in(part)


def without_secret_fields(value: Any) -> Any:
    """Also those too short to be searched for elsewhere."""
    if isinstance(value, dict):
        return {
            name: "[secret]"
            if part and isinstance(part, str) and _SECRET_FIELD.search(name)
            else without_secret_fields(part)
            for name, part in value.items()
        }
    return [without_secret_fields(part) for part in value] if isinstance(value, list) else value


def describe(error: BaseException) -> str:
    """An exception as one line that is safe to store."""
    text = " ".join(str(error).split())
    if not isinstance(error, ToolError | NightclerkError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return shorten(redact(text), 2000)


def masked(value: Any, secrets: list[str]) -> Any:
    match value:
        case str():
            for secret in secrets:
                value = value.replace(secret, "[secret]")
            return _URL_PASSWORD.sub(r"\1[secret]@", value)
        case dict():
            return {key: masked(item, secrets) for key, item in value.items()}
        case list():
            return [masked(item, secrets) for item in value]
    return value
