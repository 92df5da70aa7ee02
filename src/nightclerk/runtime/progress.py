"""The one way to wait for a run that any process may be advancing."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from nightclerk.core.statuses import RUNNABLE
from nightclerk.storage.database import Database
from nightclerk.storage.stores.runs import Leases, LeaseState

# Only in case a notice is lost.
_SLOW_LOOK_SECONDS = 2
_WATCH_AGAIN_SECONDS = 20


async def progress(
    database: Database,
    run_id: str,
    *,
    entries: bool = False,
    seconds: float = math.inf,
    nudge: asyncio.Event | None = None,
) -> AsyncGenerator[LeaseState, None]:
    """The run's state now, and again whenever it may have changed, for so many `seconds`.

    That is when its status changes or its lease lapses, with `entries` when its journal grows, and at a `nudge`.
    """
    leases, nudge, began = Leases(database), nudge or asyncio.Event(), time.monotonic()
    # Most callers need only this first look, which opens no listener and writes nothing.
    if state := await leases.lease_state(run_id):
        yield state
    watched = -math.inf
    with database.notices.subscribed(run_id, nudge.set):
        while state:
            nudge.clear()
            # Before the look: the row's lock puts each commit either into the look, or after the watch.
            if not database.pooled and time.monotonic() - watched > _WATCH_AGAIN_SECONDS:
                watched = time.monotonic()
                await leases.watch(run_id, entries)
            if not (state := await leases.lease_state(run_id)):
                return
            yield state
            if (waited := time.monotonic() - began) >= seconds:
                return
            polling = min(0.02 + waited / 10, 0.25) if state.status in RUNNABLE else 1
            pause = _SLOW_LOOK_SECONDS if database.notices.arriving else polling
            with suppress(TimeoutError):
                async with asyncio.timeout(min(pause, state.left or pause, seconds - waited)):
                    await nudge.wait()
