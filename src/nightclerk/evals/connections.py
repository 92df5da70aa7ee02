"""Keeps rehearsed code from connecting where it must not. It sees Python's sockets, and not those of C libraries."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Any

from nightclerk.journal.model_calls import in_a_model_call
from nightclerk.journal.tasks import live_task


@dataclass
class Fence:
    """`turned_back` holds the step and address of each connection that was refused."""

    allows_loopback: bool = False
    turned_back: list[tuple[str, str]] = field(default_factory=list)


_fence: ContextVar[Fence | None] = ContextVar("nightclerk_fence", default=None)


@contextmanager
def within(fence: Fence | None) -> Iterator[None]:
    _watch_sockets()
    token = _fence.set(fence)
    try:
        yield
    finally:
        _fence.reset(token)


@cache
def _watch_sockets() -> None:
    sys.addaudithook(_check)


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "socket.connect" or (fence := _fence.get()) is None or in_a_model_call():
        return
    address, task = arguments[1], live_task()
    if not (fence.allows_loopback and _is_local(address)):
        shown = ":".join(map(str, address[:2])) if isinstance(address, tuple) else str(address)
        fence.turned_back.append((task.step if task else "", shown))
        raise ConnectionRefusedError(f"Nightclerk allows no connection to {shown} here")


def _is_local(address: Any) -> bool:
    try:
        return not isinstance(address, tuple) or address[0] == "localhost" or ip_address(address[0]).is_loopback
    except ValueError:
        return False
