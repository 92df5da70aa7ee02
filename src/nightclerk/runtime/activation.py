"""Advances a run by one activation, under its lease: from a start or a resume, to the next wait or the end."""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.runtime import RunControl

from nightclerk.core import clock, scope, tracing
from nightclerk.core.errors import RefusedError, StorageError, unknown
from nightclerk.core.journal.entries import Entry, Requested, Standing, StatusChanged, Undoing, to_json
from nightclerk.core.statuses import ENDED, WENT_BADLY
from nightclerk.execution.flow.reviews import withdraw_reviews
from nightclerk.execution.loop import endings
from nightclerk.execution.loop.compatibility import IncompatibleError
from nightclerk.execution.loop.endings import Ending
from nightclerk.execution.loop.graph import Forward, starting_point
from nightclerk.execution.pipeline import outages
from nightclerk.execution.pipeline.rollback import roll_back, settle_open_intents, standing_writes
from nightclerk.execution.run.context import DurableRecorder, current_recorder
from nightclerk.execution.run.tasks import executing
from nightclerk.execution.run.tracking import is_refusal
from nightclerk.runtime import decisions
from nightclerk.runtime.interceptors.rerun import Inheritance, lineage
from nightclerk.runtime.interceptors.shadow import Onlooker, Shadow
from nightclerk.runtime.projects.single_call import SINGLE_CALL
from nightclerk.runtime.runs import Outage
from nightclerk.runtime.runtime import AcquiredRun, Runtime
from nightclerk.storage.saver import current_lease
from nightclerk.storage.values import plain

E = TypeVar("E", bound=Entry)

MOST_CRASHES = 5
_LEFT_FOR_OTHERS = timedelta(seconds=1)


