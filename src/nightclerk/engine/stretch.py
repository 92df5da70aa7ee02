"""Advances a run by one stretch, under its lease: from a start or a resume, to the next wait or the end."""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.runtime import RunControl

from nightclerk import clock, tracing
from nightclerk.engine import decisions, endings
from nightclerk.engine.compatibility import IncompatibleError
from nightclerk.engine.endings import Ending
from nightclerk.engine.forward import Forward, starting_point
from nightclerk.engine.grants import Grant, Office
from nightclerk.engine.inheritance import Inheritance, lineage
from nightclerk.engine.runs import Outage
from nightclerk.engine.shadow import Onlooker, Shadow
from nightclerk.engine.single_call import SINGLE_CALL
from nightclerk.errors import RefusedError, StorageError, unknown
from nightclerk.flow.reviews import withdraw_reviews
from nightclerk.journal.entries import Entry, Requested, Standing, StatusChanged, Undoing, to_json
from nightclerk.journal.recorder import DurableRecorder, current_recorder
from nightclerk.journal.tasks import executing
from nightclerk.journal.tracking import is_refusal
from nightclerk.journal.values import plain
from nightclerk.statuses import ENDED, WENT_BADLY
from nightclerk.store import scope
from nightclerk.store.saver import current_lease
from nightclerk.tools import outages
from nightclerk.tools.rollback import roll_back, settle_open_intents, standing_writes

E = TypeVar("E", bound=Entry)

MOST_CRASHES = 5
_LEFT_FOR_OTHERS = timedelta(seconds=1)


class Stretch:
    """`summary` is what the run's row says of it once the stretch is over."""

    def __init__(self, office: Office, grant: Grant) -> None:
        self.summary: dict[str, Any] = {"output": json.loads(grant.summary).get("output", {})}
        self._office = office
        self._grant = grant
        self._lease = grant.lease
        self._tools = office.code.tools
        self._recorder = DurableRecorder(
            office.committer, grant.lease, grant.chain, grant.entries, office.project.settings
        )
        self._recorder.watchers, self._recorder.knowledge = office.watchers, office.knowledge
        self._recorder.personal, self._recorder.root = office.personal, office.project.root
        self._recorder.check_name = None if grant.started.shadow else office.limited.admit
        self._recorder.restored_at = None if grant.started.shadow else grant.restored_at
        if grant.started.conversation:
            self._recorder.on_text = partial(office.tell, grant.chain.run_id)
        self._control = RunControl()
        self._time_limit: asyncio.Timeout | None = None

    async def advance(self) -> None:
        """Raises StorageError if the lease was lost or the database is gone. The run then stays runnable."""
        started, recorder = self._grant.started, self._recorder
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
            self._office.committer.drop(self._lease)

    def drain(self) -> None:
        """Hand the run back at the end of its current step."""
        self._control.request_drain()

    async def _work(self) -> Ending:
        recorder, grant = self._recorder, self._grant
        current_recorder.set(recorder)
        current_lease.set(self._lease)
        scope.enter(recorder.scope)
        executing.set(None)  # A run that another run's node starts is not part of that node.
        var_child_runnable_config.set(None)

        for entry in filter(None, (grant.chain.key.open_letter(recorder.run_id, each) for each in grant.letters)):
            recorder.add(entry)
        self._lease.inbox_read += len(grant.letters)
        if grant.request:
            recorder.add(grant.request)
        code = self._office.build if self._office.build != recorder.holders.code else None
        recorder.add(StatusChanged(status="running", took_over=grant.crashes > 0, code=code))
        if grant.crashes:
            await self._settle_claims(ending=False)
        try:
            await self._enter_its_world()
            return await self._follow_requests() or await self._go_on()
        except StorageError:
            raise
        except IncompatibleError as error:
            if self._office.other_code:  # During a deploy, another worker may have the code for it.
                return Ending("queued", not_before=clock.now() + _LEFT_FOR_OTHERS)
            return endings.failed(recorder, "incompatible", str(error))
        except Exception as error:
            return endings.failure(error, recorder, self._office.project.root)

    async def _enter_its_world(self) -> None:
        started, recorder, office = self._grant.started, self._recorder, self._office
        if started.shadow:
            recorder.world, recorder.shared = Shadow(), Onlooker(office.committer, self._lease)
        elif started.rerun:
            earlier = await lineage(office.committer.database, office.key, started.rerun.of)
            recorder.world = Inheritance(earlier, started.rerun, self._tools)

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
        if self._grant.crashes >= MOST_CRASHES:
            what = f"{MOST_CRASHES} processes in a row died while running its next step, which may be what kills them"
            return endings.failed(recorder, "crash_loop", what)
        return None

    async def _go_on(self) -> Ending:
        recorder, office = self._recorder, self._office
        if undoing := self._latest(Undoing):
            return await self._undo(undoing)
        # A person who resumes a run after its deadline has overruled it.
        deadline, resumed = self._grant.started.deadline, self._latest(Requested, "resume")
        deadline = None if deadline and resumed and resumed.at > deadline else deadline
        if deadline and deadline <= self._grant.now:
            return endings.past_deadline(recorder, deadline)
        # A change of state must be stored in this stretch. An expired review then wakes the run at once.
        if not self._grant.update and await decisions.expire_reviews(office.committer.database, office.key, recorder):
            return Ending("queued")  # The next stretch reads those decisions like any other.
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
                if self._grant.started.graph != SINGLE_CALL and await outages.wait_for_step(recorder, error):
                    return Ending("waiting", keeps_reviews=True)
                raise
            await recorder.land_flights()
            undoing = Undoing(cause=endings.refusal(error), ends="rolled_back")
            recorder.add(undoing)
            return await self._undo(undoing)

    async def _go_forward(self, time_limit: asyncio.Timeout) -> Ending:
        recorder, code, name = self._recorder, self._office.code, self._grant.started.process
        if (process := code.find(name)) is None:
            raise IncompatibleError(unknown("process", name, code.processes))
        forward = Forward(process, recorder, self._control)
        try:
            async with time_limit:
                status = await forward.go(*await starting_point(self._office, self._grant, forward.process, recorder))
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
        for row in await self._office.committer.database.all("pending_claims", run_id=recorder.run_id):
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
        if self._grant.started.conversation and status in (*ENDED, "failed"):
            self._lease.staged.statements.append(("wake_next_turn", {"id": recorder.run_id}))
        await self._lease.release(
            status, to_json(self.summary), recorder.wake_at if status == "waiting" else ending.not_before
        )

    def _standing(self, undoing: bool) -> list[Standing]:
        try:
            return standing_writes(self._recorder, self._tools, undoing=undoing)
        except RefusedError:  # A tool is gone from the project, so nothing says whether it had an undo.
            return standing_writes(self._recorder, self._tools, undoing=False)

    def _notice(self, letters: list[str]) -> None:
        """A pause takes effect at the next write or step, and a cancel at once. The next stretch reads either."""
        recorder = self._recorder
        entries = (self._grant.chain.key.open_letter(recorder.run_id, letter) for letter in letters)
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
