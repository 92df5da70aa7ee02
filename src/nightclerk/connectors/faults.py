"""Reads the kind of an error from its words, where a protocol has no code for it."""

import re
from collections.abc import Callable
from typing import Any

from nightclerk.errors import ErrorKind, ToolError, shorten

# Takes a reply that came as a success, and returns the error that it carries.
Fault = Callable[[Any], ToolError | None]

# Each of these kinds says that nothing was done, so only a whole error code or a fixed phrase counts.
_WORDS: dict[ErrorKind, str] = {
    "permission_denied": "not authed|invalid auth|unauthori[sz]ed|unauthenticated|authentication failed|"
    "failed authentication|access denied|permission denied|forbidden|missing scope|token (expired|revoked)|"
    "invalid (token|credentials|api key|security token)",
    "rate_limited": "rate ?limit(ed| exceeded)?|too many requests|throttled|(\\w+ )?max concurrent req",
    "not_found": "(\\w+ )?not found",
    "input_invalid": "invalid (input|arguments?|args?|parameters?|request)|bad request",
}


def kind_in(code: str) -> ErrorKind | None:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", code[:200])).strip().lower()
    return next((kind for kind, pattern in _WORDS.items() if re.fullmatch(pattern, words)), None)


def fault_in_json(reply: Any) -> ToolError | None:
    """Either `ok` is false, or the reply holds an error and nothing that could be a result."""
    if not isinstance(reply, dict):
        return None
    error = reply.get("error") or reply.get("errors") or reply.get("fault")
    only_that = reply.keys() <= {
        "error",
        "errors",
        "fault",
        "error_description",
        "message",
        "code",
        "status",
        "success",
    }
    if not ((error and (only_that or reply.get("ok") is False)) or (only_that and reply.get("success") is False)):
        return None
    first = error[0] if isinstance(error, list) else error or reply
    said = str(first.get("code") or first.get("message") or first if isinstance(first, dict) else first)
    return ToolError(kind_in(said) or "unavailable", f"It answered with a fault: {shorten(said, 300)}.", reply=reply)
