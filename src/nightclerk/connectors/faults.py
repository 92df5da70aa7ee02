"""Reads the kind of an error from its words, where a protocol has no code for it."""

import re
from collections.abc import Callable
from typing import Any

from nightclerk.core.errors import ErrorKind, ToolError, shorten
from nightclerk.execution.tools.failures import UnsentError, UnsureError

# Takes a reply that came as a success, and returns the error that it carries.
Fault = Callable[[Any], ToolError | None]

# Only a whole error code or a fixed phrase counts.
_WORDS: dict[ErrorKind, str] = {
    "permission_denied": "not authed|invalid auth|unauthori[sz]ed|unauthenticated|authentication failed|"
    "failed authentication|access denied|permission denied|forbidden|missing scope|token (expired|revoked)|"
    "invalid (token|credentials|api key|security token)",
    "rate_limited": "rate ?limit(ed| exceeded)?|too many requests|throttled|(\\w+ )?max concurrent req",
    "not_found": "(\\w+ )?not found",
    "input_invalid": "invalid (input|arguments?|args?|parameters?|request)|bad request",
}
_PARTS_OF_A_FAULT = {"error", "errors", "fault", "error_description", "message", "code", "status", "success"}
_IDENTIFIER = re.compile(r"\w+([.:-]\w+)*", re.ASCII)


class NoAnswerError(ToolError):
    """A failure whose status is not the other system's answer to the whole call, so `refusal=` is not asked."""


class NotAskedError(NoAnswerError, UnsentError):
    """What comes before the call failed, such as getting a token or opening a session."""


def in_doubt(error: ToolError) -> UnsureError:
    return UnsureError(error.kind, error.message, reply=error.reply, status=error.status, retry_after=error.retry_after)


def kind_in(code: str) -> ErrorKind | None:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", code[:200])).strip().lower()
    return next((kind for kind, pattern in _WORDS.items() if re.fullmatch(pattern, words)), None)


def fault_in_json(reply: Any) -> ToolError | None:
    """Either `ok` is false, or the reply holds an error and nothing that could be a result."""
    if not isinstance(reply, dict):
        return None
    error, said = (
        reply.get("error") or reply.get("errors") or reply.get("fault"),
        (reply.get("ok"), reply.get("success")),
    )
    only_that, denies = reply.keys() <= _PARTS_OF_A_FAULT, any(each is False for each in said)
    if any(each is True for each in said) or not (
        (error and (only_that or said[0] is False)) or (only_that and denies)
    ):
        return None
    first = error[0] if error and isinstance(error, list) else error or reply
    code = str(first.get("code") or first.get("message") or first if isinstance(first, dict) else first)
    # Beside a status of its own, the error may be about only a part of what was asked.
    kind = kind_in(code) if denies or "status" not in reply else None
    certain = kind and all(map(_is_a_known_code, error if error and isinstance(error, list) else [first]))
    failure = ToolError if certain else UnsureError
    return failure(kind or "unavailable", f"It answered with a fault: {shorten(code, 300)}.", reply=reply)


def _is_a_known_code(error: Any) -> bool:
    """Prose may be the text of any exception, raised at any point. So may a lone word such as "Forbidden"."""
    code = error.get("code") if isinstance(error, dict) else error
    if not isinstance(code, str) or not _IDENTIFIER.fullmatch(code):
        return False
    is_a_word = not isinstance(error, dict) and code.isalpha() and code.istitle()
    return not is_a_word and kind_in(code) is not None
