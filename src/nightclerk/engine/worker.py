"""A worker: takes runs that need a process, until it is told to stop."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextvars import Context
from datetime import UTC, datetime
from typing import Any

from nightclerk import clock
from nightclerk.engine.children import evaluate_apart
from nightclerk.engine.chores import repeat
from nightclerk.engine.grants import Grant
from nightclerk.engine.queues import Queues
from nightclerk.engine.runner import Runner, Terms
from nightclerk.engine.schedules import check_schedules, first_occurrence, tick_input
from nightclerk.errors import LeaseLostError, NightclerkError, StorageError
from nightclerk.journal.recorder import new_id
from nightclerk.journal.values import fingerprint
from nightclerk.memory.imports import import_documents
from nightclerk.statuses import RUNNABLE
from nightclerk.store.connections import AsyncConnection
from nightclerk.store.database import storage_errors
from nightclerk.store.scope import Scope, current_scope, enter

log = logging.getLogger("nightclerk.worker")

DRAIN_SECONDS = 25
# A run that two processes have died on runs with no other such run, so that a third death is its own doing.
_SUSPECT_FROM = 1


class Worker:
    def __init__(self, runner: Runner) -> None:
        self.id = f"{socket.gethostname()}-{new_id('w')}"
        self._runner = runner
        self._office = runner.office
        self._database = runner.database
        self._queues = Queues(self.id, runner.database, runner.office.project.settings)
        self.ready = asyncio.Event()
        self._news = asyncio.Event()
        self._stopping = False
        self._tidies = False
        self._advancing: set[asyncio.Task[Any]] = set()
        shapes = {
            name: [list(each.graph.nodes), each.versions.current] for name, each in self._office.code.processes.items()
        }
        self._code = fingerprint([shapes, sorted(self._office.project.settings.schedules)])

    async def serve(self, stop: asyncio.Event) -> None:
        """Work until `stop` is set. Then hand each run back at the end of its current step."""
        check_schedules(self._office.project, self._office.code)
        lease, listeners = self._database.lease_seconds, self._listeners()
        await self._heartbeat()
        chores = [asyncio.create_task(repeat(self._heartbeat, lease / 4))]
        try:
            await self._queues.launch(self._advance, self._tick)
            chores += [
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
            for chore in chores:
                chore.cancel()
            await asyncio.wait(chores)
        await self._database.all("sign_off", id=self.id)

    def _listeners(self) -> list[Callable[[], Awaitable[None]]]:
        if not (wanted := self._office.project.settings.subscriptions):
            return []
        from nightclerk.engine.subscriptions import Listener

        return [
            Listener(self._runner, *each, lambda: self._tidies and not self._stopping).listen for each in wanted.items()
        ]

    def take(self, grant: Grant) -> None:
        """Advance a run whose lease this process already holds, apart from whoever took it."""
        self._advancing.add(asyncio.create_task(self._advance(grant.chain.run_id, grant), context=Context()))

    async def _advance(self, run_id: str, grant: Grant | None = None) -> None:
        task = asyncio.current_task()
        assert task is not None
        if self._stopping and not grant:
            return None
        self._advancing.add(task)
        try:
            if grant := grant or await self._runner.acquire(run_id, RUNNABLE):
                if self._stopping and not grant.request:
                    return await grant.lease.release("queued", None)
                await self._runner.advance(grant)
                log.info("%s %s %s", run_id, grant.started.graph, grant.lease.status)
        except LeaseLostError as error:
            log.info("%s", error)
        except NightclerkError as error:
            log.warning("%s: %s", run_id, error)
        finally:
            self._advancing.discard(task)

    async def _tick(self, name: str, due: datetime) -> None:
        schedule = self._office.project.settings.schedules[name]
        enter(Scope(schedule.tenant or current_scope().tenant))
        if (first := first_occurrence(schedule, due)).timestamp() != due.timestamp() and schedule.process is None:
            return None
        due = first  # The run's key makes it once, and still makes it if no worker was up the first time.
        if schedule.knowledge:
            return await self._import(name, schedule.knowledge)
        if schedule.process is None:
            return await self._track(schedule.suite or "")
        terms = Terms(key=f"{name} {due.astimezone(UTC).isoformat()}", tags=[f"schedule:{name}"])
        given = tick_input(schedule, self._office.code, due)
        while True:
            try:
                await self._runner.create(schedule.process, given, terms, hold=False)
                return None
            except StorageError as error:
                log.warning("Schedule %s: %s", name, error)
                await asyncio.sleep(1)

    async def _import(self, schedule: str, path: str) -> None:
        report = await import_documents(
            self._office.knowledge, [self._office.project.root / path], f"schedule {schedule}"
        )
        for problem in report.problems:
            log.warning("Schedule %s: %s", schedule, problem)
        log.info("Schedule %s proposed %d pieces.", schedule, len(report.new))

    async def _track(self, suite: str) -> None:
        status, report, complaints = await evaluate_apart(self._office.project.root, suite, "--track")
        last_words = " ".join((report or complaints).splitlines()[-3:])
        log.log(logging.WARNING if status else logging.INFO, "Suite %s: %s", suite, last_words)

    async def _drain(self) -> None:
        self._stopping = True
        for stretch in self._runner.under_way:
            stretch.drain()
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
        self._tidies, self._office.other_code = row["tidies"], row["other_code"]

    async def _dispatch(self) -> None:
        """Every worker does this, rather than a scheduled workflow: a frozen worker can stall DBOS's scheduler."""
        while not self._stopping and await self._queues.enqueue_runnable(_SUSPECT_FROM):
            pass

    async def _tidy(self) -> None:
        if self._tidies and not self._stopping:
            await self._queues.tidy()
            if not self._office.other_code:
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
