"""Stops sends whose deadline passed while their process was frozen.

A timeout acts only once the event loop gets round to it, and by then a woken task may have put its
request on the wire, after another worker was told that the write never happened. A signal handler runs
before the next line of Python does.
"""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nightclerk.core import clock

# The ordinary timeout gets this long to act first.
_GRACE_SECONDS = 0.1
_deadlines: dict[asyncio.Task[Any], float] = {}


@contextmanager
def watched(deadline: float) -> Iterator[None]:
    task = asyncio.current_task()
    assert task is not None
    _deadlines[task] = deadline
    try:
        yield
    except asyncio.CancelledError:
        if task in _deadlines:
            raise
        task.uncancel()
        raise TimeoutError("its process was held up past the deadline") from None
    finally:
        _deadlines.pop(task, None)


@contextmanager
def watching() -> Iterator[None]:
    """For a process that owns its signals, with its event loop in the main thread."""
    previous = signal.signal(signal.SIGALRM, _stop_overdue)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _stop_overdue(number: int, frame: Any) -> None:
    overdue = [task for task, deadline in _deadlines.items() if deadline + _GRACE_SECONDS < clock.timestamp()]
    interrupted = asyncio.current_task() if overdue else None
    for task in overdue:
        del _deadlines[task]
        if task is not interrupted:
            task.cancel()
    if interrupted in overdue:
        raise TimeoutError("its process was held up past the deadline")
