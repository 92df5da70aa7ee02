"""Creates runs and takes their leases. The lease alone grants a run."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from nightclerk.engine.loading import Code
from nightclerk.engine.project import Project
from nightclerk.engine.stretch import Grant, Stretch
from nightclerk.errors import LeaseLostError, RefusedError, StorageError, UsageError
from nightclerk.journal.chain import Chain, JournalKey, read_journal
from nightclerk.journal.entries import Entry, Requested, Started
from nightclerk.journal.recorder import new_id
from nightclerk.journal.values import ANY, fingerprint
from nightclerk.store.commits import Committer
from nightclerk.store.saver import Saver

RUNNABLE = ["queued", "running"]
LONGEST_KEY = 500


@dataclass(frozen=True)
class Created:
    run_id: str
    is_new: bool
    grant: Grant | None = None


class Runner:
    def __init__(self, project: Project, code: Code, key: JournalKey, committer: Committer) -> None:
        self.project = project
        self.key = key
        self.database = committer.database
        self._committer = committer
        saver = Saver(committer)
        processes = {
            name: replace(process, graph=process.graph.copy({"checkpointer": saver}))
            for name, process in code.processes.items()
        }
        self.code = replace(code, processes=processes)

    async def create(self, graph: str, given: Any, key: str | None, *, hold: bool) -> Created:
        """Store a run, or find the one that has this key. With `hold`, a new run comes with its lease."""
        checked = self.code.process(graph).input.check(given)
        if key is not None and not (isinstance(key, str) and key.isprintable() and 0 < len(key) <= LONGEST_KEY):
            raise UsageError(f"A key must be printable text of 1 to {LONGEST_KEY} characters.")
        shown, exact = ANY.dump(checked)
        started = Started(graph=graph, input=shown, exact=exact, key=key)
        chain = Chain(self.key, new_id("r"))
        run_id, _, at, kind, _, payload, digest, mac = chain.append(started)
        input_digest = self.key.sign("input", fingerprint(checked) if key else "")
        async with self.database.session() as session:
            created = await session.one(
                "create_run",
                id=run_id,
                graph=graph,
                key=key,
                input_digest=input_digest,
                status="running" if hold else "queued",
                seconds=self.database.lease_seconds if hold else None,
                seal=chain.seal,
                at=at,
                kind=kind,
                payload=payload,
                digest=digest,
                mac=mac,
            )
        if created:
            return Created(run_id, True, Grant(self._committer.hold(run_id, 0), chain, [started]) if hold else None)
        [first] = await self.database.all("run_by_key", key=key, graph=graph)
        if first["input_digest"] != input_digest:
            raise UsageError(f"The key {key!r} already belongs to run {first['id']}, which had other input.")
        return Created(first["id"], False)

    async def acquire(self, run_id: str, statuses: list[str]) -> Grant | None:
        """None if the run has another status, or a live lease."""
        async with self.database.session() as session:
            row = await session.one("acquire", id=run_id, statuses=statuses, seconds=self.database.lease_seconds)
        if row is None:
            return None
        lease = self._committer.hold(run_id, row["epoch"], row["inbox_read"])
        try:
            journal = (await read_journal(self.database, self.key, run_id)).trusted()
            self.code.process(_graph_of(journal.entries))
        except (RefusedError, UsageError):
            await lease.release(row["status"], None)
            raise
        except BaseException:
            self._committer.drop(lease)
            raise
        return Grant(lease, journal.chain, journal.entries, row["inbox"], row["summary"], row["status"] == "running")

    async def advance(self, grant: Grant) -> None:
        """The one way in which any run moves."""
        process, project = self.code.process(_graph_of(grant.entries)), self.project
        await Stretch(grant, process, self.code.tools, self._committer, project.settings, project.root).advance()

    async def carry_on(self, run_id: str, grant: Grant | None = None, *, wait_for_others: bool = True) -> None:
        """Return once the run has ended or is waiting, whichever process got it there.

        Without `wait_for_others`, return as soon as another process shows that it is alive and has the run.
        """
        first_expiry = None
        while True:
            if grant := grant or await self.acquire(run_id, RUNNABLE):
                try:
                    await self.advance(grant)
                    if grant.lease.status != "queued":
                        return
                except LeaseLostError:
                    pass
                except StorageError as error:
                    raise StorageError(f"{error} Then: nightclerk resume {run_id}") from error
                grant = None
                continue
            state = await self.database.one("lease_state", id=run_id)
            if state is None or state["status"] not in RUNNABLE:
                return
            first_expiry = first_expiry or state["lease_until"]
            if state["live"] and state["lease_until"] != first_expiry and not wait_for_others:
                return
            await asyncio.sleep(0.1)

    async def resume(self, run_id: str, by: str | None) -> None:
        if grant := await self.acquire(run_id, ["failed", "paused"]):
            grant.requests.append(Requested(action="resume", by=by))
        await self.carry_on(run_id, grant, wait_for_others=False)


def _graph_of(entries: list[Entry]) -> str:
    assert isinstance(entries[0], Started)
    return entries[0].graph
