"""The search index: vectors in Chroma, keywords beside them. It only ever follows PostgreSQL."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from nightclerk.core.errors import ToolError, UsageError, needing
from nightclerk.core.redaction import describe
from nightclerk.knowledge.keywords import Keywords

Vector = NDArray[np.float32]


def unit(values: Sequence[float]) -> Vector:
    vector = np.asarray(values, np.float32)
    return vector / np.float32(np.linalg.norm(vector) or 1)


class Shelf:
    """Two processes on one Chroma folder miss each other's writes, so each takes a folder that no other has open."""

    def __init__(self, home: Path, url: str | None) -> None:
        self.url, self._home, self._stack, self._opening = url, home, ExitStack(), Lock()
        self._opened: tuple[Path, Any] | None = None

    def open(self, family: str) -> tuple[Path, Any]:
        """The folder and Chroma's client. What the folder holds of another `family` of indexes is deleted."""
        with needing("knowledge"):
            import chromadb
            from chromadb.config import Settings

        with self._opening, ExitStack() as stack:
            if self._opened is None:
                folder, quiet, url = _free_folder(self._home, stack), Settings(anonymized_telemetry=False), self.url
                client: Any = (
                    chromadb.HttpClient(url, settings=quiet)
                    if url
                    else chromadb.PersistentClient(folder / "chroma", quiet)
                )
                stack.callback(client.close)
                for other in () if url else client.list_collections():
                    if not other.name.startswith(family):
                        client.delete_collection(other.name)
                for file in folder.glob("*.db*"):
                    if not file.name.startswith(family):
                        file.unlink()
                self._opened, self._stack = (folder, client), stack.pop_all()
            return self._opened

    def close(self) -> None:
        self._opened = None
        self._stack.close()


class Index:
    """One tenant's. `family` stands for the database and the embedding model: with another, it starts from nothing."""

    def __init__(self, shelf: Shelf, family: str, tenant: str) -> None:
        self._name, self._url = f"{family}_{sha256(tenant.encode()).hexdigest()[:16]}", shelf.url
        with ExitStack() as stack, _as_tool_errors(self._url):
            folder, self._client = shelf.open(family)
            self._keywords = Keywords(str(folder / f"{self._name}.db"), f"{self._name} {self._url}")
            stack.callback(self._keywords.close)
            self._vectors = self._collection()
            if self._vectors.count() < self._keywords.size:  # Chroma has lost some.
                self._keywords.clear()
            self.close = stack.pop_all().close

    @property
    def revision(self) -> int:
        return self._keywords.revision

    @property
    def size(self) -> int:
        return self._keywords.size

    def apply(self, added: list[tuple[str, str, Vector]], removed: list[str], revision: int) -> None:
        """The revision is noted last, so a crash before that repeats what is safe to repeat."""
        with _as_tool_errors(self._url):
            if added:
                self._vectors.upsert([each[0] for each in added], np.stack([each[2] for each in added]))
            if removed:
                self._vectors.delete(removed)
            self._keywords.apply((each[:2] for each in added), removed, revision)

    def candidates(self, query: str, vector: Vector, most: int, among: list[str] | None) -> dict[str, float]:
        """The nearest by meaning and the best by words, each with its score by words."""
        with _as_tool_errors(self._url):
            [near] = self._vectors.query([vector], ids=among, n_results=most, include=[])["ids"]
            return dict.fromkeys(near, 0.0) | self._keywords.search(query, most, among)

    def clear(self) -> None:
        with _as_tool_errors(self._url):
            self._keywords.clear()
            self._client.delete_collection(self._name)
            self._vectors = self._collection()

    def _collection(self) -> Any:
        options = {"hnsw": {"space": "cosine"}}
        return self._client.get_or_create_collection(self._name, configuration=options, embedding_function=None)


def _free_folder(home: Path, stack: ExitStack) -> Path:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in count():
        with suppress(Timeout):
            stack.enter_context(FileLock(home / f"{number}.lock", timeout=0, thread_local=False))
            break
    (folder := home / str(number)).mkdir(exist_ok=True)
    return folder


@contextmanager
def _as_tool_errors(url: str | None) -> Iterator[None]:
    try:
        yield
    except UsageError as error:  # No retry would install it.
        raise ToolError("not_found", str(error)) from None
    except Exception as error:  # Chroma raises ValueError, its own errors, and those of its HTTP client.
        advice = (
            "Check the Chroma server"
            if url and not isinstance(error, sqlite3.Error)
            else "Delete .nightclerk/index to rebuild it"
        )
        raise ToolError("unavailable", f"The knowledge index failed: {describe(error)} {advice}.") from error
