"""Faults that can be switched on, to see what a process does when the back office misbehaves."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Fault(BaseModel):
    """Applies to requests that start with `operation`, such as `POST /refunds`, for `times` of them or for ever.

    `seconds` is the delay of `slow`, the Retry-After of `429`, how long `drop_reply` stays silent
    after it has committed, and how long a refund stays `pending` (with 0, for ever).
    """

    operation: str
    kind: Literal["slow", "429", "503", "drop_reply", "insufficient_funds", "pending"]
    times: int | None = Field(default=None, ge=0)
    seconds: float = Field(default=0, ge=0)


class FaultInjection:
    def __init__(self, app: ASGIApp, faults: list[Fault]) -> None:
        self._app = app
        self._faults = faults

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._take(f"{scope['method']} {scope['path']}") if scope["type"] == "http" else None
        match fault:
            case None:
                await self._app(scope, receive, send)
            case Fault(kind="slow"):
                request = await receive()  # Read now: it lingers here even if its sender gives up.
                await asyncio.sleep(fault.seconds)
                await self._app(scope, lambda: asyncio.sleep(0, request), send)
            case Fault(kind="drop_reply"):
                await self._app(scope, receive, _discard)
                await asyncio.sleep(fault.seconds)
                # The server closes a connection whose promised body never comes.
                await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"1")]})
            case Fault(kind="pending"):
                await self._app({**scope, "state": {"pending_seconds": fault.seconds}}, receive, send)
            case Fault(kind="429"):
                headers = {"Retry-After": f"{fault.seconds:g}"}
                await JSONResponse({"detail": "Too many requests"}, 429, headers)(scope, receive, send)
            case Fault(kind="503"):
                await JSONResponse({"detail": "Service unavailable"}, 503)(scope, receive, send)
            case _:
                await JSONResponse({"detail": "Insufficient funds"}, 402)(scope, receive, send)

    def _take(self, operation: str) -> Fault | None:
        for fault in self._faults:
            if operation.startswith(fault.operation) and fault.times != 0 and not operation.endswith(" /faults"):
                fault.times = None if fault.times is None else fault.times - 1
                return fault
        return None


async def _discard(message: Message) -> None:
    pass
