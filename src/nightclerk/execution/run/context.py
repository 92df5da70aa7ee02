"""The journal of the run in progress."""

import asyncio
import re
import secrets
from base64 import b32encode
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from nightclerk.core.coordination import Claim, Shared
from nightclerk.core.interceptor import Interceptor
from nightclerk.core.journal.chain import Chain, read_journal
from nightclerk.core.journal.entries import (
    CallEntry,
    Decided,
    Entry,
    Intent,
    Looped,
    Migrated,
    ModelCalled,
    Result,
    ReviewOpened,
    Spawned,
    Started,
    StepEnded,
    Unguarded,
)
from nightclerk.core.journal.history import History
from nightclerk.core.journal.holders import Holders, root_of, scopes
from nightclerk.core.journal.outages import Outages
from nightclerk.core.scope import current_scope
from nightclerk.core.settings import Settings
from nightclerk.execution.run.memory_coordinator import SharedInMemory
from nightclerk.storage.commits import Committer, Lease
from nightclerk.storage.coordinator import SharedInDatabase
from nightclerk.storage.database import Database

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from nightclerk.execution.run.tasks import Task
    from nightclerk.knowledge.vetting import Knowledge
    from nightclerk.people.personal import Personal

_TASK_ID = re.compile(r"[0-9a-f-]{36}")
Watcher = Callable[["Recorder", Entry], None]


def new_id(prefix: str) -> str:
    return f"{prefix}_{b32encode(secrets.token_bytes(10)).decode().lower()[:12]}"


def review_row(review: ReviewOpened, run_id: str, seq: int, started: Started) -> dict[str, object]:
    barred = started.starter if review.not_starter else None
    return {
        "id": review.id,
        "run_id": run_id,
        "seq": seq,
        "role": review.role,
        "barred": barred,
        "incident": review.incident,
    }


class Recorder:
    """A journal in memory, for Studio and plain `ainvoke`."""

    durable: ClassVar[bool] = False
    shared: Shared = SharedInMemory()
    interceptor: Interceptor = Interceptor()
    database: Database | None = None
    knowledge: "Knowledge | None" = None
    personal: "Personal | None" = None
    root: Path | None = None
    _claimed_results: dict[str, Result] = {}  # noqa: RUF012  (Shared by the runs of this process.)

    def __init__(self, run_id: str | None = None, settings: Settings | None = None) -> None:
        self.run_id = run_id or new_id("r")
        self.settings = settings
        self.scope = current_scope()
        # Whose grants apply: the process that runs, and the one that it stands in for.
        self.processes: tuple[str | None, ...] = ()
        self.entries: list[Entry] = []
        self.calls: dict[str, History] = {}
        self.holders = Holders()
        self.outages = Outages()
        self.loop_turns: Counter[str] = Counter()
        self.loop_answers: dict[str, Looped] = {}
        self.former_keys: dict[str, str] = {}
        self.root_keys: set[str] = set()
        # What each task has started, by key, and the positions that each node has used for subgraphs or for tasks.
        self.spawned: dict[str, dict[str, Spawned]] = defaultdict(dict)
        self.positions: dict[tuple[str, bool], set[int]] = defaultdict(set)
        self.unguarded: set[str] = set()
        # The replies to the model calls that each unfinished task made itself, by its root and its key.
        self.replies: dict[str, dict[str, list[ModelCalled]]] = defaultdict(dict)

        # The rest describes the activation under way, and is not journalled.
        self.clock = count(1)
        self.flights: dict[str, tuple[asyncio.Task[object] | None, asyncio.Future[None]]] = {}
        # Those of them that are in the middle of a send, which no cancellation stops.
        self.sending: set[str] = set()
        self.awaited_reviews: set[str] = set()
        self.interrupt_order: dict[str, list[ReviewOpened]] = defaultdict(list)
        self.called_tools: dict[str, object] = {}
        self.step_limit: int | None = None
        self.executing: dict[str, Task] = {}
        # The step of each task, by LangGraph's id.
        self.steps: dict[str, str] = {}
        self.stopping = False
        # When the database was found restored, if that may have lost the end of this journal.
        self.restored_at: datetime | None = None
        # A node was told something that turned out wrong, and is to execute again at once.
        self.starts_over = False
        self.span: Span | None = None
        self.watchers: list[Watcher] = []
        self.on_text: Callable[[str], None] | None = None
        self.wake_at: datetime | None = None
        self.event_loop: asyncio.AbstractEventLoop | None = None
        # Refuses a tool that may have lost its business keys or caps in a rename.
        self.check_name: Callable[[str], Awaitable[None]] | None = None
        self.on_refusal: Callable[[], Awaitable[object]] | None = None

    @property
    def started(self) -> Started:
        """Only a stored run has one."""
        assert isinstance(self.entries[0], Started)
        return self.entries[0]

    def history(self, call: str) -> History:
        if call not in self.calls:
            self.calls[call] = History(call)
        return self.calls[call]

    def add(self, entry: Entry) -> None:
        """Append an entry. It becomes durable with the next commit."""
        self.entries.append(entry)
        history = self.history(entry.call) if isinstance(entry, CallEntry) else None
        if history:
            history.request = history.request or getattr(entry, "request", "")
        self.holders.apply(entry, history)
        self.outages.apply(entry)
        if isinstance(entry, Intent | StepEnded):
            self._note_key(entry)
        if isinstance(entry, ModelCalled | StepEnded) and self.durable:
            self._note_reply(entry)
        match entry:
            case CallEntry() if history:
                history.apply(entry)
            case StepEnded(call=str(call)):
                self.history(call).try_afresh()
            case Unguarded():
                self.unguarded.update(scopes(entry.task))
            case Started():
                self.processes, self.scope = (entry.process, entry.graph), entry.scope
            case Spawned():
                parent = entry.parent or entry.task.rpartition("/")[0]
                self.spawned[parent][entry.task] = entry
                self.positions[entry.node or parent, bool(entry.nodes)].add(entry.at_position)
            case Migrated():
                self.former_keys |= entry.tasks
            case Looped():
                self.loop_turns[entry.counter] = entry.turn
                self.loop_answers[entry.task] = entry

    def _note_reply(self, entry: ModelCalled | StepEnded) -> None:
        """A task that failed may have failed on a bad reply, so it asks afresh. An outage is no fault of a reply."""
        root = root_of(entry.task)
        if isinstance(entry, StepEnded) and entry.call and self.history(entry.call).down:
            return
        if isinstance(entry, ModelCalled):
            if not entry.parent and not entry.error:
                self.replies[root].setdefault(entry.task, []).append(entry)
        elif root in self.replies and (entry.outcome == "failed" or (entry.outcome == "done" and root == entry.task)):
            self.replies[root] = {
                key: each for key, each in self.replies[root].items() if entry.task not in scopes(key)
            }

    def _note_key(self, entry: Intent | StepEnded) -> None:
        """LangGraph's id of a task changes when a deploy gives its node another edge. Its first one stays its key."""
        if self.durable and (key := root_of(entry.task)) not in self.root_keys and _TASK_ID.fullmatch(key):
            is_root = key == entry.task
            if not entry.branch:
                node = entry.step if is_root else entry.step.partition("/")[0]
                self.former_keys.setdefault(f"{node}@{entry.number}", key)
                self.root_keys.add(key)

    def add_own_decision(self, decided: Decided) -> None:
        """A decision that no person made, so nothing else has closed its review."""
        self.add(decided)

    def wake_by(self, moment: datetime) -> None:
        """If the run parks, have it woken no later than this."""
        self.wake_at = min(self.wake_at or moment, moment)

    @property
    def holds_lease(self) -> bool:
        return True

    async def commit(self) -> None:
        """Return once every entry is durable."""

    def commit_soon(self) -> None:
        """Have the entries committed shortly, without waiting for it."""

    async def land_flights(self) -> None:
        """Stop the calls that outlived their node. One in the middle of a send first records its outcome."""
        while flights := list(self.flights.values()):
            for caller, _ in flights:
                if caller:
                    caller.cancel()
            await asyncio.wait([landed for _, landed in flights])

    def blind(self, text: str) -> str:
        """A stand-in for a business key, which may be personal. Each tenant's are its own."""
        return sha256(f"{self.scope.tenant} {text}".encode(errors="backslashreplace")).hexdigest()

    def publish(self, result: Result) -> None:
        """Let later runs adopt the result of a call that holds a business key."""
        self._claimed_results[result.call] = result

    async def result_of(self, claim: Claim, *, adopting: bool = False) -> Result | None:
        return self._claimed_results.get(claim.call)


