"""For testing your own processes."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from nightclerk.store.cluster import Cluster
from nightclerk.store.database import connection_options, dbos_schema, storage_errors

__all__ = ["scratch_database"]


@contextmanager
def scratch_database() -> Iterator[str]:
    """Point this process and its children at an empty schema with a journal key of its own, then drop it.

    It is made on the server in NIGHTCLERK_DATABASE_URL, or else in the private local cluster. Yields its URL.
    """
    server = os.environ.get("NIGHTCLERK_DATABASE_URL") or Cluster().start()
    options, name = connection_options(server), f"nightclerk_scratch_{secrets.token_hex(6)}"
    url = make_conninfo(server, options=f"{options.get('options', '')} -c search_path={name}".strip())

    def execute(statement: sql.SQL) -> None:
        with storage_errors(), psycopg.connect(**options, autocommit=True) as connection:
            connection.execute(statement.format(own=sql.Identifier(name), dbos=sql.Identifier(dbos_schema(name))))

    execute(sql.SQL("CREATE SCHEMA {own}"))
    try:
        with patch.dict(os.environ, NIGHTCLERK_DATABASE_URL=url, NIGHTCLERK_JOURNAL_KEY=secrets.token_hex(32)):
            yield url
    finally:
        execute(sql.SQL("DROP SCHEMA IF EXISTS {own}, {dbos} CASCADE"))
