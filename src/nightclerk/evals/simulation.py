"""Executes a process through the real pipeline with no database. What was not committed is lost in a crash."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import RunControl
from langsmith import tracing_context

from nightclerk.core import scope
from nightclerk.core.errors import RefusedError
from nightclerk.core.interceptor import Interceptor
from nightclerk.core.journal.entries import Entry, Result, ReviewOpened, Started, StatusChanged, Undoing
from nightclerk.core.journal.history import History
from nightclerk.core.statuses import ENDED, WENT_BADLY
from nightclerk.evals.clock import Clock
from nightclerk.evals.connections import Fence, within
from nightclerk.execution.flow.reviews import withdraw_reviews
from nightclerk.execution.loop import endings
from nightclerk.execution.loop.compatibility import NO_TASK, migrated_input
from nightclerk.execution.loop.endings import Ending
from nightclerk.execution.loop.graph import Forward
from nightclerk.execution.loop.state_changes import update_writes
from nightclerk.execution.pipeline import outages
from nightclerk.execution.pipeline.rollback import roll_back, settle_open_intents, standing_writes
from nightclerk.execution.recording import Recording
from nightclerk.execution.run.context import Recorder, current_recorder
from nightclerk.execution.run.lost_context import run_under_way
from nightclerk.execution.run.memory_coordinator import SharedInMemory
from nightclerk.execution.run.tracking import is_refusal
from nightclerk.runtime.projects.loading import Code, load_code
from nightclerk.runtime.projects.project import Project
from nightclerk.storage.serde import SERDE, naming_fields, with_errors_as_text
from nightclerk.storage.values import plain

_MOST_ACTIVATIONS = 1000


@dataclass(frozen=True)
class LoadedProject:
    """A project and its code, with no database."""

    project: Project
    code: Code

    @classmethod
    def load(cls, path: str | Path | None) -> "LoadedProject":
        project = Project.find(path)
        with no_key_needed():
            return cls(project, load_code(project))


@contextmanager
def no_key_needed() -> Iterator[None]:
    """A chat model cannot be made without a key, even if all its replies are recorded."""
    with patch.dict(os.environ, {} if os.environ.get("OPENAI_API_KEY") else {"OPENAI_API_KEY": "unset"}):
        yield


class Alone(SharedInMemory):
    """No other runs, so no breaker is open and no turn is waited for."""

    def __init__(self) -> None:
        super().__init__()
        self.results: dict[str, Result] = {}

    async def breaker_wait(self, tool: str, trial: float) -> float:
        return 0

    async def reserve_turn(self, tool: str, gap: float) -> float:
        return 0


class SimulationInterceptor(Interceptor):
    """An interceptor for a simulation, which also plays its reviewers and operators. Nothing waits in it."""

    uses_caches = False
    begins_at: datetime | None = None
    fence: Fence | None = None
    simulation: "Simulation"

    async def sleep(self, seconds: float) -> None:
        self.simulation.clock.skip(seconds)
        await asyncio.sleep(0)

    def outage(self, history: History, down: str | None) -> str | None:
        """It shows what comes of an outage that outlasts the wait."""
        return None

    def carry_on(self, ending: Ending) -> bool:
        """Do what lets the run go on from this ending, and say whether anything was done."""
        return self.simulation.skip_to_timer()

    def saving(self, step: int | None) -> None:
        """A task's writes are about to be stored, or else the top-level checkpoint of `step` just was."""


