"""The task that is executing: one execution of a node, or of a hook inside a call."""

import asyncio
import inspect
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langgraph.errors import GraphInterrupt

from nightclerk.errors import UsageError
from nightclerk.journal.history import History
from nightclerk.journal.recorder import Recorder, current_recorder
from nightclerk.settings import Settings, load_settings

if TYPE_CHECKING:
    from opentelemetry.trace import Span

# Calls that a node starts together do not begin in the same instant: ToolNode hops through threads.
_SIBLING_MOMENT = 0.03


@dataclass(eq=False)
class Task:
    """`key` is the same at every execution of the task, whether after a retry, a wait or a crash."""

    recorder: Recorder
    key: str
    step: str
    parent: "Task | None" = None
    namespace: str | None = None
    owner: str | None = None  # The call inside whose body or hook this task runs.
    number: int = 0  # The step of the top-level graph.
    branch: str = ""
    retried: bool = False
    can_wait: bool = True
    started: float = field(default_factory=time.monotonic)
    tick: int = 0
    ended: bool = False
    parked: GraphInterrupt | None = None
    interrupts_taken: int = 0
    subgraphs: dict[UUID, str] = field(default_factory=dict)
    ordinals: Counter[str] = field(default_factory=Counter)
    calls_in_flight: int = 0
    span: "Span | None" = None
    to_await: list[tuple[str, Coroutine[Any, Any, Any]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tick = next(self.recorder.clock)
        self.number = self.parent.number if self.parent else self.number
        self.branch = (self.parent.branch if self.parent else "") + self.branch

    @property
    def settings(self) -> Settings:
        assert self.recorder.settings is not None, "current_task() loads them"
        return self.recorder.settings

    @property
    def lineage(self) -> Iterator["Task"]:
        task: Task | None = self
        while task:
            yield task
            task = task.parent

    def identify(self, name: str, request: str = "") -> History:
        """Name a call by its run, its task, what it asks for, and its ordinal among equal calls."""
        asked = f"{name} {request}"
        self.ordinals[asked] += 1
        identity = f"{self.recorder.run_id} {self.key} {asked} {self.ordinals[asked]}"
        return self.history(f"c_{sha256(identity.encode()).hexdigest()[:24]}", request)

    def never_awaited(self) -> UsageError | None:
        """Python only warns of such a call, and the run would complete as if it had been made."""
        idle = [(name, call) for name, call in self.to_await if inspect.getcoroutinestate(call) == "CORO_CREATED"]
        if not idle:
            return None
        for _, call in idle:
            call.close()
        name = idle[0][0]
        return UsageError(
            f"{name} was called and never awaited, so it did nothing. Write `await {name}(...)`, "
            f"or `asyncio.run({name}(...))` in a plain def, or give the model `{name}.as_tool()`."
        )

    def history(self, call: str, request: str) -> History:
        history = self.recorder.history(call)
        history.asked, history.request = next(self.recorder.clock), request
        return history

    def place(self, history: History, tool: str | None) -> dict[str, Any]:
        """The fields that every entry of a call starts with."""
        where = {"step": self.step, "branch": self.branch, "parent": self.owner}
        return {"call": history.call, "tool": tool, "request": history.request, **where}

    @contextmanager
    def entered(self) -> Iterator["Task"]:
        token = executing.set(self)
        try:
            yield self
        finally:
            self.ended = True
            executing.reset(token)

    @asynccontextmanager
    async def calling(self, call: str) -> AsyncIterator[None]:
        """Hold a call in flight. If it must wait, its siblings finish before the task parks."""
        flights = self.recorder.flights
        while call in flights:  # An earlier execution of the node left this very call running.
            await asyncio.wait([flights[call][1]])
        landed = asyncio.get_running_loop().create_future()
        # A call inside another may be part of a send, so only the outer one is ever cancelled.
        flights[call] = None if self.owner else asyncio.current_task(), landed
        self.calls_in_flight += 1
        try:
            try:
                yield
            finally:
                self.calls_in_flight -= 1
                del flights[call]
                landed.set_result(None)
        except GraphInterrupt as interrupt:
            try:
                await asyncio.sleep(_SIBLING_MOMENT)
                while self.calls_in_flight:
                    await asyncio.sleep(_SIBLING_MOMENT)
            finally:
                self.parked = self.parked or interrupt
            raise self.parked from None


executing: ContextVar[Task | None] = ContextVar("nightclerk_task", default=None)


def live_task() -> Task | None:
    """LangGraph runs a lone node in its loop's own context, so the variable may name one that has ended."""
    task = executing.get()
    while task and task.ended:
        task = task.parent
    return task


async def current_task() -> Task:
    """The executing task. Outside any graph, a task of its own with a journal in memory."""
    task = live_task()
    if task is None:
        if current_recorder.get():
            raise UsageError("A tool or model was called after its node had returned. Await it in the node.")
        task = Task(Recorder(), "call", "", can_wait=False)
    if task.recorder.settings is None:  # In a thread, since Studio refuses blocking calls in a node.
        task.recorder.settings = await asyncio.to_thread(lambda: load_settings(Path.cwd()))
    return task
