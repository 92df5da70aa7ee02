"""The practice company's mail server. It delivers nothing, and keeps each mail as a file."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any
from uuid import uuid4


class _Mailbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def handle_DATA(self, server: Any, session: Any, mail: Any) -> str:
        await asyncio.to_thread(self._keep, mail.content)
        return "250 OK"

    def _keep(self, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"mail-{uuid4().hex[:8]}.eml").write_bytes(content)


@contextmanager
def mail_server(folder: Path) -> Iterator[str]:
    """Serve on a free loopback port, in a thread. Yields its address."""
    from aiosmtpd.smtp import SMTP

    loop, listener = asyncio.new_event_loop(), socket.create_server(("127.0.0.1", 0))
    starting = loop.create_server(lambda: SMTP(_Mailbox(folder), hostname="practice", loop=loop), sock=listener)
    (thread := Thread(target=loop.run_forever, daemon=True)).start()
    server = asyncio.run_coroutine_threadsafe(starting, loop).result()
    try:
        yield f"smtp://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
