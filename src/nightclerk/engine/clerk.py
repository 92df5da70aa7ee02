"""`Clerk`: a project's processes, from Python."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from nightclerk.engine import decisions
from nightclerk.engine.loading import load_code
from nightclerk.engine.project import Project
from nightclerk.engine.runner import Runner
from nightclerk.engine.runs import Review, Run, get_run, list_reviews, list_runs
from nightclerk.errors import RefusedError
from nightclerk.journal.chain import JournalKey
from nightclerk.journal.entries import Requested, Status, Verdict
from nightclerk.store.commits import Committer
from nightclerk.store.database import Database, database_url


class Clerk:
    """Runs a project's processes durably. Whatever it refuses to do raises a NightclerkError."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._database = runner.database

    @classmethod
    @asynccontextmanager
    async def open(cls, path: str | Path | None = None) -> AsyncIterator["Clerk"]:
        """Load the project at `path` (by default, the current folder) and connect to its database."""
        project = Project.find(path)
        code = load_code(project)
        url = await asyncio.to_thread(database_url, project.root)
        async with Database.open(url, project.settings.lease_seconds) as database:
            key = JournalKey.of_project(project.root)
            await key.check_against(database)
            async with Committer(database).running() as committer:
                yield cls(Runner(project, code, key, committer))

    async def run(self, graph: str, input: Any, *, key: str | None = None) -> Run:
        """Run a process here, and return once it has ended or is waiting.

        The same `key` again returns the first run, carrying it on if it was cut short.
        """
        created = await self._runner.create(graph, input, key, hold=True)
        await self._runner.carry_on(created.run_id, created.grant)
        return await self.get(created.run_id)

    async def start(self, graph: str, input: Any, *, key: str | None = None) -> Run:
        """Queue a run, and return at once."""
        return await self.get((await self._runner.create(graph, input, key, hold=False)).run_id)

    async def get(self, run_id: str) -> Run:
        return await get_run(self._database, run_id)

    async def runs(self, *, graph: str | None = None, status: Status | None = None, limit: int = 50) -> list[Run]:
        """The newest runs first."""
        return await list_runs(self._database, graph=graph, status=status, limit=limit)

    async def reviews(self, *, limit: int = 50) -> list[Review]:
        """The open reviews, oldest first."""
        return await list_reviews(self._database, limit=limit)

    async def decide(
        self, review_id: str, decision: Verdict, *, by: str, value: Any = None, note: str | None = None
    ) -> Run:
        """Decide a review and carry its run on. `value` holds an edit's arguments, or the answer."""
        runner = self._runner
        run_id, review = await decisions.find_open_review(self._database, review_id)
        decided = await decisions.vet(review, decision, value, by, note, runner.code.tools, runner.project.settings)
        await decisions.record(self._database, runner.key, run_id, decided)
        await runner.carry_on(run_id)
        return await self.get(run_id)

    async def resume(self, run_id: str, *, by: str | None = None) -> Run:
        """Carry on a run that failed, is paused or queued, or whose process died. A waiting one stays waiting."""
        await self.get(run_id)
        await self._runner.resume(run_id, by)
        return await self.get(run_id)

    async def cancel(self, run_id: str, *, undo: bool = False, by: str | None = None) -> Run:
        """Stop a run before its next write or step. With `undo`, its writes are undone, newest first."""
        run = await self.get(run_id)
        if undo or run.status != "cancelled":
            letter = self._runner.key.letter(run_id, Requested(action="cancel", undo=undo, by=by))
            idle = ["waiting", "paused", "failed", *(["cancelled"] if undo else [])]
            await self._database.all(
                "post", id=run_id, letter=letter, wakes=idle, statuses=["queued", "running", *idle]
            )
            await self._runner.carry_on(run_id)
            run = await self.get(run_id)
        if run.status in ("completed", "rolled_back"):
            raise RefusedError(f"Run {run_id} has already ended as {run.status}, so it cannot be cancelled.")
        return run
