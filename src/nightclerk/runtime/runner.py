"""Creates runs and takes their leases. The lease alone grants a run."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from nightclerk.core import tracing
from nightclerk.core.errors import LeaseLostError, RefusedError, StorageError, UsageError
from nightclerk.core.journal.callers import current_caller, current_traceparent
from nightclerk.core.journal.chain import Chain, JournalKey
from nightclerk.core.journal.entries import Rerun, RunError, Started, to_json
from nightclerk.core.labels import is_label, new_id
from nightclerk.core.scope import current_scope
from nightclerk.core.statuses import RUNNABLE
from nightclerk.execution.flow.wait import Duration, moment_after
from nightclerk.execution.loop.code import SINGLE_CALL
from nightclerk.execution.pipeline import outside
from nightclerk.execution.run.lost_context import run_under_way
from nightclerk.execution.run.resources import Resources
from nightclerk.execution.tools.renames import LimitedTools
from nightclerk.runtime.activation import Activation
from nightclerk.runtime.direct_calls import DirectCalls
from nightclerk.runtime.projects import builds
from nightclerk.runtime.projects.experiments import assign
from nightclerk.runtime.projects.loading import load_code
from nightclerk.runtime.projects.project import Project
from nightclerk.runtime.runs import SHADOW
from nightclerk.runtime.runtime import AcquiredRun, Runtime
from nightclerk.storage.cipher import VARIABLE
from nightclerk.storage.commits import Committer
from nightclerk.storage.database import Database, database_url
from nightclerk.storage.journals import check_key, read_journal
from nightclerk.storage.saver import Saver
from nightclerk.storage.values import ANY, fingerprint, plain

LONGEST_KEY = 500


class KeyInUseError(UsageError):
    def __init__(self, key: str | None, run_id: str) -> None:
        super().__init__(f"The key {key!r} already belongs to run {run_id}, which had other input.")
        self.run_id = run_id


@dataclass(frozen=True)
class RunOptions:
    """What a run is started with, besides its input."""

    key: str | None = None
    priority: int = 0
    deadline: Duration | datetime | None = None
    tags: Sequence[str] = ()
    shadow: bool = False
    rerun: Rerun | None = None
    conversation: str | None = None
    staff: bool = False

    def __post_init__(self) -> None:
        for label in [*self.tags, *([] if self.key is None else [self.key])]:
            if not is_label(label, LONGEST_KEY):
                raise UsageError(f"A key or tag must be printable text of 1 to {LONGEST_KEY} characters.")
        if SHADOW in self.tags:
            raise UsageError(f"The tag {SHADOW} is kept for shadow runs. To start one: run --shadow")
        if isinstance(self.tags, str) or len(self.tags) > 50:
            raise UsageError("tags must be a list of at most 50.")
        if self.priority not in range(-1000, 1001):
            raise UsageError(f"A priority must be a whole number from -1000 to 1000, not {self.priority!r}.")
        if isinstance(self.deadline, datetime) and self.deadline.tzinfo is None:
            raise UsageError("A deadline needs a time zone.")


@dataclass(frozen=True)
class Created:
    run_id: str
    created_at: datetime | None  # None if the key had been used before.
    acquired: AcquiredRun | None = None
    key: str | None = None
    tags: Sequence[str] = ()


class Runner:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.database = runtime.committer.database
        self.under_way: set[Activation] = set()

    @classmethod
    @asynccontextmanager
    async def open(cls, path: str | Path | None) -> AsyncIterator["Runner"]:
        project = Project.find(path)
        tracing.switch_on()
        code = load_code(project)
        url = await asyncio.to_thread(database_url, project.root)
        async with Database.open(url, project.settings.lease_seconds) as database:
            key = JournalKey.of_project(project.root)
            await check_key(key, database)
            async with Committer(database).running() as committer:
                saver = Saver(committer)
                processes, built_in = (
                    {name: replace(each, graph=each.graph.copy({"checkpointer": saver})) for name, each in part.items()}
                    for part in (code.processes, code.built_in)
                )
                build = await builds.register(database, project.root, code.files)
                code = replace(code, processes=processes, built_in=built_in)
                resources = Resources(project.root, project.settings, database, key)
                limited = LimitedTools(database, code.tools, project.settings)
                runner = cls(Runtime(project, code, key, committer, saver, build, resources, limited))
                async with resources.cleanup:
                    with outside.opened(DirectCalls(runner.runtime, url, runner._call)):
                        yield runner

    async def _call(self, tool: str, arguments: dict[str, Any]) -> str:
        created = await self.create(SINGLE_CALL, {"tool": tool, "args": arguments}, RunOptions(), hold=True)
        await self.carry_on(created.run_id, created.acquired)
        return created.run_id

    async def create(self, graph: str, given: Any, options: RunOptions, *, hold: bool, beside: Any = None) -> Created:
        """Store a run, or find the one that has this key. With `hold`, a new run comes with its lease.

        What is `beside` the input is not stored, but must match too when the key is used again.
        """
        with tracing.span(f"run {graph}", process=graph) as span:
            created = await self._store(graph, given, options, hold, beside)
            if span:
                span.set_attribute("nightclerk.run", created.run_id)
            return created

    async def _store(self, graph: str, given: Any, options: RunOptions, hold: bool, beside: Any) -> Created:
        runtime, key, deadline, tags = self.runtime, options.key, options.deadline, list(options.tags)
        checked = runtime.code.process(graph).input.check(given)
        deadline = deadline if deadline is None or isinstance(deadline, datetime) else moment_after(deadline)
        variant, accepted = None, checked
        if options.shadow:  # It must not use up the key of the real run that follows it.
            key, tags = key and f"{SHADOW} {key}", [*tags, SHADOW]
        elif not (options.rerun or options.conversation) and (
            side := assign(runtime.project.settings, graph, checked, key)
        ):
            variant, tags = side.variant, [*tags, side.tag]
            accepted = runtime.code.process(variant).input.check(given) if variant else checked
        shown, exact = ANY.dump(accepted)
        trace, scope = current_traceparent(), current_scope()
        started = Started(
            graph=graph,
            input=shown,
            exact=exact,
            key=key,
            version=runtime.code.process(variant or graph).versions.current,
            deadline=deadline,
            variant=variant,
            shadow=options.shadow,
            rerun=options.rerun,
            code=runtime.build,
            caller=current_caller(trace),
            trace=trace,
            tenant=scope.tenant,
            user=scope.user,
            conversation=options.conversation,
            staff=options.staff,
        )
        chain = Chain(runtime.key, new_id("r"))
        run_id, _, at, kind, _, payload, digest, mac = chain.append(started)
        input_digest = (
            runtime.key.sign("input", fingerprint([checked, beside or options.conversation, scope.user]))
            if key
            else b""
        )
        created = await self.database.one(
            "create_run",
            id=run_id,
            graph=graph,
            tenant=scope.tenant,
            cipher=self.database.cipher.current,
            conversation=options.conversation,
            people=self._people(started) or None,
            key=key,
            key_digest=runtime.key.run_key(key),
            input_digest=input_digest,
            status="running" if hold else "queued",
            seconds=self.database.lease_seconds if hold else None,
            priority=int(options.priority),
            tags=self.database.cipher.seal_labels(tags) or None,
            seal=chain.seal,
            at=at,
            kind=kind,
            payload=payload,
            digest=digest,
            mac=mac,
        )
        if created:
            acquired = AcquiredRun(runtime.committer.hold(run_id, 0), chain, [started], new=True) if hold else None
            return Created(run_id, created["created_at"], acquired, key, tags)
        first = await self.database.one("run_by_key", id=run_id, key_digest=runtime.key.run_key(key), graph=graph)
        if first is None:
            raise StorageError(
                f"The database's encryption key has changed. Restart this process with the new {VARIABLE}."
            )
        if first["input_digest"] != input_digest:
            raise KeyInUseError(key, first["id"])
        return Created(first["id"], None)

    def _people(self, started: Started) -> list[str]:
        settings = self.runtime.project.settings.processes.get(started.graph)
        about = settings and settings.about and isinstance(started.input, dict) and started.input.get(settings.about)
        return [self.runtime.key.person(str(name)) for name in {started.user, about and str(about)} if name]

    async def acquire(self, run_id: str, statuses: list[str]) -> AcquiredRun | None:
        """None if the run has another status, or a live lease."""
        runtime = self.runtime
        row = await self.database.one("acquire", id=run_id, statuses=statuses, seconds=self.database.lease_seconds)
        if row is None:
            return None
        lease = runtime.committer.hold(run_id, row["epoch"], row["inbox_read"])
        try:
            journal = (await read_journal(self.database, runtime.key, run_id)).trusted()
        except RefusedError as error:
            lease.inbox_read += len(row["inbox"])
            await lease.release("failed", to_json({"error": plain(RunError(kind="tampered", message=str(error)))}))
            raise
        except BaseException:
            runtime.committer.drop(lease)
            raise
        new = len(journal.entries) == 1
        stored = row["inbox"], row["summary"], row["crashes"], row["restored_at"]
        return AcquiredRun(lease, journal.chain, journal.entries, new, *stored)

    async def advance(self, acquired: AcquiredRun) -> Activation:
        """The one way in which any run moves."""
        activation = Activation(self.runtime, acquired)
        self.under_way.add(activation)
        try:
            with run_under_way(simulated=False):
                await activation.advance()
        finally:
            self.under_way.discard(activation)
        return activation

    async def carry_on(
        self, run_id: str, acquired: AcquiredRun | None = None, *, wait_for_others: bool = True
    ) -> Activation | None:
        """Return once the run has ended or is waiting, with the activation that got it there if it was this process's.

        Without `wait_for_others`, return as soon as another process shows that it is alive and has the run.
        """
        first_expiry = None
        while True:
            if acquired := acquired or await self.acquire(run_id, RUNNABLE):
                try:
                    activation = await self.advance(acquired)
                    if acquired.lease.status != "queued":
                        return activation
                except LeaseLostError:
                    pass
                except StorageError as error:
                    raise StorageError(f"{error} Then: nightclerk resume {run_id}") from error
                acquired = None
                continue
            state = await self.database.one("lease_state", id=run_id)
            if state is None or state["status"] not in RUNNABLE:
                return None
            first_expiry = first_expiry or state["lease_until"]
            if state["live"] and state["lease_until"] != first_expiry and not wait_for_others:
                return None
            await asyncio.sleep(0.1)
