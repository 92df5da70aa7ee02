"""An operator's levers that need no graph: holding a tool, and retention."""

from datetime import UTC, datetime

from nightclerk.store.database import Database


async def hold(database: Database, tool: str, by: str | None) -> None:
    await database.all("hold", tool=tool, by=by)


async def release(database: Database, tool: str) -> int:
    """Return how many runs were waiting for it."""

    async def once() -> int:
        async with database.transaction() as session:
            await session.all("end_hold", tool=tool)
            return len(await session.all("wake_held_runs", tool=tool))

    return await database.patiently(once)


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
