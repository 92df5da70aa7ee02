"""How cost grows with a run's length, with the runs stored, and with the runs waiting."""

import asyncio
import subprocess
import time
from statistics import median

import psycopg

from benchmarks.speed.contenders import PROJECT, at_once, until_idle, url, worker
from benchmarks.speed.throughput import spread
from nightclerk import Clerk

TABLES = {"checkpoints": "thread_id", "checkpoint_blobs": "thread_id", "checkpoint_writes": "thread_id"}
TABLES |= {"nightclerk_journal": "run_id", "nightclerk_runs": "id"}


async def growth(rounds):
    async with Clerk.open(PROJECT) as clerk:
        with psycopg.connect(url(), autocommit=True) as connection:
            await longer_runs(clerk, connection, rounds)
            await more_runs(clerk, connection, rounds)
        await waiting_runs(clerk)


async def timed(work):
    started = time.perf_counter()
    result = await work
    return time.perf_counter() - started, result


async def longer_runs(clerk, connection, rounds):
    """Each step replaces 1 KB. A list that grows is stored whole at each step, unless it is a DeltaChannel."""

    async def per_step(steps):
        seconds, run = await timed(clerk.run("long", {"left": steps}))
        assert run.status == "completed"
        sizes = (
            f"SELECT sum(pg_column_size(t.*)) FROM {table} t WHERE {column} = %s" for table, column in TABLES.items()
        )
        return seconds / steps, sum(connection.execute(query, [run.id]).fetchone()[0] for query in sizes) / steps

    await per_step(100)
    pairs = [(await per_step(1000), await per_step(100)) for _ in range(rounds)]
    for position, what in enumerate(("time", "bytes")):
        print(f"| 1,000 steps against 100: {what} per step | {spread([a[position] / b[position] for a, b in pairs])} |")


async def more_runs(clerk, connection, rounds):
    """The stored runs are copies of one real run of one step."""
    model = await clerk.run("stamped", {})

    async def with_stored(first, last):
        for table, column in TABLES.items():
            names = [each.name for each in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
            changed = {column: "'r_' || left(md5(n::text), 12)", "created_at": "created_at - n * interval '1 s'"}
            values = ", ".join(changed.get(name, f"t.{name}") for name in names)
            copies = f"SELECT {values} FROM {table} t, generate_series({first}, {last}) n WHERE {column} = %s"
            connection.execute(f"INSERT INTO {table} {copies}", [model.id])
            connection.execute(f"VACUUM ANALYZE {table}")
        connection.execute("CHECKPOINT")

        async def listing(_):
            await clerk.runs(), await clerk.runs(graph="stamped"), await clerk.runs(status="failed")

        works = (listing, lambda _: clerk.run("plain", {}))
        return [[(await timed(at_once(work, 1, 30)))[0] for _ in range(rounds)] for work in works]

    fewer, more = await with_stored(1, 10_000), await with_stored(10_001, 100_000)
    for what, before, after in zip(("listing time", "time per step"), fewer, more, strict=True):
        print(f"| 100,000 stored runs against 10,000: {what} | {spread([each / median(before) for each in after])} |")


async def waiting_runs(clerk):
    with worker() as process:

        async def megabytes_after(graph, count):
            await at_once(lambda number: clerk.start(graph, {"left": number}), 4, count)
            await until_idle(clerk)
            await asyncio.sleep(2)
            return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024

        none = await megabytes_after("stamped", 2000)
        many = await megabytes_after("waiting", 10_000)
    assert len(await clerk.runs(status="waiting", limit=20_000)) == 10_000
    print(f"| A worker's memory after parking 10,000 runs, against none | {many / none:.2f} ({many:.0f} MB) |")
