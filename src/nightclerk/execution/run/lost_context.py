"""Calls that have lost their run: a plain thread or executor does not inherit its node's context variables."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from nightclerk.core.errors import UsageError

# The thread of each run that is under way in this process, and whether it is only a simulation.
_under_way: dict[object, tuple[int, bool]] = {}


@contextmanager
def run_under_way(*, simulated: bool) -> Iterator[None]:
    _under_way[mark := object()] = threading.get_ident(), simulated
    try:
        yield
    finally:
        del _under_way[mark]


def refuse_if_lost(tool: str, *, writes: bool) -> None:
    """For a call that belongs to no durable run. It would be sent unjournalled, or sent by a replay."""
    runs = list(_under_way.values())
    elsewhere = all(thread != threading.get_ident() for thread, _ in runs)
    if any(simulated or (writes and elsewhere) for _, simulated in runs):
        raise UsageError(
            f"{tool} was not sent: it was called from a thread that has lost its run. "
            "Use asyncio.to_thread, or LangChain's ContextThreadPoolExecutor."
        )
