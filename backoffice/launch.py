"""Starts the back office on a free loopback port: as a process of its own, or in a thread."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import httpx
from fastapi import FastAPI


@contextmanager
def launched(folder: Path, shops: tuple[Path, ...] = ()) -> Iterator[httpx.Client]:
    """Serve on a free loopback port, with the store in `folder`. Yields a client for it."""
    command = [sys.executable, "-m", "backoffice", "--port", "0", "--store", str(folder / "backoffice.db")]
    command += [f"--shop={shop.resolve()}" for shop in shops]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            if not (announcement := server.stdout.readline()):
                raise RuntimeError("The back office did not start.")
            with httpx.Client(base_url=announcement.split()[-1], timeout=30, trust_env=False) as client:
                yield client
        finally:
            server.kill()


@contextmanager
def in_a_thread(app: FastAPI) -> Iterator[str]:
    """Yields its address."""
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=server.run, args=([listener.dup()],), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
