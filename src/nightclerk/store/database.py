"""A pool of connections that runs the named queries of `queries.sql`."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import psycopg
from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from nightclerk.errors import StorageError, UsageError
from nightclerk.store.cluster import Cluster
from nightclerk.store.migrate import migrate

_, *_parts = re.split(r"^-- name: (\w+)\n", (files(__package__) / "queries.sql").read_text(), flags=re.M)
_QUERIES = {name: text.encode() for name, text in zip(_parts[::2], _parts[1::2], strict=True)}

# The pool warns of each connection that it replaces. A caller that cannot get one is told anyway.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


def database_url(root: Path) -> str:
    return os.environ.get("NIGHTCLERK_DATABASE_URL") or Cluster().project_url(root)


def connection_options(url: str) -> dict[str, Any]:
    try:
        return {"connect_timeout": 5, **conninfo_to_dict(url)}
    except psycopg.ProgrammingError:
        # The library's message quotes the URL, password and all.
        raise UsageError(
            "NIGHTCLERK_DATABASE_URL is not a PostgreSQL URL such as postgresql://user@host/database."
        ) from None


class Session:
    """Named queries on one connection."""

    def __init__(self, connection: AsyncConnection[DictRow]) -> None:
        self._connection = connection

    async def all(self, query: str, /, **values: Any) -> list[DictRow]:
        # A plan that was made once for any filter cannot use the index that suits this one.
        prepare = False if query in ("runs", "open_reviews") else None
        cursor = await self._connection.execute(_QUERIES[query], values, binary=True, prepare=prepare)
        return await cursor.fetchall() if cursor.pgresult and cursor.pgresult.ntuples else []

    async def one(self, query: str, /, **values: Any) -> DictRow | None:
        return next(iter(await self.all(query, **values)), None)


class Database:
    def __init__(self, pool: AsyncConnectionPool[AsyncConnection[DictRow]], lease_seconds: float) -> None:
        self.pool = pool
        self.lease_seconds = lease_seconds

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str, lease_seconds: float) -> AsyncIterator["Database"]:
        """Connect, and bring the schema up to date."""
        options = connection_options(url)
        options.update(autocommit=True, row_factory=dict_row, client_encoding="UTF8")
        with storage_errors():
            async with await AsyncConnection.connect(**options) as connection:
                await migrate(connection)
        pool: AsyncConnectionPool[AsyncConnection[DictRow]] = AsyncConnectionPool(
            kwargs=options, min_size=1, max_size=8, timeout=max(lease_seconds, 10), open=False
        )
        async with pool:
            yield cls(pool, lease_seconds)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        with storage_errors():
            async with self.pool.connection() as connection:
                yield Session(connection)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        with storage_errors():
            async with self.pool.connection() as connection, connection.transaction():
                # A process frozen in here must not keep row locks from whoever takes its runs over.
                await connection.execute(
                    "SELECT set_config('idle_in_transaction_session_timeout', %s, true)",
                    [str(int(max(self.lease_seconds, 1) * 900))],
                )
                yield Session(connection)

    async def all(self, query: str, /, **values: Any) -> list[DictRow]:
        """Run one statement that is safe to repeat, again if its connection turns out to be dead."""
        try:
            async with self.session() as session:
                return await session.all(query, **values)
        except StorageError as error:
            if not is_transient(error):
                raise
        await self.pool.check()
        await asyncio.sleep(0.05)
        async with self.session() as session:
            return await session.all(query, **values)

    async def one(self, query: str, /, **values: Any) -> DictRow | None:
        return next(iter(await self.all(query, **values)), None)


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        detail = (str(error).splitlines() or [type(error).__name__])[0].rstrip(".")
        raise StorageError(f"Cannot use the database: {detail}. Check NIGHTCLERK_DATABASE_URL.") from error


def is_transient(error: StorageError) -> bool:
    """Whether the same statement may work a moment later: a lost connection, a restart, a deadlock."""
    return isinstance(error.__cause__, psycopg.OperationalError | psycopg.errors.IdleInTransactionSessionTimeout)