class Simulation:
    clock: Clock

    def __init__(
        self,
        loaded_project: LoadedProject,
        run_id: str,
        started: Started,
        interceptor: SimulationInterceptor,
        shared: Alone | None = None,
    ) -> None:
        self.loaded_project, self.interceptor, self.shared = loaded_project, interceptor, shared or Alone()
        self.settings = loaded_project.project.settings
        self.entries: list[Entry] = [started]
        self.update: dict[str, Any] | None = None
        self.control = RunControl()
        self._run_id, self._started = run_id, started
        self._output: Any = {}
        self._saver = _Saver(self)
        process = loaded_project.code.process(started.process)
        self.process = replace(process, graph=process.graph.copy({"checkpointer": self._saver}))
        interceptor.simulation = self

    async def play(self) -> Recording:
        with Clock.set_to(self.interceptor.begins_at) as self.clock, no_key_needed(), run_under_way(simulated=True):
            for _ in range(_MOST_ACTIVATIONS):
                ending = await self._activate()
                if ending and (ending.status in ENDED or not self.interceptor.carry_on(ending)):
                    return self.recording
        raise RefusedError(f"{self._started.process} still had not ended after {_MOST_ACTIVATIONS} waits.")

    @property
    def recording(self) -> Recording:
        return Recording(self._run_id, self.entries, self._output)

    @property
    def open_reviews(self) -> list[ReviewOpened]:
        return [review for history in self.recorder.calls.values() for review in history.open_reviews]

    def skip_to_timer(self) -> bool:
        timers = [each.timer.until for each in self.recorder.calls.values() if each.timer and each.asked]
        due = [until for until in timers if until > self.activated_at]
        if due and self.recorder.wake_at:
            self.clock.reach(min(due))
        return bool(due and self.recorder.wake_at)

    def kill(self) -> None:
        """As SIGKILL would. Nothing more is stored, and the next activation starts from what was."""
        self.recorder.dead = True
        self._stop()

    def crash(self) -> NoReturn:
        self.kill()
        raise asyncio.CancelledError

    async def _activate(self) -> Ending | None:
        recorder = self.recorder = _Recorder(self._run_id, self)
        self.control, self.activated_at = RunControl(), datetime.now(UTC)
        work = asyncio.create_task(self._work(), context=Context())
        self._stop: Callable[[], object] = lambda: work.get_loop().call_soon_threadsafe(work.cancel)
        try:
            await asyncio.wait([work])
        finally:
            work.cancel()
            await recorder.land_flights()
        if recorder.dead:
            _ = work.cancelled() or work.exception()
            self.entries = recorder.entries[: recorder.committed]
            self._settle_claims_as_stored()
            return None
        ending, undoing = work.result(), any(isinstance(entry, Undoing) for entry in recorder.entries)
        if ending.status in (*ENDED, "waiting") and not ending.keeps_reviews:
            withdraw_reviews(recorder, every=ending.status in ENDED)
        stopped = ending.status in WENT_BADLY
        standing = standing_writes(recorder, self.loaded_project.code.tools, undoing=undoing) if stopped else None
        recorder.add(StatusChanged(status=ending.status, error=ending.error, standing=standing or None))
        self.entries = recorder.entries
        return ending

    async def _work(self) -> Ending:
        recorder, tools = self.recorder, self.loaded_project.code.tools
        current_recorder.set(recorder)
        scope.enter(recorder.scope)
        undoing = next((entry for entry in recorder.entries if isinstance(entry, Undoing)), None)
        with within(self.interceptor.fence), tracing_context(enabled=False):
            try:
                if undoing is None:
                    return await self._go_forward()
            except Exception as error:
                if await outages.wait_for_step(recorder, error):
                    return Ending("waiting", keeps_reviews=True)
                if not is_refusal(error):
                    return endings.failure(error, recorder, self.loaded_project.project.root)
                await recorder.land_flights()
                recorder.add(undoing := Undoing(cause=endings.refusal(error), ends="rolled_back"))
            return endings.after_undoing(recorder, undoing, await roll_back(recorder, tools))

    async def _go_forward(self) -> Ending:
        recorder, forward = self.recorder, Forward(self.process, self.recorder, self.control)
        saved = self._saver.get_tuple({"configurable": {"thread_id": self._run_id}})
        if saved and self.update:
            self._saver.replace_updates(saved.config, update_writes(self.process.graph, saved, self.update))
        self.update = None
        try:
            status = await forward.go(None if saved else migrated_input(self.process, self._started), saved)
        finally:
            self._output = plain(forward.output[0]) if forward.output else self._output
        if status == "completed":
            await recorder.land_flights()
            status = status if await settle_open_intents(recorder, self.loaded_project.code.tools) else "waiting"
        return Ending(status)

    def _settle_claims_as_stored(self) -> None:
        """In the database a business key is settled in the same commit as the journal."""
        stored = self.recording.calls
        for call, history in self.recorder.calls.items():
            kept = stored[call].history if call in stored else None
            if history.result and not (kept and kept.result):
                self.shared.results.pop(call, None)
            if kept is None or kept.result is None:
                self.shared.settle(call, "pending" if kept and kept.unresolved else None)


class _Recorder(Recorder):
    durable = True

    def __init__(self, run_id: str, simulation: Simulation) -> None:
        super().__init__(run_id, simulation.settings)
        self.root = simulation.loaded_project.project.root
        self.interceptor, self.shared, self._claimed_results = (
            simulation.interceptor,
            simulation.shared,
            simulation.shared.results,
        )
        self.event_loop = asyncio.get_running_loop()
        self.dead = False
        for entry in simulation.entries:
            self.add(entry)
        self.committed = len(self.entries)

    async def commit(self) -> None:
        if self.dead:
            raise asyncio.CancelledError
        self.committed = len(self.entries)


class _Saver(InMemorySaver):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__(serde=SERDE)
        self._unstorable: dict[str, str] = {}
        self._simulation = simulation

    def put(self, config: RunnableConfig, checkpoint: Any, metadata: Any, new_versions: Any) -> RunnableConfig:
        if not self._commits():
            return config
        with naming_fields(checkpoint["channel_values"].items(), None, self._unstorable):
            saved = super().put(config, checkpoint, metadata, new_versions)
        if not config["configurable"]["checkpoint_ns"]:
            self._simulation.interceptor.saving(metadata["step"])
        return saved

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        if self._commits():
            self._simulation.interceptor.saving(None)
        if self._commits():
            with naming_fields(writes := with_errors_as_text(writes), task_id, self._unstorable):
                super().put_writes(config, writes, task_id, task_path)

    def replace_updates(self, config: RunnableConfig, writes: list[tuple[str, Any]]) -> None:
        stored = self.writes[config["configurable"]["thread_id"], "", config["configurable"]["checkpoint_id"]]
        for key in [key for key in stored if key[0] == NO_TASK]:
            del stored[key]
        super().put_writes(config, writes, NO_TASK)

    def _commits(self) -> bool:
        recorder = self._simulation.recorder
        if not recorder.dead:
            recorder.committed = len(recorder.entries)
        return not recorder.dead
