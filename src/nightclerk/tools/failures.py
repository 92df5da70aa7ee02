"""Turns what a tool raised into an error kind, and says whether the send certainly did nothing."""

import json
import socket
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

from pydantic import ValidationError

from nightclerk.errors import ErrorKind, ToolError, describe_invalid, shorten
from nightclerk.journal.redaction import describe, redact

_ANSWERED_NO = {"refused", "input_invalid", "not_found", "permission_denied", "rate_limited"}

# 409 is left out on purpose: a target answers so while an earlier request with the same key is under way.
_STATUS_KINDS: dict[int, ErrorKind] = {
    **dict.fromkeys((400, 405, 413, 415, 422), "input_invalid"),
    **dict.fromkeys((401, 403), "permission_denied"),
    **dict.fromkeys((404, 410), "not_found"),
    402: "refused",
    429: "rate_limited",
}
# By name, since httpx, requests and aiohttp each have their own, and none of them need be installed.
_NO_CONNECTION = {
    "ConnectError",
    "ConnectTimeout",
    "PoolTimeout",
    "NewConnectionError",
    "ClientConnectorError",
}
_LONGEST_REPLY = 10_000


class UnsentError(ToolError):
    """A failure after which the other system has certainly done nothing, whatever its kind."""


class UnsureError(ToolError):
    """A failure that may have come after the work, whatever its kind."""


def classify(error: Exception) -> ToolError:
    if isinstance(error, ToolError):
        return error
    if isinstance(error, ValidationError):
        reply = error.errors()[0]["input"]
        return ToolError("output_invalid", f"The reply is wrong: {describe_invalid(error)}.", reply=reply)
    if isinstance(error, json.JSONDecodeError):
        problem = "is not JSON" if error.doc.strip() else "is empty"
        return ToolError("output_invalid", f"The reply {problem}.", reply=excerpt(error.doc))
    response = getattr(error, "response", None)
    if isinstance(getattr(response, "status_code", None), int):
        return error_for(response)
    if isinstance(error, URLError) and isinstance(status := getattr(error, "code", None), int):
        return ToolError(_STATUS_KINDS.get(status, "unavailable"), f"The service answered {status}.", status=status)
    return ToolError("unavailable", describe(error))


def excerpt(reply: str) -> str:
    """Masked before it is cut, or half a secret would be left."""
    return shorten(redact(reply[: _LONGEST_REPLY * 2]), _LONGEST_REPLY)


def certainly_did_nothing(error: Exception) -> bool:
    if isinstance(error, UnsureError):
        return False
    return isinstance(error, UnsentError) or classify(error).kind in _ANSWERED_NO or _made_no_connection(error)


def _made_no_connection(error: BaseException | None) -> bool:
    while error is not None:
        if type(error).__name__ in _NO_CONNECTION:
            return True
        if isinstance(error, ConnectionRefusedError | socket.gaierror):
            return True
        # An implicit context is trusted only inside a library: a tool may have gone on to another request.
        wraps = type(error).__module__.partition(".")[0] in ("requests", "urllib3", "urllib")
        error = error.__cause__ or (error.__context__ if wraps else None)
    return False


def error_for(response: Any) -> ToolError:
    try:
        host, text = urlsplit(str(response.url)).netloc.rpartition("@")[2], response.text
    except RuntimeError:  # httpx: a response with no request, or a stream that was not read.
        host, text = "The service", ""
    return ToolError(
        _STATUS_KINDS.get(response.status_code, "unavailable"),
        f"{host} answered {response.status_code}.",
        reply=excerpt(text) or None,
        status=response.status_code,
        retry_after=_seconds(response.headers.get("Retry-After", "")),
    )


def _seconds(retry_after: str) -> float | None:
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    return max(mktime_tz(moment) - time.time(), 0) if moment else None
