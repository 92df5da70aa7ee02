"""What a run's calls reach. Shadow runs, reruns, replays, drills and evals each put something else in its place."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from nightclerk.core.journal.entries import Decided, ModelCalled, Result, ReviewOpened
from nightclerk.core.journal.history import History

if TYPE_CHECKING:
    from nightclerk.execution.pipeline.call import Call
    from nightclerk.execution.run.tasks import Task
    from nightclerk.execution.tools.definition import Hook, Route

Send = Callable[[], Awaitable[Result]]


class Interceptor:
    """The real one: it knows no answer beforehand, and everything is really done."""

    uses_caches = True

    async def answer(self, call: "Call") -> Result | None:
        """Settle a call before its guards are asked."""
        return None

    async def hook(self, call: "Call", role: str, function: "Hook") -> Any:
        return await call.run_hook(role, function)

    def concerns(self, call: "Call") -> dict[str, str]:
        """Further reasons to ask a person first."""
        return {}

    def send(self, call: "Call", route: "Route", really: Send) -> Awaitable[Result]:
        return really()

    def decision(self, task: "Task", review: ReviewOpened) -> Decided | None:
        """A decision for which nobody need be asked."""
        return None

    def answer_for_model(self, task: "Task", place: dict[str, Any]) -> bool:
        """Journal the outcome of a Chooser or `extract` in its place, and say whether that was done."""
        return False

    def chat_reply(self, task: "Task", request: Any) -> ModelCalled | None:
        """An earlier call whose reply is to be given in a chat model's place."""
        return None

    def timer(self, task: "Task", history: History) -> datetime | None:
        """When a new timer is due, if not after the time that the node asks for."""
        return None

    def outage(self, history: History, down: str | None) -> str | None:
        """The tool to wait for, now that this call cannot go on. It has found the one that is `down`, if any."""
        return down

    def inherited_effect(self, result: Result) -> bool:
        return False

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
