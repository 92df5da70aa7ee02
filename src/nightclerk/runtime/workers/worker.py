"""A worker: takes runs that need a process, until it is told to stop."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextvars import Context
from datetime import UTC, datetime
from typing import Any

from nightclerk.core import clock
from nightclerk.core.errors import LeaseLostError, NightclerkError, StorageError
from nightclerk.core.labels import new_id
from nightclerk.core.scope import Scope, current_scope, enter
from nightclerk.core.statuses import RUNNABLE
from nightclerk.evals.apart import evaluate_apart
from nightclerk.knowledge.imports import import_documents
from nightclerk.knowledge.vetting import knowledge_of
from nightclerk.runtime.projects.schedules import check_schedules, first_occurrence, tick_input
from nightclerk.runtime.runner import Runner, RunOptions
from nightclerk.runtime.runtime import AcquiredRun
from nightclerk.runtime.workers.periodic import repeat
from nightclerk.runtime.workers.queues import Queues
from nightclerk.storage.connections import AsyncConnection
from nightclerk.storage.database import storage_errors
from nightclerk.storage.values import fingerprint

log = logging.getLogger("nightclerk.worker")

DRAIN_SECONDS = 25
# A run that two processes have died on runs with no other such run, so that a third death is its own doing.
_SUSPECT_FROM = 1


class Worker:
    def __init__(self, runner: Runner) -> None:
        self.id = f"{socket.gethostname()}-{new_id('w')}"
        self._runner = runner
        self._runtime = runner.runtime
        self._database = runner.database
        self._queues = Queues(self.id, runner.database, runner.runtime.project.settings)
        self.ready = asyncio.Event()
        self._news = asyncio.Event()
        self._stopping = False
        self._tidies = False
        self._advancing: set[asyncio.Task[Any]] = set()
        shapes = {
            name: [list(each.graph.nodes), each.versions.current] for name, each in self._runtime.code.processes.items()
        }
        self._code = fingerprint([shapes, sorted(self._runtime.project.settings.schedules)])

    async def serve(self, stop: asyncio.Event) -> None:
        """Work until `stop` is set. Then hand each run back at the end of its current step."""
        check_schedules(self._runtime.project, self._runtime.code)
        lease, listeners = self._database.lease_seconds, self._listeners()
        await self._heartbeat()
        jobs = [asyncio.create_task(repeat(self._heartbeat, lease / 4))]
        try:
            await self._queues.launch(self._advance, self._tick)
            jobs += [
                asyncio.create_task(repeat(self._dispatch, min(lease / 5, 0.5), self._news)),
                asyncio.create_task(repeat(self._tidy, lease / 4)),
                asyncio.create_task(repeat(self._probe, min(lease / 4, 2))),
                asyncio.create_task(repeat(self._listen, 0.5)),
                *(asyncio.create_task(repeat(listen, 1)) for listen in listeners),
            ]
            log.info("Worker %s is ready.", self.id)
            self.ready.set()
            await stop.wait()
            log.info("Draining %d runs.", len(self._advancing))
            await self._drain()
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.wait(jobs)
        await self._database.all("sign_off", id=self.id)

    def _listeners(self) -> list[Callable[[], Awaitable[None]]]:
        if not (wanted := self._runtime.project.settings.subscriptions):
            return []
        from nightclerk.connectors.subscriptions import Listener

        return [
            Listener(self._runner, *each, lambda: self._tidies and not self._stopping).listen for each in wanted.items()
        ]

    def take(self, acquired: AcquiredRun) -> None:
        """Advance a run whose lease this process already holds, apart from whoever took it."""
        self._advancing.add(asyncio.create_task(self._advance(acquired.chain.run_id, acquired), context=Context()))

    async def _advance(self, run_id: str, acquired: AcquiredRun | None = None) -> None:
        task = asyncio.current_task()
        assert task is not None
        if self._stopping and not acquired:
            return None
        self._advancing.add(task)
        try:
            if acquired := acquired or await self._runner.acquire(run_id, RUNNABLE):
                if self._stopping and not acquired.request:
                    return await acquired.lease.release("queued", None)
                await self._runner.advance(acquired)
                log.info("%s %s %s", run_id, acquired.started.graph, acquired.lease.status)
        except LeaseLostError as error:
            log.info("%s", error)
        except NightclerkError as error:
            log.warning("%s: %s", run_id, error)
        finally:
            self._advancing.discard(task)

    async def _tick(self, name: str, due: datetime) -> None:
        schedule = self._runtime.project.settings.schedules[name]
        enter(Scope(schedule.tenant or current_scope().tenant))
        if (first := first_occurrence(schedule, due)).timestamp() != due.timestamp() and schedule.process is None:
            return None
        due = first  # The run's key makes it once, and still makes it if no worker was up the first time.
        if schedule.knowledge:
            return await self._import(name, schedule.knowledge)
        if schedule.process is None:
            return await self._track(schedule.suite or "")
        options = RunOptions(key=f"{name} {due.astimezone(UTC).isoformat()}", tags=[f"schedule:{name}"])
        given = tick_input(schedule, self._runtime.code, due)
        while True:
            try:
                await self._runner.create(schedule.process, given, options, hold=False)
                return None
            except StorageError as error:
                log.warning("Schedule %s: %s", name, error)
                await asyncio.sleep(1)

    async def _import(self, schedule: str, path: str) -> None:
        report = await import_documents(
            knowledge_of(self._runtime.resources), [self._runtime.project.root / path], f"schedule {schedule}"
        )
        for problem in report.problems:
            log.warning("Schedule %s: %s", schedule, problem)
        log.info("Schedule %s proposed %d pieces.", schedule, len(report.new))

    async def _track(self, suite: str) -> None:
        status, report, complaints = await evaluate_apart(self._runtime.project.root, suite, "--track")
        last_words = " ".join((report or complaints).splitlines()[-3:])
        log.log(logging.WARNING if status else logging.INFO, "Suite %s: %s", suite, last_words)

    async def _drain(self) -> None:
        self._stopping = True
        for activation in self._runner.under_way:
            activation.loop.drain()
        closing = asyncio.create_task(self._queues.close(DRAIN_SECONDS))
        if self._advancing:
            await asyncio.wait(self._advancing, timeout=DRAIN_SECONDS)
        for task in self._advancing:
            task.cancel()
        await asyncio.wait([closing, *self._advancing])

    async def _heartbeat(self) -> None:
        about = {"id": self.id, "code": self._code, "keys": self._database.cipher.ids}
        reading = clock.Reading()
        [row] = await self._database.all("heartbeat", **about, seconds=self._database.lease_seconds)
        reading.answered(row["now"])
        self._tidies, self._runtime.other_code = row["tidies"], row["other_code"]

    async def _dispatch(self) -> None:
        """Every worker does this, rather than a scheduled workflow: a frozen worker can stall DBOS's scheduler."""
        while not self._stopping and await self._queues.enqueue_runnable(_SUSPECT_FROM):
            pass

    async def _tidy(self) -> None:
        if self._tidies and not self._stopping:
            await self._queues.tidy()
            if not self._runtime.other_code:
                await self._queues.drop_other_schedules()

    async def _probe(self) -> None:
        if self._tidies:
            await self._database.all("wake_outage_waits")

    async def _listen(self) -> None:
        """Hear of new work at once. Behind a pooler nothing arrives, and the regular look finds it instead."""
        if self._database.pooled:
            return
        with storage_errors():
            async with await AsyncConnection.connect(**self._database.options, autocommit=True) as connection:
                await self._database.watchdog.watch(connection)
                await connection.execute("LISTEN nightclerk_runnable; LISTEN nightclerk_enqueued")
                async for notice in connection.notifies():
                    if notice.payload == self._database.schema:
                        self._news.set() if notice.channel == "nightclerk_runnable" else self._queues.wake()
