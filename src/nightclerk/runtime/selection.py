"""Choosing stored runs to replay or report on. Shadow runs are never among them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime

from nightclerk.core.journal.entries import Failure
from nightclerk.execution.recording import Recording
from nightclerk.runtime.client import Client
from nightclerk.storage.stores.runs import Runs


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

    async def run_ids(self, client: Client, among: list[str] | None = None) -> list[str]:
        """All but `error` are applied here, since that one is known only from the journal."""
        for run_id in among or ():
            await client.get(run_id)
        after, ids = ("", self.since or datetime.fromtimestamp(0, UTC)), []
        until = self.until or datetime.max.replace(tzinfo=UTC)
        filters = until, among or None, self.active_since, self.graph, self.status, self.tag, self.tool
        while page := await Runs(client.database).selected_runs(after[0], after[1], *filters):
            ids += [run_id for run_id, _ in page]
            after = page[-1]
        return ids

    def admits(self, recording: Recording) -> bool:
        ended_with = recording.ending.error.kind if recording.ending.error else None
        calls = (call for call in recording.calls.values() if self.tool in (None, call.tool))
        kinds = {outcome.error for call in calls for outcome in call.outcomes if isinstance(outcome, Failure)}
        return self.error in (None, ended_with, *kinds)

    async def recordings(self, client: Client) -> AsyncIterator[Recording]:
        for run_id in await self.run_ids(client):
            if self.admits(recording := await client.recording(run_id)):
                yield recording
