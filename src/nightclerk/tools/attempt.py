"""One attempt: the intent, the send within its deadline, and the outcome."""

import asyncio
import time
import uuid
from collections.abc import Coroutine
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, TypeVar

from langgraph.errors import GraphBubbleUp

from nightclerk.errors import NightclerkError, ToolError, UsageError
from nightclerk.flow.reviews import park
from nightclerk.journal.entries import AttemptFailed, Intent, Result
from nightclerk.journal.redaction import redact
from nightclerk.tools import once
from nightclerk.tools.call import Call, kept_reply
from nightclerk.tools.definition import Route
from nightclerk.tools.failures import NeverSentError, certainly_did_nothing, classify

T = TypeVar("T")

_KEY_SPACE = uuid.UUID("5b0e5c1e-6f0b-4c0e-9d3a-6e6967687463")
_current_key: ContextVar[str] = ContextVar("nightclerk_idempotency_key")


def idempotency_key() -> str:
    """The key of the call being made: the same at every send of that call, and in its `lookup`."""
    try:
        return _current_key.get()
    except LookupError:
        raise UsageError("idempotency_key() works only inside a tool, or its lookup, fallback or undo.") from None


async def with_key(call: Call, route: Route, work: Coroutine[Any, Any, T]) -> T:
    token = _current_key.set(_key(call, route))
    try:
        return await work
    finally:
        _current_key.reset(token)


async def attempt(call: Call, route: Route, *, degraded: bool) -> Result:
    tool = call.tool
    async with tool.gate.passage():
        if tool.rate and not route.name:
            await asyncio.sleep(await call.recorder.shared.reserve_turn(tool.name, 1 / tool.rate))
        if route.effect == "read":
            return await _send(call, route, time.time() + tool.timeout, degraded)
        if call.task.ended:
            raise UsageError(f"{tool.name} was not sent, because its node had ended. Await it in the node.")
        if call.recorder.stopping:
            park({"type": "stopping"})
        return await _shielded(_announce_and_send(call, route, degraded))


async def _announce_and_send(call: Call, route: Route, degraded: bool) -> Result:
    deadline = time.time() + call.tool.timeout
    args, exact = call.tool.signature.arguments.dump(call.arguments)
    call.recorder.add(
        Intent(
            **call.place,
            task=call.task.key,
            route=route.name,
            effect=route.effect,
            version=call.tool.version,
            args=args,
            exact=exact,
            key=_key(call, route),
            deadline=datetime.fromtimestamp(deadline, UTC),
        )
    )
    await call.recorder.commit()
    try:
        return await _send(call, route, deadline, degraded)
    finally:
        once.settle(call)  # In the same commit as the outcome.
        call.recorder.commit_soon()


async def _send(call: Call, route: Route, deadline: float, degraded: bool) -> Result:
    def check_deadline() -> None:
        # After this moment a lookup that finds nothing is believed, so a late send could be a second one.
        if time.time() >= deadline:
            raise NeverSentError("its deadline passed before it could start")

    timeout = asyncio.timeout(None if route.delegates else deadline - time.time())
    try:
        async with timeout:
            reply = await with_key(call, route, call.run("send", route.function, check_deadline))
        source = "fallback" if route.name and not call.undoes else "tool"
        return call.succeed(reply, source=source, route=route.name, degraded=degraded)
    except (GraphBubbleUp, NightclerkError):
        raise
    except Exception as error:
        late = ToolError("unavailable", f"No answer within {call.tool.timeout:g} s.")
        failure = late if timeout.expired() else classify(error)
        call.recorder.add(
            AttemptFailed(
                **call.place,
                route=route.name,
                error=failure.kind,
                message=redact(str(failure)),
                reply=kept_reply(failure),
                did_nothing=route.effect == "read" or (not timeout.expired() and _missed(call, route, error)),
            )
        )
        if failure is error:
            raise
        raise failure from error


def _missed(call: Call, route: Route, error: Exception) -> bool:
    if route.delegates and isinstance(error, ToolError) and error.call:
        return call.recorder.history(error.call).every_send_missed
    return certainly_did_nothing(error)


async def _shielded(work: Coroutine[Any, Any, T]) -> T:
    """Put off cancellation until the outcome is journalled: LangGraph cancels a failing branch's siblings."""
    sending = asyncio.create_task(work)
    cancelled: asyncio.CancelledError | None = None
    while not sending.done():
        try:
            await asyncio.wait([sending])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        if not sending.cancelled():
            sending.exception()
        raise cancelled
    return sending.result()


def _key(call: Call, route: Route) -> str:
    return str(uuid.uuid5(_KEY_SPACE, f"{call.id} {route.name}"))
