"""Reports HTTP requests from below the clients, where each redirect and each hidden retry is a request of its own.

`http.client` carries urllib, requests, boto3 and stripe. `httpcore` and `httpcore2` carry httpx and the SDKs on it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from nightclerk._upstream.patching import Original, wraps
from nightclerk._upstream.traffic import INSIDE_CLIENT, Exchange, FencedError, Watch, current_watch, is_fenced, watching

_CORES, _HTTPXES = ("httpcore", "httpcore2"), ("httpx", "httpx2")
# The watch and the exchange, kept on the connection, request or response that carries them.
_SEEN = "_nightclerk_exchange"
_KEY_HEADER = re.compile(r"idempoten|(paypal|repeatability)-request-id", re.IGNORECASE)


@contextmanager
def _carrying(watch: Watch, exchange: Exchange) -> Iterator[None]:
    try:
        with watching(INSIDE_CLIENT):
            yield
    except BaseException as error:
        exchange.error = error
        watch.end(exchange)
        raise


def _answered(watch: Watch, exchange: Exchange, *, status: int, retry_after: str | None) -> None:
    exchange.left, exchange.status, exchange.retry_after, exchange.error = True, status, retry_after or "", None
    watch.end(exchange)


def _exchange(method: str, host: str | None, port: int | None, target: str, headers: Iterable[Any] = ()) -> Exchange:
    if not target.startswith("/") and (url := urlsplit(target)).hostname:  # Through a proxy.
        host, port, target = url.hostname, url.port, url.path
    return Exchange(method.upper(), _address(host, port), target.partition("?")[0], keyed=any(map(_is_key, headers)))


def _is_key(header: str | bytes) -> bool:
    return bool(_KEY_HEADER.search(str(header)))


def _address(host: str | None, port: int | None) -> str:
    return host or "" if port in (None, 80, 443) else f"{host}:{port}"


# http.client


def _far_end(connection: Any) -> tuple[str, int | None]:
    tunnelled = connection._tunnel_host
    return (tunnelled, connection._tunnel_port) if tunnelled else (connection.host, connection.port)


@wraps("http.client:HTTPConnection.putrequest")
def _putrequest(original: Original, connection: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
    vars(connection).pop(_SEEN, None)
    if watch := current_watch():
        vars(connection)[_SEEN] = watch, watch.begin(_exchange(method, *_far_end(connection), url))
    return original(connection, method, url, *args, **kwargs)


@wraps("http.client:HTTPConnection.putheader")
def _putheader(original: Original, connection: Any, header: str | bytes, *values: Any) -> Any:
    if (seen := vars(connection).get(_SEEN)) and _is_key(header):
        seen[1].keyed = True
    return original(connection, header, *values)


@wraps(
    *(f"{m}:{c}.connect" for m in ("http.client", "urllib3.connection") for c in ("HTTPConnection", "HTTPSConnection"))
)
def _connect(original: Original, connection: Any) -> Any:
    """urllib3 connects to an HTTPS host before it names the request."""
    if (watch := current_watch()) is None:
        return original(connection)
    try:
        with watching(INSIDE_CLIENT):
            return original(connection)
    except Exception as error:
        watch.begin(Exchange("", _address(*_far_end(connection)), error=error))
        raise


@wraps("http.client:HTTPConnection.send")
def _send(original: Original, connection: Any, data: Any) -> Any:
    if current_watch() is None or (seen := vars(connection).get(_SEEN)) is None:
        return original(connection, data)
    watch, exchange = seen
    if not exchange.left:
        with _carrying(watch, exchange):
            if connection.sock is None and connection.auto_open:
                connection.connect()
        try:
            watch.leave(exchange)
        except FencedError:
            connection.close()
            raise
    with _carrying(watch, exchange):
        return original(connection, data)


@wraps("http.client:HTTPConnection.getresponse")
def _getresponse(original: Original, connection: Any) -> Any:
    if (seen := vars(connection).pop(_SEEN, None)) is None:
        return original(connection)
    with _carrying(*seen):
        response = original(connection)
    _answered(*seen, status=response.status, retry_after=response.getheader("Retry-After"))
    return response


# httpcore


def _of_core(request: Any) -> Exchange:
    url, headers = request.url, (name for name, _ in request.headers)
    return _exchange(request.method.decode(), url.host.decode(), url.port, url.target.decode(errors="replace"), headers)


def _leaving(watch: Watch, exchange: Exchange) -> Callable[[str, dict[str, Any]], None]:
    """For httpcore's `trace` extension, which tells when a connection is ready to take the request."""
    fenced = is_fenced()

    def trace(event: str, about: dict[str, Any]) -> None:
        if event.endswith(".send_request_headers.started") and about["request"].method != b"CONNECT":
            watch.leave(exchange, fenced=fenced)

    return trace


