"""Reports what leaves other than by HTTP or SQL: bytes on a socket, a gRPC call, a mail, a subprocess."""

import os
import socket
from contextlib import suppress
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from nightclerk._upstream.patching import Original, wraps
from nightclerk._upstream.traffic import INSIDE_CLIENT, Exchange, Watch, current_watch, watcher

# The standard library runs these to describe the machine, as SDKs ask it to for their User-Agent.
_ONLY_LOOK = {"uname", "ldconfig", "file", "sysctl", "sw_vers", "lsb_release"}
# A watched client also writes to its socket between requests, as when it closes TLS.
_of_watched_clients: WeakSet[socket.socket] = WeakSet()
# All that an attempt writes to one socket, with nothing else in between, is one message.
_last_message: WeakKeyDictionary[socket.socket, Exchange] = WeakKeyDictionary()


def seeing_watch() -> Watch | None:
    watch = current_watch()
    return watch if watch and watch.sees_other_writes and not watch.over else None


def _is_tcp(sock: socket.socket) -> bool:
    return sock.family in (socket.AF_INET, socket.AF_INET6) and sock.type == socket.SOCK_STREAM


@wraps(*(f"socket:socket.{name}" for name in ("send", "sendall", "sendmsg")), "ssl:SSLSocket.send")
def _send(original: Original, sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
    if (current := watcher.get()) is INSIDE_CLIENT:
        _of_watched_clients.add(sock)
    elif current and (watch := seeing_watch()) and sock not in _of_watched_clients and _is_tcp(sock):
        exchange = _last_message.get(sock)
        if exchange is None or exchange not in watch.exchanges[-1:]:
            exchange = _last_message[sock] = watch.begin(Exchange("TCP", _peer(sock), kind="message"))
        # An event loop writes for many tasks, in the context of whichever opened the connection.
        watch.leave(exchange, fenced=sock.gettimeout() != 0)
    return original(sock, *args, **kwargs)


def _peer(sock: socket.socket) -> str:
    with suppress(OSError):
        return ":".join(map(str, sock.getpeername()[:2]))
    return ""


@wraps("socket:create_connection")
def _connect(original: Original, address: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return original(address, *args, **kwargs)
    except OSError as error:
        if watch := seeing_watch():
            watch.begin(Exchange("TCP", ":".join(map(str, address[:2])), kind="message", error=error))
        raise


@wraps(
    *(f"grpc._channel:_UnaryUnaryMultiCallable.{name}" for name in ("__call__", "with_call", "future")),
    "grpc.aio._channel:UnaryUnaryMultiCallable.__call__",
)
def _call_grpc(original: Original, method: Any, *args: Any, **kwargs: Any) -> Any:
    if watch := seeing_watch():
        host, path = (getattr(method, name, b"").decode() for name in ("_target", "_method"))
        watch.leave(watch.begin(Exchange("gRPC", host, path, kind="message")))
    return original(method, *args, **kwargs)


@wraps("smtplib:SMTP.data")
def _hand_over_mail(original: Original, server: Any, *args: Any, **kwargs: Any) -> Any:
    code, said = original(server, *args, **kwargs)
    if code == 250 and (watch := seeing_watch()):
        watch.begin(Exchange("MAIL", _peer(server.sock), kind="change", left=True))
    return code, said


@wraps("subprocess:Popen.__init__")
def _start_program(original: Original, process: Any, args: Any, *others: Any, **options: Any) -> None:
    if (watch := seeing_watch()) is None:
        return original(process, args, *others, **options)  # type: ignore[no-any-return]
    args = args if isinstance(args, str | bytes | os.PathLike) else list(args)
    # Only the program's name: its arguments may hold a secret.
    program = "sh" if options.get("shell") else PurePath(os.fsdecode(args[0] if isinstance(args, list) else args)).name
    exchange = Exchange("RUN", program, kind="change")
    if program not in _ONLY_LOOK:
        watch.leave(watch.begin(exchange))
    try:
        original(process, args, *others, **options)
    except OSError as error:
        exchange.left, exchange.error = False, error
        raise
    watch.programs.append(process)
    return None


@wraps("os:system")
def _run_shell(original: Original, command: Any) -> Any:
    if watch := seeing_watch():
        watch.leave(watch.begin(Exchange("RUN", "sh", kind="change")))
    return original(command)
