"""The back office's own store: JSON records in SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import TypeVar

from pydantic import BaseModel

from backoffice.shop_files import read_shop

R = TypeVar("R", bound=BaseModel)

DEFAULT_STORE = Path(__file__).parents[1] / ".nightclerk" / "backoffice.db"

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS records (kind, id, owner, body, PRIMARY KEY (kind, id));
CREATE INDEX IF NOT EXISTS records_by_owner ON records (kind, owner);
"""


class Records:
    """One transaction. A record may have an owner, such as its order, to be listed by."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, kind: type[R], id: str) -> R | None:
        return next(iter(self._select(kind, "id = ?", id)), None)

    def owned(self, kind: type[R], owner: str) -> list[R]:
        return self._select(kind, "owner = ?", owner)

    def all(self, kind: type[R]) -> list[R]:
        return self._select(kind, "true")

    def put(self, id: str, record: BaseModel, owner: str | None = None) -> None:
        self._connection.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT (kind, id) DO UPDATE SET body = excluded.body",
            (type(record).__name__, id, owner, record.model_dump_json()),
        )

    def next_number(self) -> int:
        return int(self._connection.execute("SELECT coalesce(max(rowid), 0) + 1 FROM records").fetchone()[0])

    def _select(self, kind: type[R], condition: str, *values: str) -> list[R]:
        query = f"SELECT body FROM records WHERE kind = ? AND {condition} ORDER BY rowid"
        return [kind.model_validate_json(row[0]) for row in self._connection.execute(query, (kind.__name__, *values))]


class Store:
    def __init__(self, file: Path, shops: list[Path]) -> None:
        self._file = file
        self._shops = shops
        self._connection: sqlite3.Connection | None = None
        self._lock = Lock()

    def fill_if_new(self) -> bool:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=30)) as connection, connection:
            connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE")
            records = Records(connection)
            if records.next_number() > 1:
                return False
            for id, record, owner in read_shop(self._shops):
                records.put(id, record, owner)
            return True

    @contextmanager
    def transaction(self) -> Iterator[Records]:
        with self._lock:
            if self._connection is None:
                self.fill_if_new()
                self._connection = sqlite3.connect(self._file, timeout=30, check_same_thread=False)
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield Records(self._connection)
