"""The requests that a watch saw, as the journal keeps them: no query, no body, and no token in a path."""

import re
import sys
from collections.abc import Iterable

from nightclerk._upstream import chat_models, http_clients, other_writes, sql_clients, threads  # noqa: F401  (Patches.)
from nightclerk._upstream.traffic import USES_CONNECTION, Exchange, Watch
from nightclerk.core.errors import shorten
from nightclerk.core.journal.entries import Request, Unguarded
from nightclerk.core.redaction import redact
from nightclerk.execution.run.tasks import Task

_MOST_KEPT = 20
# A webhook's address or a bot's token is a secret, and looks like any long id.
_OPAQUE = re.compile(r"(?<=/)(?=[^/]*[\dA-Z])([^/]{4})[^/]{16,}")


def kept(exchanges: list[Exchange]) -> list[Request]:
    """Of very many, the first and the last writes."""
    shown = [each for each in exchanges if not each.is_safe] if len(exchanges) > _MOST_KEPT else exchanges
    shown = shown if len(shown) <= _MOST_KEPT else shown[: _MOST_KEPT // 2] + shown[-_MOST_KEPT // 2 :]
    # A connection that failed before its request was named adds nothing to that request.
    named = {each.host for each in shown if each.method and not each.left}
    return [request_of(each) for each in shown if each.method or each.host not in named]


def request_of(exchange: Exchange) -> Request:
    path = exchange.path if exchange.kind != "http" else _OPAQUE.sub(r"\1…", exchange.path[:2000])
    return Request(
        method=exchange.method,
        host=exchange.host,
        path=shorten(redact(path) if len(path) > 8 else path, 200),
        left=exchange.left,
        status=exchange.status,
    )


def in_words(requests: Iterable[Request]) -> str:
    return "; ".join(map(str, requests))


class NodeWatch(Watch):
    """Journals the HTTP writes that a node makes outside any tool. Nothing keeps those from being made twice."""

    sees_other_writes = False

    def __init__(self, task: Task) -> None:
        self._task = task
        self._journalled: set[Request] = set()
        self.over, self.jobs = False, set()

    def begin(self, exchange: Exchange) -> Exchange:
        return exchange

    async def abegin(self, exchange: Exchange) -> Exchange:
        return exchange

    def leave(self, exchange: Exchange, *, fenced: bool = True) -> None:
        sys.audit(USES_CONNECTION, lambda: exchange.host)
        exchange.left = True

    def aside(self) -> Watch:
        return Watch()

    def end(self, exchange: Exchange) -> None:
        task = next((each for each in self._task.lineage if not each.ended), None)
        if task is None or exchange.is_safe or not exchange.left or len(self._journalled) >= _MOST_KEPT:
            return
        if (request := request_of(exchange)) not in self._journalled:
            self._journalled.add(request)
            task.journal.add(Unguarded(step=task.step, task=task.key, request=request))
