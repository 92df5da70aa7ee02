"""Reads the files that describe a service. A reference in one can lead only to its own host, or to files near it."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from ssl import SSLContext
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

from nightclerk.connectors.http import Service
from nightclerk.core.errors import ToolError, UsageError
from nightclerk.core.limits import check_size
from nightclerk.execution.tools.registry import project_path

T = TypeVar("T")

LARGEST_DESCRIPTION_BYTES = 50 * 2**20
_FETCH_SECONDS = 30


def while_importing(work: Coroutine[Any, Any, T], what: str) -> T:
    """Connectors are called as a module is imported, perhaps by a thread whose event loop is running."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(asyncio.run, asyncio.wait_for(work, _FETCH_SECONDS)).result()
        except (ToolError, TimeoutError) as error:
            raise UsageError(f"Cannot read {what}. {str(error) or 'It gave no answer.'}") from None


class Descriptions:
    """`root` is the first file's address. Others may be in its folder, or anywhere under the one above that."""

    def __init__(self, source: str | Path, tls: SSLContext | None = None) -> None:
        self.is_remote = str(source).startswith(("http://", "https://"))
        self.root = str(source) if self.is_remote else project_path(source).resolve().as_uri()
        self._tls = tls

    def name(self, address: str) -> str:
        return url2pathname(urlsplit(address).path) if address.startswith("file:") else address.partition("?")[0]

    def read(self, address: str) -> bytes:
        there, here = urlsplit(address), urlsplit(self.root)
        if there[:2] != here[:2]:
            raise UsageError(
                f"{self.name(address)} is on another host, so it is not fetched. Save a copy beside the description."
            )
        if self.is_remote:
            return while_importing(Service(address, tls=self._tls).send("GET"), self.name(address)).content
        file = Path(self.name(address)).resolve()
        if not file.is_relative_to(Path(self.name(self.root)).parent.parent):
            raise UsageError(f"{file} is outside the description's folders, so it is not read.")
        try:
            check_size(file, LARGEST_DESCRIPTION_BYTES)
            return file.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
