"""A pool of connections that runs the named queries of the `.sql` files."""

import asyncio
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from contextvars import Context
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import psycopg
from psycopg import sql
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from nightclerk.core import clock, tracing
from nightclerk.core.errors import StorageError, UsageError
from nightclerk.core.scope import visible_tenant
from nightclerk.storage.cipher import VARIABLE, Cipher
from nightclerk.storage.cluster import Cluster
from nightclerk.storage.connections import AsyncConnection, Watchdog, connection_options
from nightclerk.storage.migrate import migrate

T = TypeVar("T")


def _named_queries(*names: str) -> dict[str, bytes]:
    text = "".join((files(__package__) / name).read_text() for name in names)
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.M)
    return {name: query.encode() for name, query in zip(parts[::2], parts[1::2], strict=True)}


_QUERIES = _named_queries(
    "conversations.sql", "dispatch.sql", "queries.sql", "knowledge.sql", "people.sql", "server.sql", "watch.sql"
)
# A query says `%(sealed x)s` to store x encrypted. These columns are decrypted as they are read.
_TO_SEAL = {name: re.findall(r"%\(sealed (\w+)\)s", query.decode()) for name, query in _QUERIES.items()}
_SEALED = {"payload", "summary", "key", "inbox", "item", "report", "body", "detail"}
_SEALED |= {"tags", "source", "text", "heading", "reason", "title", "remedy"}
_WITH_OPTIONAL_FILTERS = {"runs", "selected_runs", "open_reviews", "inbox", "search_runs", "search_terms"}

_STYLE: dict[str, Any] = {"autocommit": True, "row_factory": dict_row}

# The pool warns of each connection that it replaces. A caller that cannot get one is told anyway.
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)


def database_url(root: Path) -> str:
    return os.environ.get("NIGHTCLERK_DATABASE_URL") or Cluster().project_url(root)


def sql_span(query: str) -> AbstractContextManager[object]:
    return tracing.inner_span(f"sql {query}", **{"db.system.name": "postgresql", "db.query.summary": query})


class Session:
    """Named queries on one connection. Each is given the caller's `tenant`, which is NULL for all of them."""

    def __init__(self, connection: AsyncConnection, queries: dict[str, bytes], cipher: Cipher) -> None:
        self.cipher = cipher
        self._connection = connection
        self._queries = queries

    async def all(self, query: str, /, **values: Any) -> list[DictRow]:
        # A plan that was made once for any filter cannot use the index that suits this one.
        prepare = False if query in _WITH_OPTIONAL_FILTERS else None
        values.setdefault("tenant", visible_tenant())
        for name in _TO_SEAL[query]:
            values[f"sealed {name}"] = self.cipher.seal(values[name])
        with sql_span(query):
            cursor = await self._connection.execute(self._queries[query], values, binary=True, prepare=prepare)
        rows = await cursor.fetchall() if cursor.pgresult and cursor.pgresult.ntuples else []
        for name in _SEALED.intersection(rows[0]) if rows else ():
            for row in rows:
                if isinstance(value := row[name], str | list):
                    row[name] = self.cipher.open(value) if isinstance(value, str) else [*map(self.cipher.open, value)]
        return rows

    async def one(self, query: str, /, **values: Any) -> DictRow | None:
        return next(iter(await self.all(query, **values)), None)


def dbos_schema(schema: str) -> str:
    return "nightclerk_dbos" if schema == "public" else f"{schema}_dbos"


