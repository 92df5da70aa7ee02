"""A tool's limit on calls at once, and its cache. Both belong to one process."""

import asyncio
import time
from collections import OrderedDict
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any
from weakref import WeakKeyDictionary

from nightclerk.core.journal.entries import Result

_CACHED_RESULTS = 1000


class Gate:
    def __init__(self, concurrency: int | None) -> None:
        self.concurrency = concurrency
        self._semaphores: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()

    def passage(self) -> AbstractAsyncContextManager[Any]:
        if self.concurrency is None:
            return nullcontext()
        return self._semaphores.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self.concurrency))


class Cache:
    """Answers a read for `fresh` seconds, and for `stale` seconds when the tool and its fallbacks fail."""

    def __init__(self, fresh: float, stale: float) -> None:
        self.fresh = fresh
        self.stale = stale
        self._results: OrderedDict[str, tuple[float, Result]] = OrderedDict()

    def get(self, request: str, *, within: float) -> tuple[Result, float] | None:
        """The result and its age in seconds."""
        if (kept := self._results.get(request)) and (age := time.time() - kept[0]) < within:
            return kept[1], round(age, 3)
        return None

    def put(self, request: str, result: Result) -> None:
        if self.fresh or self.stale:
            self._results[request] = time.time(), result
            self._results.move_to_end(request)
            if len(self._results) > _CACHED_RESULTS:
                self._results.popitem(last=False)

    def clear(self) -> None:
        self._results.clear()