class Activation:
    """`summary` is what the run's row says of it once the activation is over."""

    def __init__(self, runtime: Runtime, acquired: AcquiredRun) -> None:
        self.summary: dict[str, Any] = {"output": json.loads(acquired.summary).get("output", {})}
        self._runtime = runtime
        self._acquired = acquired
        self._lease = acquired.lease
        self._tools = runtime.code.tools
        self._recorder = DurableRecorder(
            runtime.committer, acquired.lease, acquired.chain, acquired.entries, runtime.project.settings
        )
        self._recorder.watchers, self._recorder.knowledge = runtime.watchers, runtime.knowledge
        self._recorder.personal, self._recorder.root = runtime.personal, runtime.project.root
        self._recorder.check_name = None if acquired.started.shadow else runtime.limited.admit
        self._recorder.restored_at = None if acquired.started.shadow else acquired.restored_at
        if acquired.started.conversation:
            self._recorder.on_text = partial(runtime.tell, acquired.chain.run_id)
        self._control = RunControl()
        self._time_limit: asyncio.Timeout | None = None

    async def advance(self) -> None:
        """Raises StorageError if the lease was lost or the database is gone. The run then stays runnable."""
        started, recorder = self._acquired.started, self._recorder
        about = {"run": recorder.run_id, "process": started.graph}
        with tracing.span(f"advance {started.graph}", under=started.trace, **about) as recorder.span:
            await self._advance()
            if recorder.span:
                recorder.span.set_attribute("nightclerk.status", self._lease.status)
                if error := self.summary.get("error"):
                    tracing.mark_failed(recorder.span, error["kind"], error["message"])

    async def _advance(self) -> None:
        work = asyncio.create_task(self._work())
        self._lease.on_broken = work.cancel
        self._lease.on_signals = self._notice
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
            self._runtime.committer.drop(self._lease)

    def drain(self) -> None:
        """Hand the run back at the end of its current step."""
        self._control.request_drain()

    async def _work(self) -> Ending:
        recorder, acquired = self._recorder, self._acquired
        current_recorder.set(recorder)
        current_lease.set(self._lease)
        scope.enter(recorder.scope)
        executing.set(None)  # A run that another run's node starts is not part of that node.
        var_child_runnable_config.set(None)

        for entry in filter(None, (acquired.chain.key.read_signal(recorder.run_id, each) for each in acquired.signals)):
            recorder.add(entry)
        self._lease.inbox_read += len(acquired.signals)
        if acquired.request:
            recorder.add(acquired.request)
        code = self._runtime.build if self._runtime.build != recorder.holders.code else None
        recorder.add(StatusChanged(status="running", took_over=acquired.crashes > 0, code=code))
        if acquired.crashes:
            await self._settle_claims(ending=False)
        try:
            await self._install_interceptor()
            return await self._follow_requests() or await self._go_on()
        except StorageError:
            raise
        except IncompatibleError as error:
            if self._runtime.other_code:  # During a deploy, another worker may have the code for it.
                return Ending("queued", not_before=clock.now() + _LEFT_FOR_OTHERS)
            return endings.failed(recorder, "incompatible", str(error))
        except Exception as error:
            return endings.failure(error, recorder, self._runtime.project.root)

    async def _install_interceptor(self) -> None:
        started, recorder, runtime = self._acquired.started, self._recorder, self._runtime
        if started.shadow:
            recorder.interceptor, recorder.shared = Shadow(), Onlooker(runtime.committer, self._lease)
        elif started.rerun:
            earlier = await lineage(runtime.committer.database, runtime.key, started.rerun.of)
            recorder.interceptor = Inheritance(earlier, started.rerun, self._tools)

    async def _follow_requests(self) -> Ending | None:
        recorder = self._recorder
        if cancel := self._latest(Requested, "cancel"):
            if not cancel.undo:
                await self._settle_claims(ending=True)
                return Ending("cancelled")
            if not self._latest(Undoing):
                recorder.add(Undoing(cause=None, ends="cancelled"))
        if (request := self._latest(Requested, "cancel", "pause", "resume")) and request.action == "pause":
            return Ending("paused")
        if self._acquired.crashes >= MOST_CRASHES:
            what = f"{MOST_CRASHES} processes in a row died while running its next step, which may be what kills them"
            return endings.failed(recorder, "crash_loop", what)
        return None

    async def _go_on(self) -> Ending:
        recorder, runtime = self._recorder, self._runtime
        if undoing := self._latest(Undoing):
            return await self._undo(undoing)
        # A person who resumes a run after its deadline has overruled it.
        deadline, resumed = self._acquired.started.deadline, self._latest(Requested, "resume")
        deadline = None if deadline and resumed and resumed.at > deadline else deadline
        if deadline and deadline <= self._acquired.now:
            return endings.past_deadline(recorder, deadline)
        # A change of state must be stored in this activation. An expired review then wakes the run at once.
        if not self._acquired.update and await decisions.expire_reviews(
            runtime.committer.database, runtime.key, recorder
        ):
            return Ending("queued")  # The next activation reads those decisions like any other.
        if deadline:
            recorder.wake_by(deadline)
        self._time_limit = asyncio.timeout((deadline - clock.now()).total_seconds() if deadline else None)
        try:
            return await self._go_forward(self._time_limit)
        except Exception as error:
            if self._time_limit.expired():
                return (
                    Ending("queued") if recorder.stopping or not deadline else endings.past_deadline(recorder, deadline)
                )
            if not is_refusal(error):
                # Whoever called a tool directly is given its error, and may call again.
                if self._acquired.started.graph != SINGLE_CALL and await outages.wait_for_step(recorder, error):
                    return Ending("waiting", keeps_reviews=True)
                raise
            await recorder.land_flights()
            undoing = Undoing(cause=endings.refusal(error), ends="rolled_back")
            recorder.add(undoing)
            return await self._undo(undoing)

    async def _go_forward(self, time_limit: asyncio.Timeout) -> Ending:
        recorder, code, name = self._recorder, self._runtime.code, self._acquired.started.process
        if (process := code.find(name)) is None:
            raise IncompatibleError(unknown("process", name, code.processes))
        forward = Forward(process, recorder, self._control)
        try:
            async with time_limit:
                status = await forward.go(
                    *await starting_point(self._runtime, self._acquired, forward.process, recorder)
                )
        finally:
            if forward.output:
                self.summary["output"] = plain(forward.output[0])
        if status == "completed":
            await recorder.land_flights()
            status = status if await settle_open_intents(recorder, self._tools) else "waiting"
        return Ending(status)

    async def _undo(self, undoing: Undoing) -> Ending:
        self._recorder.stopping, self._recorder.wake_at = False, None
        return endings.after_undoing(self._recorder, undoing, await roll_back(self._recorder, self._tools))

    async def _settle_claims(self, *, ending: bool) -> None:
        """Free the business keys that a dead process took and never used; at the end, leave none pending."""
        recorder = self._recorder
        for row in await self._runtime.committer.database.all("pending_claims", run_id=recorder.run_id):
            history = recorder.history(row["call"])
            if not history.unresolved and not history.result:
                recorder.shared.settle(history.call, None)
            elif ending:
                recorder.shared.settle(history.call, "unknown")

    async def _release(self, ending: Ending) -> None:
        recorder, status = self._recorder, ending.status
        undoing = self._latest(Undoing) is not None
        at_rest = status in (*ENDED, "waiting") and not ending.keeps_reviews
        if at_rest or (status == "failed" and (undoing or ending.drops_reviews)):
            withdraw_reviews(recorder, every=status in ENDED)
        standing = self._standing(undoing) if status in WENT_BADLY else []
        if status == "waiting" and (outage := next(iter(recorder.outages.current.values()), None)):
            self.summary["outage"] = plain(Outage._of(outage))
        recorder.add(StatusChanged(status=status, error=ending.error, standing=standing or None))
        self.summary |= {"error": plain(ending.error), "standing": plain(standing)}
        if self._acquired.started.conversation and status in (*ENDED, "failed"):
            self._lease.staged.statements.append(("wake_next_turn", {"id": recorder.run_id}))
        await self._lease.release(
            status, to_json(self.summary), recorder.wake_at if status == "waiting" else ending.not_before
        )

    def _standing(self, undoing: bool) -> list[Standing]:
        try:
            return standing_writes(self._recorder, self._tools, undoing=undoing)
        except RefusedError:  # A tool is gone from the project, so nothing says whether it had an undo.
            return standing_writes(self._recorder, self._tools, undoing=False)

    def _notice(self, signals: list[str]) -> None:
        """A pause takes effect at the next write or step, and a cancel at once. The next activation reads either."""
        recorder = self._recorder
        entries = (self._acquired.chain.key.read_signal(recorder.run_id, signal) for signal in signals)
        actions = {entry.action for entry in entries if isinstance(entry, Requested)}
        if actions and not self._latest(Undoing):
            recorder.stopping = True
            self._control.request_drain()
            if "cancel" in actions and self._time_limit:
                with suppress(RuntimeError):  # The graph is not executing any more.
                    self._time_limit.reschedule(0)

    def _latest(self, kind: type[E], *actions: str) -> E | None:
        matches = (entry for entry in reversed(self._recorder.entries) if isinstance(entry, kind))
        return next((entry for entry in matches if not actions or getattr(entry, "action", None) in actions), None)