class Database:
    """`options` open another connection like the pool's. `pooled` says that a pooler such as PgBouncer is between."""

    def __init__(
        self,
        options: dict[str, Any],
        schema: str,
        dbos_schema: str,
        lease_seconds: float,
        cipher: Cipher,
    ) -> None:
        self.cipher = cipher
        self.options = options
        self.pooled = "prepare_threshold" in options
        self.schema, self.dbos_schema = schema, dbos_schema
        self.lease_seconds = lease_seconds
        self.watchdog = Watchdog(options, max(lease_seconds / 3, 1), pooled=self.pooled)
        self.pool: AsyncConnectionPool[Any] = AsyncConnectionPool(
            connection_class=AsyncConnection,
            kwargs=options | _STYLE,
            configure=self.watchdog.watch,
            min_size=1,
            max_size=8,
            timeout=max(lease_seconds, 10),
            open=False,
        )
        dbos = sql.Identifier(dbos_schema).as_bytes()
        self._queries = {name: query.replace(b"{dbos}", dbos) for name, query in _QUERIES.items()}

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str, lease_seconds: float) -> AsyncIterator["Database"]:
        """Connect, and bring the schema up to date."""
        options, cipher = connection_options(url), Cipher.from_environment()
        options.setdefault("client_encoding", "UTF8")
        with storage_errors():
            async with await AsyncConnection.connect(**options, **_STYLE) as connection:
                reading = clock.Reading()
                cursor = await connection.execute("SELECT current_schema() AS schema, pg_backend_pid() AS pid, now()")
                [server] = await cursor.fetchall()
                reading.answered(server["now"])
                # A pooler makes up the process id that it announces, and may not keep prepared statements.
                if server["pid"] != connection.info.backend_pid:
                    options["prepare_threshold"] = connection.prepare_threshold = None
                await migrate(connection)
                session = Session(connection, _QUERIES, cipher)
                await _agree_on_keys(session)
                [place] = await session.all("settle_in", beside=dbos_schema(server["schema"]))
        database = cls(options, server["schema"], place["dbos_schema"], lease_seconds, cipher)
        watching = asyncio.create_task(database.watchdog.run(), context=Context())
        try:
            async with database.pool:
                yield database
        finally:
            watching.cancel()

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        with storage_errors():
            async with self.pool.connection() as connection:
                yield Session(connection, self._queries, self.cipher)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        with storage_errors():
            async with self.pool.connection() as connection, connection.transaction():
                # A process frozen in here must not keep row locks from whoever takes its runs over.
                await connection.execute(
                    "SELECT set_config('idle_in_transaction_session_timeout', %s, true)",
                    [str(int(max(self.lease_seconds, 1) * 900))],
                )
                yield Session(connection, self._queries, self.cipher)

    async def all(self, query: str, /, **values: Any) -> list[DictRow]:
        """Run one statement that is safe to repeat."""

        async def once() -> list[DictRow]:
            async with self.session() as session:
                return await session.all(query, **values)

        return await self.patiently(once)

    async def patiently(self, work: Callable[[], Awaitable[T]]) -> T:
        """Ride out a dropped connection or a restart, for about as long as a lease lasts."""
        give_up = time.monotonic() + max(self.lease_seconds, 5)
        while True:
            try:
                return await work()
            except StorageError as error:
                if not is_transient(error) or self.pool.closed or time.monotonic() > give_up:
                    raise
            await asyncio.sleep(0.05)

    async def one(self, query: str, /, **values: Any) -> DictRow | None:
        return next(iter(await self.all(query, **values)), None)


async def _agree_on_keys(session: Session) -> None:
    """Before anything is written: this process can read what is stored, and the workers what it will store."""
    cipher, used = session.cipher, [row["id"] for row in await session.all("encryption_keys")]
    for key in set(used).difference(cipher.ids):
        raise UsageError(cipher.lacks(key))
    if cipher.current and cipher.current not in used:
        for worker in await session.all("live_workers"):
            if cipher.current not in worker["keys"]:
                remedy = f"Restart it with this key last in its {VARIABLE}" if worker["keys"] else "Stop it"
                raise UsageError(f"Worker {worker['id']} could not read what this key encrypts. {remedy} first.")
        await session.all("add_encryption_key", id=cipher.current)


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        detail = (str(error).splitlines() or [type(error).__name__])[0].rstrip(".")
        is_full = isinstance(error, psycopg.errors.DiskFull)
        advice = "Its disk is full: make room there." if is_full else "Check NIGHTCLERK_DATABASE_URL."
        raise StorageError(f"Cannot use the database: {detail}. {advice}") from error


def is_transient(error: StorageError) -> bool:
    """Whether the same statement may work a moment later: a lost connection, a restart, a deadlock."""
    return isinstance(error.__cause__, psycopg.OperationalError | psycopg.errors.IdleInTransactionSessionTimeout)
