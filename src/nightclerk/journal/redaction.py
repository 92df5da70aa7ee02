"""Keeps the environment's secrets out of the errors, replies and prompts that are journalled."""

import os
import re
from typing import Any

from nightclerk.errors import NightclerkError, ToolError, shorten

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,200}@")
_SHORTEST_SECRET = 8


def redact(value: Any) -> Any:
    """Mask secrets anywhere in a JSON value."""
    secrets = [os.environ[name] for name in os.environ if _SECRET_NAME.search(name)]
    return _masked(value, [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET])


def describe(error: BaseException) -> str:
    """An exception as one line that is safe to store."""
    text = " ".join(str(error).split())
    if not isinstance(error, ToolError | NightclerkError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return shorten(redact(text), 2000)


def _masked(value: Any, secrets: list[str]) -> Any:
    match value:
        case str():
            for secret in secrets:
                value = value.replace(secret, "[secret]")
            return _URL_PASSWORD.sub(r"\1[secret]@", value)
        case dict():
            return {key: _masked(item, secrets) for key, item in value.items()}
        case list():
            return [_masked(item, secrets) for item in value]
    return value
