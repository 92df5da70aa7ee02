"""Work that a long-lived process does over and over."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from nightclerk.journal.redaction import describe

log = logging.getLogger("nightclerk.worker")


async def repeat(chore: Callable[[], Awaitable[object]], seconds: float, sooner: asyncio.Event | None = None) -> None:
    sooner, last_trouble = sooner or asyncio.Event(), None
    while True:
        try:
            await chore()
            last_trouble = None
        except Exception as error:  # Whatever it was, a process that stopped its chores would strand runs.
            if describe(error) != last_trouble:
                log.warning("%s", last_trouble := describe(error))
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await sooner.wait()
        sooner.clear()
