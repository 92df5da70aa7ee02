"""Requests to one host, and to no other."""

import asyncio
import logging
import ssl
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from nightclerk.connectors.auth import Auth
from nightclerk.core.errors import ToolError, UsageError, shorten
from nightclerk.core.exact_json import EXACT_JSON
from nightclerk.core.limits import LARGEST_REPLY_BYTES
from nightclerk.core.redaction import describe, redact, without_fetched_secrets
from nightclerk.execution.tools.failures import UnsentError, error_for, excerpt
from nightclerk.execution.tools.sends import seconds_to_connect

_REDIRECTS = 3


def _mask_the_url(record: logging.LogRecord) -> bool:
    """httpx logs each request's URL, and a key may be in its query."""
    record.args = tuple(redact(str(each)) if isinstance(each, httpx.URL) else each for each in record.args or ())
    return True


logging.getLogger("httpx").addFilter(_mask_the_url)


@cache
def usual_tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def too_large() -> ToolError:
    return ToolError("output_invalid", f"The reply is over {LARGEST_REPLY_BYTES // 2**20} MB.")


def checked_url(url: str, *schemes: str) -> httpx.URL:
    try:
        checked = httpx.URL(url)
    except (httpx.InvalidURL, TypeError):
        checked = httpx.URL()
    if checked.scheme not in schemes or not checked.host:
        raise UsageError(
            f"Expected an address such as {schemes[-1]}://host, and got {shorten(redact(str(url)), 80)!r}."
        )
    if checked.userinfo:
        raise UsageError(f"The address of {checked.host} holds credentials. Pass them as auth=Basic(user, Secret...).")
    return checked


def current_address(base_url: str | Callable[[], str]) -> str:
    """A function is asked before each send, so whatever goes wrong in it, nothing was sent."""
    try:
        return base_url() if callable(base_url) else base_url
    except Exception as error:
        raise UnsentError("unavailable", f"Its address could not be had: {describe(error)}") from error


@dataclass
class Service:
    """A connection is made for each request: on a kept one that has gone stale, a write would be left in doubt."""

    url: str
    auth: Auth | None = None
    tls: ssl.SSLContext | None = None

    def __post_init__(self) -> None:
        self._url = checked_url(self.url, "http", "https")
        self.host = self._url.netloc.decode()
        if self.auth is not None and not (isinstance(self.auth, Auth) and self.auth.name):
            raise UsageError("auth must be Bearer, Basic, OAuth2, or an ApiKey with its header, query or cookie.")

    def is_own(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc)

    async def send(
        self, method: str, path: str = "", query: str = "", *, also_fine: Collection[int] = (), **content: Any
    ) -> httpx.Response:
        """`path` and `query` are already quoted. Raises ToolError for anything but a success."""
        base, _, fixed = self._url.raw_path.decode().partition("?")
        target = (
            (base.rstrip("/") + path if path else base)
            + "?" * bool(fixed or query)
            + "&".join(filter(None, (fixed, query)))
        )
        url = self._url.copy_with(raw_path=target.encode())
        reply = await self._exchange(method, url, content)
        if reply.status_code == 401 and self.auth and self.auth._refused():
            reply = await self._exchange(method, url, content)
        # A write's redirect may mean that it was done, so it is never sent a second time.
        for _ in range(_REDIRECTS if method in ("GET", "HEAD") else 0):
            if reply.has_redirect_location and self.is_own(moved := url.join(reply.headers["location"])):
                reply = await self._exchange(method, url := moved, content)
        if reply.is_success or reply.status_code in also_fine:
            return reply
        if reply.is_redirect:
            where = shorten(reply.headers.get("location", "").partition("?")[0], 200)
            message = f"{self.host} answered {reply.status_code}, and its redirect to {where} was not followed."
            raise ToolError("output_invalid", message, status=reply.status_code)
        raise error_for(reply)

    async def _exchange(self, method: str, url: httpx.URL, content: dict[str, Any]) -> httpx.Response:
        headers = httpx.Headers({"accept-encoding": "identity"})
        shown, tls = url, self.tls or await asyncio.to_thread(usual_tls)
        given = dict(content.get("headers") or {})
        if auth := self.auth:
            name, value = auth.name or "", await auth._value(tls)
            if auth.place == "query":
                url = url.copy_with(
                    query=b"&".join(filter(None, (url.query, str(httpx.QueryParams({name: value})).encode())))
                )
            elif auth.place == "cookie":
                given["cookie"] = "; ".join(filter(None, (given.get("cookie"), f"{name}={value}")))
            else:
                given[name] = value
        for name in (name for name, value in given.items() if not (value.isascii() and value.isprintable())):
            raise ToolError("input_invalid", f"The header {name} takes only printable ASCII.")
        headers.update({name: value.strip() for name, value in given.items()})
        timeout = httpx.Timeout(None, connect=seconds_to_connect())
        try:
            async with (
                httpx.AsyncClient(verify=tls, trust_env=False, timeout=timeout) as client,
                client.stream(method, url, **{**content, "headers": headers}) as reply,
            ):
                body = bytearray()
                async for part in reply.aiter_bytes():
                    body += part
                    if len(body) > LARGEST_REPLY_BYTES:
                        raise too_large()
        # The library's own errors carry the request, credentials and all.
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise UnsentError("unavailable", f"Cannot connect to {self.host}: {str(error) or 'no answer'}.") from None
        except httpx.DecodingError:
            raise ToolError("output_invalid", "The reply cannot be decompressed.") from None
        except httpx.HTTPError as error:
            raise ToolError("unavailable", f"{self.host} gave no whole answer ({type(error).__name__}).") from None
        kept = [(name, value) for name, value in reply.headers.raw if name.lower() != b"content-encoding"]
        return httpx.Response(
            reply.status_code, headers=kept, content=bytes(body), request=httpx.Request(method, shown)
        )


def malformed(reply: httpx.Response, wanted: str) -> ToolError:
    is_page = reply.content.lstrip()[:15].lower().startswith((b"<!doctype html", b"<html"))
    problem = "an HTML page" if is_page else f"not {wanted}" if reply.content.strip() else "empty"
    return ToolError("output_invalid", f"The reply is {problem}.", reply=excerpt(reply.text), status=reply.status_code)


def parsed(reply: httpx.Response, *, wants_json: bool, takes_html: bool = False) -> Any:
    """JSON as data, text as text, and anything else as bytes."""
    media = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not reply.content and not (wants_json and reply.status_code == 200 and reply.request.method == "GET"):
        return None
    if wants_json or media.endswith("json"):
        try:
            return without_fetched_secrets(EXACT_JSON.decode(reply.text.removeprefix("\ufeff")))
        except (ValueError, ArithmeticError, RecursionError):
            raise malformed(reply, "JSON") from None
    if media == "text/html" and not takes_html:
        raise malformed(reply, "what was described")
    if media.startswith("text/") or media.endswith("xml"):
        with suppress(UnicodeError, LookupError):
            return without_fetched_secrets(reply.content.decode(reply.charset_encoding or "utf-8"))
    return reply.content
