"""Reports SQL statements that change something, from psycopg, sqlite3 and any driver under SQLAlchemy."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from wrapt import register_post_import_hook

from nightclerk._upstream.other_writes import seeing_watch
from nightclerk._upstream.patching import Original, wraps
from nightclerk._upstream.traffic import USES_CONNECTION, Exchange, Watch

_FIRST_WORD = re.compile(r"(?:\s|\(|--[^\n]*+|/\*.*?\*/)*+([a-z]+)", re.IGNORECASE | re.DOTALL)
_ROW_CHANGES = re.compile(r"(?<!for )(?<!key )\b(insert|update|delete|merge)\b", re.IGNORECASE)
_QUOTED = re.compile(r"'[^']*'|--[^\n]*|%\(\w+\)s")
_CALL = re.compile(r"\b([a-z_]\w*+)[\"`]?\s*+\(", re.IGNORECASE)
# Keywords that a bracket may follow, and functions that change nothing.
_ONLY_READ = frozenset(
    """select from where and or not in on as by join using exists any all some values over filter case when then else
    between like having union except intersect distinct limit offset lateral materialized array row group with cast
    count sum min max avg abs round floor ceil coalesce nullif ifnull greatest least lower upper trim length concat
    substr substring replace now date datetime strftime date_trunc extract to_char numeric decimal varchar char
    array_agg string_agg json_agg jsonb_agg json_extract row_number rank unnest version current_schema
    current_setting set_config""".split()  # noqa: SIM905
)
_QUERIES = {"SELECT", "WITH", "VALUES", "TABLE", "EXPLAIN", "DECLARE"}
_HARMLESS = {"SHOW", "SET", "RESET", "PRAGMA", "FETCH", "CLOSE", "LISTEN", "DESCRIBE", "USE", "LOCK"}
_TRANSACTIONS = {"BEGIN", "START", "SAVEPOINT", "RELEASE", "ROLLBACK", "COMMIT", "END"}


def _change(watch: Watch, statement: str, database: str, *, fenced: bool = True) -> Exchange | None:
    """Only its verb is kept."""
    verb = found[1].upper() if (found := _FIRST_WORD.match(statement)) else ""
    if not verb or (verb in _QUERIES | _HARMLESS | _TRANSACTIONS and not _may_hide_a_change(verb, statement)):
        return None
    exchange = watch.begin(Exchange(f"SQL {verb}", database, kind="change"))
    watch.leave(exchange, fenced=fenced)
    return exchange


def _may_hide_a_change(verb: str, statement: str) -> bool:
    """Any function but the well-known ones may write, as in `SELECT pay(…)`."""
    if verb in _QUERIES and not _ONLY_READ.issuperset(map(str.lower, _CALL.findall(_QUOTED.sub("''", statement)))):
        return True
    return (verb in ("WITH", "EXPLAIN") or ";" in statement.rstrip("; \n")) and bool(_ROW_CHANGES.search(statement))


def _end_transaction(connection: object, *, rolled_back: bool) -> None:
    if watch := seeing_watch():
        for exchange in watch.uncommitted.pop(connection, ()):
            exchange.void |= rolled_back


# psycopg


def _in_transaction(connection: Any) -> bool:
    return connection.info.transaction_status.name in ("INTRANS", "INERROR")


@contextmanager
def _executing(watch: Watch, cursor: Any, query: Any) -> Iterator[None]:
    connection, text = cursor.connection, query.as_string(cursor) if hasattr(query, "as_string") else query
    text = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
    exchange = None if connection.closed else _change(watch, text, connection.info.host)
    about_rows = (
        exchange is not None and bool(_ROW_CHANGES.match(exchange.method[4:])) and ";" not in text.rstrip("; \n")
    )
    try:
        yield
        if exchange:
            exchange.void = about_rows and cursor.rowcount == 0
    except Exception as error:
        if exchange:  # An SQLSTATE of class 23 is a constraint that refused the whole statement.
            exchange.error = error
            exchange.void = about_rows and str(getattr(error, "sqlstate", "")).startswith("23")
        raise
    finally:
        if not _in_transaction(connection):
            _end_transaction(id(connection), rolled_back=False)
        elif exchange:
            watch.uncommitted.setdefault(id(connection), []).append(exchange)


@wraps("psycopg:Cursor.execute", "psycopg:Cursor.executemany")
def _execute(original: Original, cursor: Any, query: Any, *args: Any, **kwargs: Any) -> Any:
    sys.audit(USES_CONNECTION, lambda: cursor.connection.info.host)
    if (watch := seeing_watch()) is None:
        return original(cursor, query, *args, **kwargs)
    with _executing(watch, cursor, query):
        return original(cursor, query, *args, **kwargs)


@wraps("psycopg:AsyncCursor.execute", "psycopg:AsyncCursor.executemany")
async def _aexecute(original: Original, cursor: Any, query: Any, *args: Any, **kwargs: Any) -> Any:
    sys.audit(USES_CONNECTION, lambda: cursor.connection.info.host)
    if (watch := seeing_watch()) is None:
        return await original(cursor, query, *args, **kwargs)
    with _executing(watch, cursor, query):
        return await original(cursor, query, *args, **kwargs)


@wraps("psycopg:Cursor.copy", "psycopg:AsyncCursor.copy")
def _copy(original: Original, cursor: Any, *args: Any, **kwargs: Any) -> Any:
    if watch := seeing_watch():
        _change(watch, "COPY", cursor.connection.info.host)
    return original(cursor, *args, **kwargs)


@wraps("psycopg:BaseConnection._commit_gen")
def _commit(original: Original, connection: Any) -> Any:
    _end_transaction(id(connection), rolled_back=False)
    return original(connection)


@wraps("psycopg:BaseConnection._rollback_gen")
def _roll_back(original: Original, connection: Any) -> Any:
    _end_transaction(id(connection), rolled_back=True)
    return original(connection)


@wraps("psycopg.transaction:BaseTransaction._exit_gen")
def _leave_block(original: Original, block: Any, kind: Any, error: Any, traceback: Any) -> Any:
    if block._outer_transaction:
        _end_transaction(id(block._conn), rolled_back=error is not None)
    return original(block, kind, error, traceback)


# sqlite3


@wraps("sqlite3:connect", "sqlite3.dbapi2:connect")
def _open_sqlite(original: Original, *args: Any, **kwargs: Any) -> Any:
    """Its connections are of a C type, so only their trace shows a statement. A trace cannot stop one."""
    connection, in_transaction = original(*args, **kwargs), [False]

    def trace(statement: str) -> None:
        word = statement.strip("; \n")[:12].upper()
        if word.startswith("BEGIN"):
            in_transaction[0] = True
        elif word.startswith(("COMMIT", "END")) or word == "ROLLBACK":
            in_transaction[0] = False
            _end_transaction(id(in_transaction), rolled_back=word == "ROLLBACK")
        elif (watch := seeing_watch()) and (made := _change(watch, statement, "SQLite", fenced=False)):
            watch.uncommitted.setdefault(id(in_transaction), []).extend([made] if in_transaction[0] else [])

    connection.set_trace_callback(trace)
    return connection


# SQLAlchemy


def _listen(sqlalchemy: ModuleType) -> None:
    def executing(connection: Any, cursor: Any, statement: str, *_: Any) -> None:
        if connection.engine.url.host:
            sys.audit(USES_CONNECTION, lambda: connection.engine.url.host)
        if (watch := seeing_watch()) and connection.dialect.driver not in ("psycopg", "pysqlite"):
            _change(watch, statement, connection.engine.url.host or connection.dialect.name)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", executing)


register_post_import_hook(_listen, "sqlalchemy")
