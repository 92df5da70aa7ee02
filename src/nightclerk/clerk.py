"""`Clerk`: a project's processes, from Python."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from nightclerk.conversations import Conversation
from nightclerk.core.errors import ForbiddenError, RefusedError
from nightclerk.core.journal.callers import current_caller
from nightclerk.core.journal.entries import Requested, Verdict
from nightclerk.core.scope import within
from nightclerk.core.statuses import ENDED, Status
from nightclerk.execution.flow.wait import Duration
from nightclerk.execution.loop.state_changes import vet_update
from nightclerk.knowledge.vetting import knowledge_of
from nightclerk.people.client import People
from nightclerk.runtime import decisions, flags
from nightclerk.runtime.runner import Created, Runner, RunOptions
from nightclerk.runtime.runs import Review, Run, get_run, list_reviews, list_runs, started_entries, successor
from nightclerk.runtime.selection import read_recording


class Clerk:
    """Runs a project's processes durably. Whatever it refuses to do raises a NightclerkError."""

    def __init__(self, runner: Runner) -> None:
        self.knowledge = knowledge_of(runner.runtime.resources)
        self.people = People(runner, self.cancel)
        self._runner = runner
        self._runtime = runner.runtime
        self._database = runner.database

    @classmethod
    @asynccontextmanager
    async def open(cls, path: str | Path | None = None) -> AsyncIterator["Clerk"]:
        """Load the project at `path` (by default, the current folder) and connect to its database."""
        async with Runner.open(path) as runner:
            yield cls(runner)

    async def run(
        self,
        graph: str,
        input: Any,
        *,
        key: str | None = None,
        priority: int = 0,
        deadline: Duration | datetime | None = None,
        tags: Sequence[str] = (),
        shadow: bool = False,
    ) -> Run:
        """Run a process here, and return once it has ended or is waiting.

        The same `key` again returns the first run, carrying it on if it was cut short. Workers take the highest
        `priority` first. A run that is unfinished at its `deadline` (a time, or seconds from now) fails.
        A `shadow` run reads the live systems and journals its writes, but sends none.
        """
        options = RunOptions(key, priority, deadline, tags, shadow)
        created = await self._runner.create(graph, input, options, hold=True)
        activation = await self._runner.carry_on(created.run_id, created.acquired)
        if activation and created.acquired and created.acquired.lease.status == "completed":
            ended = {"status": "completed", "updated_at": created.acquired.lease.updated_at, **activation.summary}
            return _as_created(graph, created, **ended)
        return await self.get(created.run_id)

    async def start(
        self,
        graph: str,
        input: Any,
        *,
        key: str | None = None,
        priority: int = 0,
        deadline: Duration | datetime | None = None,
        tags: Sequence[str] = (),
        shadow: bool = False,
    ) -> Run:
        """Queue a run for any worker, and return at once."""
        options = RunOptions(key, priority, deadline, tags, shadow)
        created = await self._runner.create(graph, input, options, hold=False)
        if created.created_at:
            return _as_created(graph, created, status="queued", updated_at=created.created_at)
        return await self.get(created.run_id)

    def conversation(self, graph: str, name: str) -> Conversation:
        """The user's conversation of that name with an agent. It need not exist yet."""
        return Conversation(self, self._runner, graph, name)

    async def get(self, run_id: str) -> Run:
        return await get_run(self._database, run_id)

    async def runs(
        self, *, graph: str | None = None, status: Status | None = None, tag: str | None = None, limit: int = 50
    ) -> list[Run]:
        """The newest runs first."""
        return await list_runs(self._database, graph=graph, status=status, tag=tag, limit=limit)

    async def reviews(self, *, limit: int = 50) -> list[Review]:
        """The open reviews, oldest first."""
        return await list_reviews(self._database, limit=limit)

    async def decide(
        self, review_id: str, decision: Verdict, *, by: str, value: Any = None, note: str | None = None
    ) -> Run:
        """Decide a review and carry its run on. `value` holds an edit's arguments, or the answer."""
        runtime = self._runtime
        run_id, review = await decisions.find_open_review(self._database, review_id)
        started = (await started_entries(self._database, [run_id]))[run_id]
        with within(started.scope):  # An edit's guards see what the run's own would.
            decided = await decisions.vet(
                review, decision, value, by, note, runtime.code.tools, runtime.project.settings
            )
        if review.not_starter and decisions.is_the_starter(started, by):
            raise ForbiddenError(f"{by} started run {run_id}, so someone else must decide review {review.id}.")
        if review.is_flag:
            await flags.settle_flag(runtime, run_id, decided)
        else:
            await decisions.record(self._database, runtime.key, run_id, decided)
            await self._runner.carry_on(run_id)
        return await self.get(run_id)

    async def flag(self, run_id: str, reason: str, *, by: str | None = None) -> Run:
        """Mark a finished run as suspect, and open a review of it. Its process's `on_flag` process is run."""
        await flags.flag(self._runner, await self.get(run_id), reason, by)
        return await self.get(run_id)

    async def record_outcome(self, run_id: str, name: str, value: float = 1, *, by: str | None = None) -> None:
        """Journal what came of a run later, such as `rework`, for an experiment to compare."""
        await flags.observe(self._runtime, (await self.get(run_id)).id, name, value, by)

    async def pause(self, run_id: str, *, by: str | None = None) -> Run:
        """Stop a run before its next write or step, until it is resumed. Its reviews can still be decided."""
        run = await self._request(run_id, Requested(action="pause", by=by, caller=current_caller()), idle=["waiting"])
        if run.status in ENDED or run.status == "failed":
            raise RefusedError(f"Run {run_id} has already ended as {run.status}, so it cannot be paused.")
        return run

    async def resume(self, run_id: str, *, update: dict[str, Any] | None = None, by: str | None = None) -> Run:
        """Carry on a run that failed, is paused or queued, or whose process died. A waiting one stays waiting,
        except that one which waits out an outage tries again now.

        `update` changes the state of a failed or paused run first, as a node's return value would.
        """
        run = await self.get(run_id)
        if run.status == "failed" and (later := await self._database.one("later_turn", id=run_id)):
            raise RefusedError(f"The conversation of run {run_id} has gone on without it, in run {later['id']}.")
        if update:
            recording = await read_recording(self._database, self._runtime.key, run_id)
            process = self._runtime.code.process(recording.started.process)
            update = process.state.check_update(update)
            if run.status not in ("failed", "paused"):
                raise RefusedError(f"Run {run_id} is {run.status}. Only a failed or paused run's state can be changed.")
            await vet_update(process, run_id, recording.entries, update, self._runtime.saver, self._database)
        acquired = (
            await self._runner.acquire(run_id, ["failed", "paused"]) if run.status in ("failed", "paused") else None
        )
        if acquired:
            acquired.request, acquired.update = Requested(action="resume", by=by, caller=current_caller()), update
        elif update:
            raise RefusedError(f"Someone else has just resumed run {run_id}, so its state was not changed.")
        elif run.outage:
            acquired = await self._runner.acquire(run_id, ["waiting"])
        await self._runner.carry_on(run_id, acquired, wait_for_others=False)
        return await self.get(run_id)

    async def cancel(self, run_id: str, *, undo: bool = False, by: str | None = None) -> Run:
        """Stop a run, once any send in flight is over. With `undo`, its writes are undone, newest first."""
        if undo and (rerun := await successor(self._database, self._runtime.key, await self.get(run_id))):
            raise RefusedError(f"Run {rerun} is a rerun of {run_id} and relies on its writes, so they are not undone.")
        idle = ["waiting", "paused", "failed", *(["cancelled"] if undo else [])]
        run = await self._request(run_id, Requested(action="cancel", undo=undo, by=by, caller=current_caller()), idle)
        if run.status in ("completed", "rolled_back"):
            raise RefusedError(f"Run {run_id} has already ended as {run.status}, so it cannot be cancelled.")
        return run

    async def _request(self, run_id: str, request: Requested, idle: list[str]) -> Run:
        if (await self.get(run_id)).erased:
            raise RefusedError(f"Run {run_id} was erased when its user was forgotten.")
        signal = self._runtime.key.signal(run_id, request)
        if await self._database.all(
            "post", id=run_id, signal=signal, wakes=idle, statuses=["queued", "running", *idle]
        ):
            await self._runner.carry_on(run_id)
        return await self.get(run_id)


def _as_created(graph: str, created: Created, **fields: Any) -> Run:
    """A run that this process knows everything about, which saves reading it back."""
    known = {"id": created.run_id, "graph": graph, "key": created.key, "tags": list(created.tags)}
    return Run.model_validate({**known, "created_at": created.created_at, **fields})
