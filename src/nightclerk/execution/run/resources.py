"""What the runs of one open project share."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.settings import Settings
from nightclerk.storage.database import Database

T = TypeVar("T")


@dataclass
class Resources:
    """`cleanup` is closed with the project."""

    root: Path
    settings: Settings
    database: Database
    key: JournalKey
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)
    _made: dict[object, Any] = field(default_factory=dict)

    def shared(self, make: Callable[["Resources"], T]) -> T:
        """A feature's own object for this project, made when it is first asked for."""
        if make not in self._made:
            self._made[make] = make(self)
        made: T = self._made[make]
        return made