class DurableRecorder(Recorder):
    """A journal in PostgreSQL, written under a lease."""

    durable = True
    database: Database

    def __init__(
        self, committer: Committer, lease: Lease, chain: Chain, entries: list[Entry], settings: Settings
    ) -> None:
        super().__init__(chain.run_id, settings)
        self.shared = SharedInDatabase(committer, lease)
        self.event_loop = asyncio.get_running_loop()
        self.database = committer.database
        self._lease = lease
        self._chain = chain
        lease.seal = lambda: chain.seal
        for entry in entries:
            super().add(entry)

    def add(self, entry: Entry) -> None:
        with self._lease.staging:
            row = self._chain.append(entry)
            staged = self._lease.staged
            staged.entries.append(row)
            if isinstance(entry, ReviewOpened):
                staged.statements.append(("open_review", review_row(entry, self.run_id, row[1], self.started)))
            super().add(entry)
        for watcher in self.watchers:
            watcher(self, entry)

    def add_own_decision(self, decided: Decided) -> None:
        self.add(decided)
        closing = {"id": decided.review, "decision": decided.decision, "by": decided.by}
        self._lease.staged.statements.append(("close_review", closing))

    @property
    def holds_lease(self) -> bool:
        return self._lease.is_held

    async def commit(self) -> None:
        await self._lease.commit()

    def commit_soon(self) -> None:
        self._lease.commit_soon()

    def blind(self, text: str) -> str:
        return self._chain.key.sign("business key", f"{self.scope.tenant} {text}").hex()

    def publish(self, result: Result) -> None:
        """Later runs read it from this run's journal."""

    async def result_of(self, claim: Claim, *, adopting: bool = False) -> Result | None:
        """Another person's data comes into this run only to be adopted, and is then forgotten with them."""
        if adopting:
            await self.database.all("inherit_people", id=self.run_id, others=[claim.run_id])
        elif await self.database.all("has_other_people", id=self.run_id, other=claim.run_id):
            return None
        journal = await read_journal(self.database, self._chain.key, claim.run_id)
        results = (entry for entry in journal.entries if isinstance(entry, Result))
        return next((result for result in results if result.call == claim.call), None)


current_recorder: ContextVar[Recorder | None] = ContextVar("nightclerk_recorder", default=None)
