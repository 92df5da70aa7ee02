"""Choosing stored runs to replay or report on. Shadow runs are never among them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime

from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.journal.entries import Failure
from nightclerk.execution.recording import Recording
from nightclerk.runtime.runs import get_run
from nightclerk.storage.database import Database
from nightclerk.storage.journals import read_journal


async def read_recording(database: Database, key: JournalKey, run_id: str) -> Recording:
    while True:
        run = await get_run(database, run_id)
        recording = Recording(run_id, (await read_journal(database, key, run_id)).trusted().entries, run.output)
        recording.tags = run.tags
        if recording.ending.at <= run.updated_at or (await get_run(database, run_id)).updated_at == run.updated_at:
            return recording  # It did not move on between the two reads.


@dataclass(frozen=True)
class Selection:
    """`since` and `until` bound when a run began. `error` is a kind that it or one of its calls failed with."""

    since: datetime | None = None
    until: datetime | None = None
    graph: str | None = None
    status: str | None = None
    tag: str | None = None
    tool: str | None = None
    error: str | None = None
    active_since: datetime | None = None

    async def run_ids(self, database: Database, among: list[str] | None = None) -> list[str]:
        """All but `error` are applied here, since that one is known only from the journal."""
        for run_id in among or ():
            await get_run(database, run_id)
        filters = {name: getattr(self, name) for name in ("graph", "status", "tool", "active_since")}
        filters["tag"] = database.cipher.label_forms(self.tag)
        after = {"after": self.since or datetime.fromtimestamp(0, UTC), "after_id": ""}
        until, ids = self.until or datetime.max.replace(tzinfo=UTC), []
        while rows := await database.all("selected_runs", until=until, among=among or None, **after, **filters):
            ids += [row["id"] for row in rows]
            after = {"after": rows[-1]["created_at"], "after_id": rows[-1]["id"]}
        return ids

    def admits(self, recording: Recording) -> bool:
        ended_with = recording.ending.error.kind if recording.ending.error else None
        calls = (call for call in recording.calls.values() if self.tool in (None, call.tool))
        kinds = {outcome.error for call in calls for outcome in call.outcomes if isinstance(outcome, Failure)}
        return self.error in (None, ended_with, *kinds)

    async def recordings(self, database: Database, key: JournalKey) -> AsyncIterator[Recording]:
        for run_id in await self.run_ids(database):
            if self.admits(recording := await read_recording(database, key, run_id)):
                yield recording
