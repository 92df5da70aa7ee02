"""Executes a run's graph, from wherever its last checkpoint left it."""

from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.errors import GraphDrained
from langgraph.pregel._loop import PregelLoop
from langgraph.runtime import RunControl
from langgraph.types import Command, Interrupt

from nightclerk.core.journal.entries import Requested, StepEnded
from nightclerk.core.statuses import Status
from nightclerk.execution.loop import interrupts
from nightclerk.execution.loop.compatibility import locate, next_nodes
from nightclerk.execution.loop.state_changes import stage_migration, stage_update
from nightclerk.execution.run.context import Recorder
from nightclerk.runtime.projects.loading import Process
from nightclerk.runtime.runtime import AcquiredRun, Runtime
from nightclerk.storage.values import ANY, plain


class _NothingToSave(Future[None]):
    def __await__(self) -> Iterator[Any]:
        return iter(())


# Under durability="sync", LangGraph waits for a save that a subgraph with checkpointer=False never started.
_SAVED = _NothingToSave()
_SAVED.set_result(None)
setattr(PregelLoop, "_put_checkpoint_fut", _SAVED)  # noqa: B010


async def starting_point(
    runtime: Runtime, acquired: AcquiredRun, process: Process, recorder: Recorder
) -> tuple[Any, CheckpointTuple | None]:
    """The input, or else the checkpoint. The input goes in only once: sending it again would change every task's id."""
    if acquired.new and acquired.started.version == process.versions.current:
        acquired.lease.expects_no_checkpoint = True
        return ANY.load(acquired.started.input, acquired.started.exact), None
    position = await locate(process, recorder.run_id, recorder.entries, runtime.saver, runtime.committer.database)
    saved = position.saved
    if position.migrated:
        recorder.add(position.migrated)
        stage_migration(acquired.lease, runtime.saver, position)
    if acquired.request and acquired.update and saved:
        recorder.add(acquired.request.model_copy(update={"update": plain(acquired.update)}))
        stage_update(acquired.lease, runtime.saver, process.graph, saved, acquired.update)
    if saved is None:
        return position.input, None
    if position.migrated or acquired.update:
        await recorder.commit()
    return None, saved


class Forward:
    """`output` is the graph's output so far, however the execution ends."""

    def __init__(self, process: Process, recorder: Recorder, control: RunControl) -> None:
        self.output: list[Any] = []
        self.process = process
        self._graph = process.graph
        self._recorder = recorder
        self._control = control
        self._config: RunnableConfig = {
            "configurable": {"thread_id": recorder.run_id},
            # LangGraph counts from zero at each resume, so the limit that binds is the tracker's.
            "recursion_limit": process.step_limit + 2,
        }
        recorder.step_limit = process.step_limit

    async def go(self, given: Any, saved: CheckpointTuple | None) -> Status:
        """Begin with `given` as the input, or go on from the `saved` checkpoint."""
        recorder, graph, seen = self._recorder, self._graph, len(self._recorder.entries)
        if saved and self._stands_at_a_breakpoint(saved):
            return "paused"
        if saved and given is None and interrupts.has_answers(recorder):
            pending = (await graph.aget_state(self._config)).interrupts
            values = interrupts.resume_values(recorder, pending)
            given = Command(resume=values) if values else None
        try:
            waits = await self._stream(given)
            while recorder.starts_over and waits and not recorder.stopping:
                await recorder.land_flights()
                recorder.starts_over, recorder.wake_at = False, None
                recorder.awaited_reviews.clear()
                waits = await self._stream(None)
        except GraphDrained:
            return "queued"
        if waits and recorder.stopping:
            return "queued"
        if waits:
            interrupts.open_reviews(recorder, waits)
            return "waiting"
        nested_stop = any(isinstance(each, StepEnded) and each.outcome == "waiting" for each in recorder.entries[seen:])
        breakpoints = graph.interrupt_before_nodes or graph.interrupt_after_nodes or nested_stop
        return "paused" if breakpoints and (await graph.aget_state(self._config)).next else "completed"

    def _stands_at_a_breakpoint(self, saved: CheckpointTuple) -> bool:
        """LangGraph takes any continuation as leave to pass one, also a takeover from a holder that died there."""
        before, after, step = (
            self._graph.interrupt_before_nodes,
            self._graph.interrupt_after_nodes,
            saved.metadata["step"],
        )
        if not (before or after):
            return False
        upcoming, resumed = set(next_nodes(self._graph, saved.checkpoint, [])), False
        finished: set[str] = set()
        for entry in self._recorder.entries:
            if isinstance(entry, StepEnded) and entry.number == step:
                finished, resumed = finished | {entry.step}, False
            resumed |= isinstance(entry, Requested) and entry.action == "resume"
        marked = any(
            nodes and (marks == "*" or nodes & set(marks)) for nodes, marks in ((upcoming, before), (finished, after))
        )
        return bool(upcoming) and marked and not resumed

    async def _stream(self, given: Any) -> list[Interrupt[Any]]:
        waits: dict[str, Interrupt[Any]] = {}
        async for values in self._graph.astream(
            given,
            self._config,
            context=self.process.context,
            stream_mode="values",
            output_keys=self._graph.output_channels,
            durability="sync",
            control=self._control,
        ):
            if isinstance(values, dict) and "__interrupt__" in values:
                waits |= {each.id: each for each in values.pop("__interrupt__")}
                values = values or None
            if values is not None:
                self.output[:] = [values]
        return list(waits.values())
