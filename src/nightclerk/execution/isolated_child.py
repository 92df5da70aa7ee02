"""The inside of an isolated call. It is the first process of new user, process, mount and network namespaces."""

import asyncio
import fcntl
import importlib
import inspect
import ipaddress
import json
import os
import resource
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from nightclerk._upstream.traffic import Watch, watching
from nightclerk.core.errors import ToolError
from nightclerk.core.redaction import redact
from nightclerk.execution.pipeline.call import kept_reply
from nightclerk.execution.pipeline.evidence import did_nothing
from nightclerk.execution.run.lost_context import run_under_way
from nightclerk.execution.run.requests import kept
from nightclerk.execution.tools.failures import UnsentError, classify, is_outage
from nightclerk.execution.tools.registry import tools_of
from nightclerk.execution.tools.sends import sending

_SET_FLAGS, _SET_ADDRESS, _UP = 0x8914, 0x8916, 0x1


def main(job: dict[str, Any]) -> None:
    channel = socket.socket(fileno=job["channel"])
    if os.fork():
        # It outlasts a parent that was killed or frozen no longer than the call's deadline.
        while time.time() < job["deadline"] and not os.waitpid(-1, os.WNOHANG)[0]:
            time.sleep(0.01)
        os._exit(0)
    listeners = [] if job["network"] is True else _listen_as(job["addresses"])
    tool = tools_of([importlib.import_module(job["module"])])[job["tool"]]
    arguments = tool.signature.arguments.load(*job["arguments"])
    function = tool.signature.apply(vars(tool.own.function)["__wrapped_in_isolation__"], arguments)
    _limit(job["memory_mb"], job["cpu_seconds"])
    socket.send_fds(channel, [b"!"], [each.fileno() for each in listeners])
    watch = Watch(lambda: "its attempt's deadline has passed." if time.time() >= job["deadline"] else None)
    try:
        if time.time() >= job["deadline"]:
            raise UnsentError("unavailable", "Its deadline passed before it could start.")
        # Another tool that it calls would have no journal here, and so is refused.
        with run_under_way(simulated=True), sending(job["key"], job["deadline"]), watching(watch):
            value = function()
            value = asyncio.run(value) if inspect.iscoroutine(value) else value
        reply: dict[str, Any] = {"value": _as_json(tool.signature.result.adapter, value)}
    except Exception as error:
        short = ToolError("unavailable", f"It needed more than its {job['memory_mb']} MB.")
        failure = short if isinstance(error, MemoryError) else classify(error, watch.last)
        told = {"kind": failure.kind, "message": redact(failure.message), "reply": kept_reply(failure)}
        reply = {**told, "status": failure.status, "retry_after": failure.retry_after}
        reply["outage"] = not isinstance(error, MemoryError) and is_outage(failure, error, watch.last)
        reply["did_nothing"] = did_nothing(watch, error)
    reply["requests"] = [request.model_dump() for request in kept(watch.exchanges)]
    channel.sendall(json.dumps(reply).encode() + b"\n")
    os._exit(0)


def _as_json(shape: TypeAdapter[Any], value: Any) -> str:
    """Only JSON goes back, since reading any richer form would run what the child names."""
    with suppress(ValueError):
        text = shape.dump_json(checked := shape.validate_python(value), warnings=False)
        if shape.validate_json(text) == checked:
            return text.decode()
    raise ToolError(
        "output_invalid",
        "Its result would change on its way out as JSON. Give each part a type, as in a pydantic model.",
    )


def _limit(memory_mb: int, cpu_seconds: int) -> None:
    pages = int(Path("/proc/self/statm").read_text().split()[5])
    memory, seconds = pages * resource.getpagesize() + memory_mb * 2**20, round(time.process_time()) + cpu_seconds
    for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_CORE, 0)):
        resource.setrlimit(kind, (most, most))


def _listen_as(addresses: list[str]) -> list[socket.socket]:
    """Stand in for each address on this namespace's loopback, which is all the network that there is."""
    hosts, listeners = {"localhost": "127.0.0.1"}, []
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        for number, address in enumerate(addresses, 1):
            host, _, port = address.rpartition(":")
            if not host.replace(".", "").isdecimal():
                host = hosts.setdefault(host, f"127.0.1.{number}")
            elif not ipaddress.ip_address(host).is_loopback:
                alias = struct.pack("16sH2x4s16x", f"lo:{number}".encode(), socket.AF_INET, socket.inet_aton(host))
                fcntl.ioctl(control, _SET_ADDRESS, alias)
            listeners.append(socket.create_server((host, int(port))))
    if len(hosts) > 1:
        with tempfile.NamedTemporaryFile("w") as names:
            print(*(f"{address} {name}" for name, address in hosts.items()), sep="\n", file=names, flush=True)
            subprocess.run(["mount", "--bind", names.name, "/etc/hosts"], check=True)
    return listeners
