"""Advances a run by one stretch, under its lease: from a start or a resume, to the next wait or the end."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl
from langgraph.types import Command, Interrupt

from nightclerk.engine import endings, interrupts
from nightclerk.engine.endings import Ending
from nightclerk.engine.loading import Process
from nightclerk.errors import RefusedError, StorageError
from nightclerk.journal.chain import Chain
from nightclerk.journal.entries import (
    Decided,
    Entry,
    Requested,
    Standing,
    Started,
    StatusChanged,
    StepEnded,
    Undoing,
    to_json,
)
from nightclerk.journal.recorder import DurableRecorder, current_recorder
from nightclerk.journal.tasks import executing
from nightclerk.journal.tracking import is_refusal
from nightclerk.journal.values import ANY, plain
from nightclerk.settings import Settings
from nightclerk.store.commits import Committer, Lease
from nightclerk.store.saver import current_lease
from nightclerk.tools.rollback import Tools, roll_back, settle_open_intents, standing_writes

E = TypeVar("E", bound=Entry)

ENDED = ("completed", "rolled_back", "cancelled")


@dataclass
class Grant:
    """A lease, with the run as it stood when the lease was granted."""

    lease: Lease
    chain: Chain
    entries: list[Entry]
    letters: list[str] = field(default_factory=list)
    summary: str = "{}"
    took_over: bool = False
    requests: list[Requested] = field(default_factory=list)


class Stretch:
    def __init__(
        self,
        grant: Grant,
        process: Process,
        tools: Tools,
        committer: Committer,
        settings: Settings,
        root: Path,
    ) -> None:
        self._grant = grant
        self._lease = grant.lease
        self._process = process
        self._tools = tools
        self._committer = committer
        self._root = root
        self._recorder = DurableRecorder(committer, grant.lease, grant.chain, grant.entries, settings)
        self._recorder.step_limit = process.step_limit
        self._output = json.loads(grant.summary).get("output", {})
        self._control = RunControl()
        self._config: RunnableConfig = {
            "configurable": {"thread_id": grant.chain.run_id},
            # LangGraph counts from zero at each resume, so the limit that binds is the tracker's.
            "recursion_limit": process.step_limit + 2,
        }

    async def advance(self) -> None:
        """Raises StorageError if the lease was lost or the database is gone. The run then stays runnable."""
        work = asyncio.create_task(self._work())
        self._lease.on_broken = work.cancel
        self._lease.on_letters = self._notice
        try:
            try:
                ending = await work
            finally:
                self._lease.on_broken = lambda: None
                await self._recorder.land_flights()
            await self._release(ending)
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if self._lease.broken and not (task and task.cancelling()):
                raise self._lease.broken from None
            with suppress(StorageError):  # Hand the run back now, rather than when the lease lapses.
                await self._release(Ending("queued"))
            raise
        finally:
            self._committer.drop(self._lease)

    async def _work(self) -> Ending:
        recorder = self._recorder
        current_recorder.set(recorder)
        current_lease.set(self._lease)
        executing.set(None)  # A run that another run's node starts is not part of that node.
        var_child_runnable_config.set(None)

        for letter in self._grant.letters:
            if entry := self._grant.chain.key.open_letter(recorder.run_id, letter):
                recorder.add(entry)
        self._lease.inbox_read += len(self._grant.letters)
        for request in self._grant.requests:
            recorder.add(request)
        recorder.add(StatusChanged(status="running", took_over=self._grant.took_over))
        if self._grant.took_over:
            await self._settle_claims(ending=False)

        cancel = self._latest(Requested, action="cancel")
        try:
            if cancel and not cancel.undo:
                await self._settle_claims(ending=True)
                return Ending("cancelled")
            if cancel and not self._latest(Undoing):
                recorder.add(Undoing(cause=None, ends="cancelled"))
            undoing = self._latest(Undoing)
            return await (self._undo(undoing) if undoing else self._go_forward())
        except StorageError:
            raise
        except Exception as error:
            return endings.failure(error, recorder, self._root)

    async def _go_forward(self) -> Ending:
        recorder, seen = self._recorder, len(self._recorder.entries)
        try:
            waits = await self._invoke_graph()
        except GraphDrained:
            return Ending("queued")
        except Exception as error:
            if not is_refusal(error):
                raise
            await recorder.land_flights()
            undoing = Undoing(cause=endings.refusal(error), ends="rolled_back")
            recorder.add(undoing)
            return await self._undo(undoing)
        if recorder.stopping and waits:
            return Ending("queued")
        if waits:
            interrupts.open_reviews(recorder, waits)
            return Ending("waiting")
        graph = self._process.graph
        nested_stop = any(isinstance(e, StepEnded) and e.outcome == "waiting" for e in recorder.entries[seen:])
        breakpoints = graph.interrupt_before_nodes or graph.interrupt_after_nodes or nested_stop
        if breakpoints and (await graph.aget_state(self._config)).next:
            return Ending("paused")
        await recorder.land_flights()
        return Ending("completed" if await settle_open_intents(recorder, self._tools) else "waiting")

    async def _invoke_graph(self) -> list[Interrupt[Any]]:
        waits: dict[str, Interrupt[Any]] = {}
        latest: list[Any] = []
        try:
            async for values in self._process.graph.astream(
                await self._graph_input(),
                self._config,
                context=self._process.context,
                stream_mode="values",
                durability="sync",
                control=self._control,
            ):
                if isinstance(values, dict) and "__interrupt__" in values:
                    waits |= {each.id: each for each in values.pop("__interrupt__")}
                    values = values or None
                latest = latest if values is None else [values]
        finally:
            self._output = plain(latest[0]) if latest else self._output
        return list(waits.values())

    async def _graph_input(self) -> Any:
        """The input goes in only once: sending it again would change every task's id."""
        graph, started = self._process.graph, self._grant.entries[0]
        assert isinstance(started, Started)
        if len(self._grant.entries) == 1 or not await graph.checkpointer.aget_tuple(self._config):  # type: ignore[union-attr]
            return ANY.load(started.input, started.exact)
        if interrupts.has_answers(self._recorder):
            pending = (await graph.aget_state(self._config)).interrupts
            if values := interrupts.resume_values(self._recorder, pending):
                return Command(resume=values)
        return None

    async def _undo(self, undoing: Undoing) -> Ending:
        self._recorder.stopping = False
        problem = await roll_back(self._recorder, self._tools)
        if problem is None:
            return Ending(undoing.ends, undoing.cause)
        if problem.kind == "waiting":
            return Ending("waiting", undoing.cause)
        cause = f"{undoing.cause.message.rstrip('.')}. " if undoing.cause else ""
        return endings.failed(self._recorder, problem.kind, cause + problem.message)

    async def _settle_claims(self, *, ending: bool) -> None:
        """Free the business keys that a dead process took and never used; at the end, leave none pending."""
        recorder = self._recorder
        for row in await self._committer.database.all("pending_claims", run_id=recorder.run_id):
            history = recorder.history(row["call"])
            if not history.unresolved and not history.result:
                recorder.shared.settle(history.call, None)
            elif ending:
                recorder.shared.settle(history.call, "unknown")

    async def _release(self, ending: Ending) -> None:
        recorder = self._recorder
        undoing = self._latest(Undoing) is not None
        if ending.status in (*ENDED, "waiting") or (undoing and ending.status == "failed"):
            self._withdraw_reviews(every=ending.status in ENDED)
        standing = self._standing(undoing) if ending.status in ("failed", "rolled_back", "cancelled") else []
        recorder.add(StatusChanged(status=ending.status, error=ending.error, standing=standing or None))
        summary = {"output": self._output, "error": plain(ending.error), "standing": plain(standing)}
        await self._lease.release(ending.status, to_json(summary))

    def _standing(self, undoing: bool) -> list[Standing]:
        try:
            return standing_writes(self._recorder, self._tools, undoing=undoing)
        except RefusedError:  # A tool is gone from the project, so nothing says whether it had an undo.
            return standing_writes(self._recorder, self._tools, undoing=False)

    def _withdraw_reviews(self, *, every: bool) -> None:
        """Nobody should be asked about a call that the run no longer means to make."""
        recorder = self._recorder
        for review in [each for history in recorder.calls.values() for each in history.open_reviews]:
            if every or (review.review != "in_doubt" and review.id not in recorder.awaited_reviews):
                recorder.add(
                    Decided(
                        call=review.call,
                        tool=review.tool,
                        step=review.step,
                        review=review.id,
                        decision="withdrawn",
                    )
                )

    def _notice(self, letters: list[str]) -> None:
        """A request to stop takes effect at the next write or step. The next stretch then reads it."""
        key, recorder = self._grant.chain.key, self._recorder
        entries = (key.open_letter(recorder.run_id, letter) for letter in letters)
        if not self._latest(Undoing) and any(isinstance(entry, Requested) for entry in entries):
            recorder.stopping = True
            self._control.request_drain()

    def _latest(self, kind: type[E], **fields: object) -> E | None:
        matches = (entry for entry in reversed(self._recorder.entries) if isinstance(entry, kind))
        return next((e for e in matches if all(getattr(e, name) == want for name, want in fields.items())), None)
