"""Runs a tool's function in a child process, inside Linux namespaces. `isolated_child` is the other end."""

import asyncio
import json
import os
import re
import shutil
import signal
import socket
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from nightclerk._upstream.traffic import Exchange, current_watch, unwatched
from nightclerk.core import clock
from nightclerk.core.errors import ToolError, UsageError, shorten
from nightclerk.core.limits import LARGEST_REPLY_BYTES
from nightclerk.execution.tools.failures import UnsentError, UnsureError
from nightclerk.execution.tools.sends import current_send
from nightclerk.execution.tools.signature import Arguments, Signature

_NAMESPACES = ("--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc")


@dataclass(frozen=True)
class Isolation:
    """`network` is False for none, True for all, or the `host:port` addresses that it may reach by TCP.

    `env` names the variables that it gets. The memory and CPU are on top of what importing its module takes.
    """

    memory_mb: int = 512
    cpu_seconds: int = 10
    network: bool | Sequence[str] = False
    env: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.memory_mb < 1 or self.cpu_seconds < 1 or isinstance(self.env, str):
            raise UsageError("Isolation needs memory_mb and cpu_seconds of 1 or more, and env as a list of names.")
        if not all(re.fullmatch(r"[\w.-]+:\d{1,5}", each) for each in self.addresses):
            raise UsageError('Isolation takes its network as a list such as ["api.example.com:443"].')

    @property
    def addresses(self) -> list[str]:
        return [] if isinstance(self.network, bool) else list(self.network)


def isolated(name: str, function: Callable[..., Any], signature: Signature, isolation: Isolation) -> Callable[..., Any]:
    """The function that a call is sent through in the given one's place."""
    if function.__module__ == "__main__" or "<locals>" in function.__qualname__:
        raise UsageError(f"Tool {name} is isolated, so it must be defined at the top of a module that can be imported.")

    async def send(**arguments: Any) -> Any:
        key, deadline = current_send()
        deadline += time.time() - clock.timestamp()  # The child has only this machine's clock.
        job = {"module": function.__module__, "tool": name, "key": key, "deadline": deadline, "path": sys.path}
        job |= {**asdict(isolation), "arguments": signature.arguments.dump(arguments)}
        with unwatched():  # The child watches itself.
            reply = await _in_a_child(job, isolation)
        nothing, requests = reply.pop("did_nothing", False), reply.pop("requests")
        if watch := current_watch():
            watch.exchanges += [Exchange(**request, void=nothing) for request in requests]
        if "value" not in reply:
            down = name if reply.pop("outage", False) else ""
            error = (UnsentError if nothing else UnsureError)(**reply)
            error._down = down
            raise error
        return signature.result.adapter.validate_json(reply["value"])

    send.__wrapped_in_isolation__ = function  # type: ignore[attr-defined]
    return send


async def _in_a_child(job: Arguments, isolation: Isolation) -> dict[str, Any]:
    if (unshare := shutil.which("unshare")) is None:
        raise _cannot_confine("it takes Linux and util-linux's unshare")
    environment = {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        **{n: os.environ[n] for n in isolation.env if n in os.environ},
    }
    # The child takes our path before it imports anything, and reads no other setting of Python's.
    start = "import json, sys; job = json.load(sys.stdin); sys.path[:] = job['path']\n"
    start += "from nightclerk.execution.isolated_child import main; main(job)"
    async with AsyncExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        child = await asyncio.create_subprocess_exec(
            *(
                unshare,
                *_NAMESPACES,
                *([] if isolation.network is True else ["--net"]),
                sys.executable,
                "-I",
                "-c",
                start,
            ),
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=PIPE,
            env=environment,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        stack.push_async_callback(_kill, child)
        assert child.stdin and child.stderr
        child.stdin.write(json.dumps({**job, "channel": theirs.fileno(), "addresses": isolation.addresses}).encode())
        child.stdin.close()
        theirs.close()
        complaints = asyncio.create_task(_last_words(child.stderr))
        stack.callback(complaints.cancel)

        ready, listeners = await _hear_that_it_is_ready(ours, len(isolation.addresses))
        for address, listener in zip(isolation.addresses, listeners, strict=False):
            relays: set[asyncio.Task[Any]] = set()
            stack.callback((await asyncio.start_server(partial(_relay, address, relays), sock=listener)).close)
            stack.callback(lambda relays=relays: [each.cancel() for each in relays])  # type: ignore[misc]
        if not ready:
            raise _cannot_confine(await complaints or "its process ended")
        reply, loop = bytearray(), asyncio.get_running_loop()
        while not reply.endswith(b"\n") and (part := await loop.sock_recv(ours, 2**16)):
            reply += part
            if len(reply) > LARGEST_REPLY_BYTES:
                raise ToolError("output_invalid", f"Its result is over {LARGEST_REPLY_BYTES // 2**20} MB.")
        if not reply.endswith(b"\n"):
            limits = f"{isolation.cpu_seconds} s of CPU or {isolation.memory_mb} MB"
            raise ToolError(
                "unavailable", f"Its process died, perhaps at its limit of {limits}.", reply=await complaints
            )
        return dict(json.loads(reply))


async def _hear_that_it_is_ready(channel: socket.socket, expected: int) -> tuple[bool, list[socket.socket]]:
    """Its first byte brings a listening socket from inside its network, for each address that it may reach."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    channel.setblocking(False)
    loop.add_reader(channel, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(channel)
    mark, numbers, _, _ = socket.recv_fds(channel, 1, expected or 1)
    return bool(mark), [socket.socket(fileno=number) for number in numbers]


async def _relay(
    address: str, relays: set[asyncio.Task[Any]], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while part := await source.read(2**16):
                sink.write(part)
                await sink.drain()
            sink.write_eof()

    relays.update(filter(None, [asyncio.current_task()]))
    host, _, port = address.rpartition(":")
    ends = [writer]
    with suppress(OSError, asyncio.CancelledError):
        far_reader, far_writer = await asyncio.open_connection(host, int(port))
        ends.append(far_writer)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))
    for end in ends:
        end.close()


async def _last_words(stream: asyncio.StreamReader) -> str:
    tail = b""
    while part := await stream.read(2**16):
        tail = (tail + part)[-2000:]
    return tail.decode(errors="replace").strip().rpartition("\n")[2]


async def _kill(child: asyncio.subprocess.Process) -> None:
    """The end of a process namespace's first process is the end of all that it started."""
    if child.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    await child.wait()


def _cannot_confine(why: str) -> ToolError:
    return UnsentError(
        "permission_denied", f"It was not run, because it could not be started in isolation: {shorten(why, 300)}."
    )
