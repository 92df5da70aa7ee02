"""An operator's levers that need no graph: holding a tool, and retention."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Literal

from nightclerk.storage.actions import record_action
from nightclerk.storage.database import Database


async def hold(database: Database, tool: str, by: str | None, owner: str = "") -> None:
    """Each `owner`, which is a playbook's run, has a hold of its own. People share one."""
    await database.all("hold", tool=tool, by=by, owner=owner)
    await record_action(database, "hold", tool, by)


async def release(database: Database, tool: str, by: str | None = None, owner: str | None = None) -> int:
    """End one owner's hold, or else all of them. Return how many runs were waiting for it.

    The breaker closes too, or it would stop the very runs that waited.
    """

    async def once() -> int:
        async with database.transaction() as session:
            if await session.all("end_hold", tool=tool, owner=owner):
                await session.all("close_breaker", tool=tool)
                await record_action(session, "release", tool, by)
            return len(await session.all("wake_held_runs", tool=tool))

    return await database.patiently(once)


async def close_breaker(database: Database, tool: str, by: str | None = None) -> None:
    await database.all("close_breaker", tool=tool)
    await record_action(database, "reset", tool, by)


async def declare_restore(database: Database, by: str | None) -> None:
    await database.all("declare_restore")
    await record_action(database, "declare", "restore", by)


async def confirm_restore(database: Database, by: str | None) -> int:
    """Take an operator's word that the database lost nothing. Return how many unfinished runs that frees."""
    runs = sum(row["unfinished"] for row in await database.all("confirm_restore"))
    await record_action(database, "confirm", "restore", by)
    return runs


Lever = Literal["hold", "release", "reset"]
LEVERS: dict[Lever, Callable[[Database, str, str], Awaitable[object]]] = {
    "hold": hold,
    "release": release,
    "reset": close_breaker,
}


async def prune(database: Database, days: float, *, dry_run: bool = False) -> int:
    """Delete the checkpoints of runs that ended more than `days` ago. Return how many runs that is."""
    seconds = days * 86_400
    if dry_run:
        return int((await database.all("prunable", seconds=seconds))[0]["count"])
    pruned, after = 0, datetime.fromtimestamp(0, UTC)
    while rows := await database.all("prune", seconds=seconds, after=after):
        pruned, after = pruned + len(rows), max(row["created_at"] for row in rows)
    await database.all("prune_spending")
    return pruned