def _core_answered(watch: Watch, exchange: Exchange, response: Any) -> Any:
    waits = (value.decode("latin-1") for name, value in response.headers if name.lower() == b"retry-after")
    _answered(watch, exchange, status=response.status, retry_after=next(waits, None))
    return response


@wraps(*(f"{core}:ConnectionPool.handle_request" for core in _CORES))
def _handle(original: Original, pool: Any, request: Any) -> Any:
    if (watch := current_watch()) is None:
        return original(pool, request)
    exchange = watch.begin(_of_core(request))
    ours, theirs = _leaving(watch, exchange), request.extensions.get("trace")

    def trace(event: str, about: dict[str, Any]) -> None:
        if theirs:
            theirs(event, about)
        ours(event, about)

    request.extensions = {**request.extensions, "trace": trace}
    with _carrying(watch, exchange):
        response = original(pool, request)
    return _core_answered(watch, exchange, response)


@wraps(*(f"{core}:AsyncConnectionPool.handle_async_request" for core in _CORES))
async def _ahandle(original: Original, pool: Any, request: Any) -> Any:
    if (watch := current_watch()) is None:
        return await original(pool, request)
    exchange = await watch.abegin(_of_core(request))
    ours, theirs = _leaving(watch, exchange), request.extensions.get("trace")

    async def trace(event: str, about: dict[str, Any]) -> None:
        if theirs:
            await theirs(event, about)
        ours(event, about)

    request.extensions = {**request.extensions, "trace": trace}
    with _carrying(watch, exchange):
        response = await original(pool, request)
    return _core_answered(watch, exchange, response)


# The transports of httpx that stay in the process. What the application behind one does is the other system's work.


def _of_httpx(request: Any) -> Exchange:
    return _exchange(request.method, request.url.host, request.url.port, request.url.path, request.headers)


@wraps(*(f"{httpx}:{name}.handle_request" for httpx in _HTTPXES for name in ("WSGITransport", "MockTransport")))
def _hand_over(original: Original, transport: Any, request: Any) -> Any:
    if (watch := current_watch()) is None:
        return original(transport, request)
    watch.leave(exchange := watch.begin(_of_httpx(request)))
    with _carrying(watch, exchange):
        response = original(transport, request)
    _answered(watch, exchange, status=response.status_code, retry_after=response.headers.get("Retry-After"))
    return response


@wraps(*(f"{httpx}:{name}.handle_async_request" for httpx in _HTTPXES for name in ("ASGITransport", "MockTransport")))
async def _ahand_over(original: Original, transport: Any, request: Any) -> Any:
    if (watch := current_watch()) is None:
        return await original(transport, request)
    watch.leave(exchange := await watch.abegin(_of_httpx(request)))
    with _carrying(watch, exchange):
        response = await original(transport, request)
    _answered(watch, exchange, status=response.status_code, retry_after=response.headers.get("Retry-After"))
    return response


# aiohttp


def _of_aiohttp(request: Any) -> Exchange:
    return _exchange(request.method, request.url.host, request.url.port, request.url.raw_path, request.headers)


@wraps("aiohttp:BaseConnector.connect")
async def _aiohttp_connect(original: Original, connector: Any, req: Any, *args: Any, **kwargs: Any) -> Any:
    if (watch := current_watch()) is None:
        return await original(connector, req, *args, **kwargs)
    seen = vars(req)[_SEEN] = watch, await watch.abegin(_of_aiohttp(req))
    with _carrying(*seen):
        return await original(connector, req, *args, **kwargs)


@wraps("aiohttp:ClientRequest.send")
async def _aiohttp_send(original: Original, request: Any, *args: Any, **kwargs: Any) -> Any:
    if (watch := current_watch()) is None:
        return await original(request, *args, **kwargs)
    seen = vars(request).pop(_SEEN, None) or (watch, await watch.abegin(_of_aiohttp(request)))
    watch.leave(seen[1])
    with _carrying(*seen):
        response = await original(request, *args, **kwargs)
    vars(response)[_SEEN] = seen
    return response


@wraps("aiohttp:ClientResponse.start")
async def _aiohttp_start(original: Original, response: Any, *args: Any, **kwargs: Any) -> Any:
    if (seen := vars(response).pop(_SEEN, None)) is None:
        return await original(response, *args, **kwargs)
    with _carrying(*seen):
        started = await original(response, *args, **kwargs)
    _answered(*seen, status=response.status, retry_after=response.headers.get("Retry-After"))
    return started
