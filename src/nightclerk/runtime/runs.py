"""Runs and reviews as callers see them. Reading them imports no graph library."""

import json
from datetime import datetime
from typing import Any

from psycopg.rows import DictRow
from pydantic import BaseModel, ConfigDict, Field

from nightclerk.core.errors import NotFoundError, UsageError, shorten
from nightclerk.core.journal import entries
from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.journal.entries import REVIEWER, ReviewKind, ReviewOpened, RunError, Standing, Started
from nightclerk.core.labels import could_be_an_id
from nightclerk.core.statuses import ENDED, Status
from nightclerk.storage.database import Database

SHADOW = "shadow"
SUSPECT = "suspect"
AUDIT = "audit"
PLAYBOOK = "playbook"


class Review(BaseModel):
    """Something that waits for a person. `value_schema` describes the value that an edit or answer takes."""

    model_config = ConfigDict(frozen=True)

    id: str
    kind: ReviewKind
    tool: str | None
    args: dict[str, Any] | None
    reason: str
    run: str
    value_schema: dict[str, Any] | None = None
    expires_at: datetime | None = None
    role: str = REVIEWER
    not_starter: bool = False

    @classmethod
    def _of(cls, run_id: str, entry: ReviewOpened) -> "Review":
        return cls(
            id=entry.id,
            kind=entry.review,
            tool=entry.tool,
            args=entry.args,
            reason=entry.reason,
            run=run_id,
            value_schema=entry.answer_schema,
            expires_at=entry.expiry.at if entry.expiry else None,
            role=entry.role,
            not_starter=entry.not_starter,
        )


class Outage(BaseModel):
    """A run waits for this tool's system to come back. It stops waiting at `until`."""

    model_config = ConfigDict(frozen=True)

    tool: str
    message: str
    since: datetime
    until: datetime

    @classmethod
    def _of(cls, entry: entries.Outage) -> "Outage":
        return cls(tool=entry.down, message=entry.message, since=entry.since, until=entry.until)


class Run(BaseModel):
    """`output` is the graph's output so far, as JSON data. `standing` lists the writes that a run which did not
    complete has left behind. One that is `erased` was of a user who has been forgotten."""

    model_config = ConfigDict(frozen=True)

    id: str
    graph: str
    status: Status
    output: Any = Field(default_factory=dict)
    error: RunError | None = None
    reviews: list[Review] = Field(default_factory=list)
    standing: list[Standing] = Field(default_factory=list)
    key: str | None = None
    tags: list[str] = Field(default_factory=list)
    wake_at: datetime | None = None
    outage: Outage | None = None
    erased: bool = False
    created_at: datetime
    updated_at: datetime


async def get_run(database: Database, run_id: str) -> Run:
    rows = await database.all("run", id=run_id) if could_be_an_id(run_id) else []
    if not rows:
        raise NotFoundError(f"There is no run {shorten(run_id, 60)!r}. To list them: nightclerk runs")
    return (await with_reviews(database, rows))[0]


async def find_run(database: Database, key: JournalKey, name: str) -> Run:
    """By its id, or else by its key."""
    try:
        return await get_run(database, name)
    except NotFoundError:
        if not (found := await list_runs(database, key_digest=key.run_key(name), limit=10)):
            raise
    if len(found) > 1:
        raise UsageError(f"Several runs have that key: {', '.join(f'{run.id} ({run.graph})' for run in found)}.")
    return found[0]


async def list_runs(
    database: Database,
    *,
    graph: str | None = None,
    status: str | None = None,
    key_digest: bytes | None = None,
    tag: str | None = None,
    limit: int,
) -> list[Run]:
    filters = {"graph": graph, "status": status, "key_digest": key_digest, "tag": database.cipher.label_forms(tag)}
    return await with_reviews(database, await database.all("runs", **filters, limit=limit))


async def list_reviews(database: Database, *, runs: list[str] | None = None, limit: int | None = None) -> list[Review]:
    rows = await database.all("open_reviews", runs=runs, limit=limit)
    return [Review._of(row["run_id"], ReviewOpened.model_validate(json.loads(row["payload"]))) for row in rows]


async def started_entries(database: Database, run_ids: list[str]) -> dict[str, Started]:
    rows = await database.all("started_entries", runs=run_ids)
    return {row["run_id"]: Started.model_validate({**json.loads(row["payload"]), "at": row["at"]}) for row in rows}


def rerun_key(run_id: str) -> str:
    """Being a key, it lets a run have only one rerun."""
    return f"rerun of {run_id}"


async def successor(database: Database, key: JournalKey, run: Run) -> str | None:
    row = await database.one("run_by_key", id=None, key_digest=key.run_key(rerun_key(run.id)), graph=run.graph)
    return row["id"] if row else None


def _run_of(row: DictRow) -> Run:
    summary = json.loads(row.pop("summary"))
    return Run(**summary | ({} if row["status"] == "waiting" else {"outage": None}), **row)


async def with_reviews(database: Database, rows: list[DictRow]) -> list[Run]:
    runs = {row["id"]: _run_of(row) for row in rows}
    unfinished = [run.id for run in runs.values() if run.status not in ENDED or {SUSPECT, AUDIT} & {*run.tags}]
    for review in await list_reviews(database, runs=unfinished) if unfinished else ():
        runs[review.run].reviews.append(review)
    return list(runs.values())
