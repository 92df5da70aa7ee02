"""Keeps simulated code from connecting where it must not."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Any

from nightclerk._upstream.threads import carry_into_threads
from nightclerk._upstream.traffic import USES_CONNECTION
from nightclerk.execution.run.model_calls import in_a_model_call
from nightclerk.execution.run.tasks import live_task


@dataclass
class Fence:
    """`turned_back` holds the step and address of each connection that was refused."""

    allows_loopback: bool = False
    turned_back: list[tuple[str, str]] = field(default_factory=list)


_fence: ContextVar[Fence | None] = ContextVar("nightclerk_fence", default=None)
_step: ContextVar[str] = ContextVar("nightclerk_fenced_step", default="")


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
    carry_into_threads(_carrying_the_fence, is_set=_fence.get)


def _carrying_the_fence(function: Callable[..., Any]) -> Callable[..., Any]:
    """Threads do not inherit context variables."""
    fence, step = None if in_a_model_call() else _fence.get(), _current_step()

    def fenced(*args: Any, **kwargs: Any) -> Any:
        _step.set(step)
        with within(fence):
            return function(*args, **kwargs)

    return fenced


def _current_step() -> str:
    return task.step if (task := live_task()) else _step.get()


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", USES_CONNECTION) or (fence := _fence.get()) is None or in_a_model_call():
        return
    address = arguments[1] if event == "socket.connect" else _address_of(arguments[0]())
    if not (fence.allows_loopback and _is_local(address)):
        shown = ":".join(map(str, address[:2])) if isinstance(address, tuple) else str(address)
        fence.turned_back.append((_current_step(), shown))
        raise ConnectionRefusedError(f"Nightclerk allows no connection to {shown} here")


def _address_of(host: str) -> object:
    if host.startswith("/"):
        return host
    name, colon, port = host.rpartition(":")
    return (name.strip("[]"), port) if colon and not name.endswith(":") else (host.strip("[]"),)


def _is_local(address: Any) -> bool:
    try:
        return not isinstance(address, tuple) or address[0] == "localhost" or ip_address(address[0]).is_loopback
    except ValueError:
        return False
