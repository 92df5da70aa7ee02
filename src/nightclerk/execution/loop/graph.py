"""Executes a run's graph, from wherever its last checkpoint left it."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl
from langgraph.types import Command, Interrupt

from nightclerk._upstream.langgraph_names import INTERRUPTS
from nightclerk.core.journal.entries import Requested, StepEnded
from nightclerk.core.statuses import Status
from nightclerk.execution.loop import interrupts
from nightclerk.execution.loop.code import Process
from nightclerk.execution.loop.compatibility import next_nodes
from nightclerk.execution.run.context import RunContext


class GraphExecution:
    """`output` is the graph's output so far, however the execution ends."""

    def __init__(self, process: Process, context: RunContext, control: RunControl) -> None:
        self.output: list[Any] = []
        self.process = process
        self._graph = process.graph
        self._context = context
        self._control = control
        self._config: RunnableConfig = {
            "configurable": {"thread_id": context.run_id},
            # LangGraph counts from zero at each resume, so the limit that binds is the tracker's.
            "recursion_limit": process.step_limit + 2,
        }
        context.step_limit = process.step_limit

    async def go(self, given: Any, saved: CheckpointTuple | None) -> Status:
        """Begin with `given` as the input, or go on from the `saved` checkpoint."""
        context, graph, seen = self._context, self._graph, len(self._context.journal.entries)
        if saved and self._stands_at_a_breakpoint(saved):
            return "paused"
        if saved and given is None and interrupts.has_answers(context):
            pending = (await graph.aget_state(self._config)).interrupts
            values = interrupts.resume_values(context, pending)
            given = Command(resume=values) if values else None
        try:
            waits = await self._stream(given)
            while context.control.starts_over and waits and not context.control.stopping:
                await context.land_flights()
                context.control.starts_over, context.control.wake_at = False, None
                context.control.awaited_reviews.clear()
                waits = await self._stream(None)
        except GraphDrained:
            return "queued"
        if waits and context.control.stopping:
            return "queued"
        if waits:
            interrupts.open_reviews(context, waits)
            return "waiting"
        nested_stop = any(
            isinstance(each, StepEnded) and each.outcome == "waiting" for each in context.journal.entries[seen:]
        )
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
        for entry in self._context.journal.entries:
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
            if isinstance(values, dict) and INTERRUPTS in values:
                waits |= {each.id: each for each in values.pop(INTERRUPTS)}
                values = values or None
            if values is not None:
                self.output[:] = [values]
        return list(waits.values())
