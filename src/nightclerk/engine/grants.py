"""What a stretch is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nightclerk.engine.loading import Code
from nightclerk.engine.project import Project
from nightclerk.journal.chain import Chain, JournalKey
from nightclerk.journal.entries import Entry, Requested, Started
from nightclerk.journal.recorder import Watcher
from nightclerk.memory.knowledge import Knowledge
from nightclerk.memory.personal import Personal
from nightclerk.store.commits import Committer, Lease
from nightclerk.store.saver import Saver
from nightclerk.tools.renames import LimitedTools


@dataclass
class Office:
    """What all of a process's runs share. `other_code` says that a worker with other graphs is alive."""

    project: Project
    code: Code
    key: JournalKey
    committer: Committer
    saver: Saver
    build: str
    knowledge: Knowledge
    personal: Personal
    limited: LimitedTools
    other_code: bool = False
    watchers: list[Watcher] = field(default_factory=list)
    # Each is given a run's id and the text that its model has written so far.
    listeners: list[Callable[[str, str], None]] = field(default_factory=list)

    def tell(self, run_id: str, text: str) -> None:
        for listener in self.listeners:
            listener(run_id, text)


@dataclass
class Grant:
    """A lease, with the run as it stood when the lease was granted.

    `crashes` counts the holders in a row that died on it. A run that is `new` has never had a holder.
    """

    lease: Lease
    chain: Chain
    entries: list[Entry]
    now: datetime
    new: bool = False
    letters: list[str] = field(default_factory=list)
    summary: str = "{}"
    crashes: int = 0
    restored_at: datetime | None = None
    request: Requested | None = None
    update: dict[str, Any] | None = None

    @property
    def started(self) -> Started:
        assert isinstance(self.entries[0], Started)
        return self.entries[0]
