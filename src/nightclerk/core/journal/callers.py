"""Who is asking. The server says so for each request; anywhere else it is the system user."""

import getpass
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from nightclerk.core import tracing
from nightclerk.core.journal.entries import Caller

_stated: ContextVar[tuple[Caller, str] | None] = ContextVar("nightclerk_caller", default=None)


@contextmanager
def acting_as(caller: Caller, traceparent: str) -> Iterator[None]:
    token = _stated.set((caller, traceparent))
    try:
        yield
    finally:
        _stated.reset(token)


def current_traceparent() -> str:
    stated = _stated.get()
    return tracing.traceparent() or (stated[1] if stated else tracing.made_up_traceparent())


def current_caller(traceparent: str | None = None) -> Caller:
    if stated := _stated.get():
        return stated[0]
    trace_id = tracing.trace_id(traceparent or current_traceparent())
    return Caller(system_user=system_user(), address=socket.gethostname(), trace_id=trace_id)


@cache
def system_user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None
