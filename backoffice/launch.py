"""Starts the back office as a process of its own, for tests and the demo."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx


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
