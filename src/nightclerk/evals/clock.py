"""The wall clock of a simulation. It is the whole process's, so no real run may be under way beside one."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any

import time_machine

from nightclerk._upstream.internals import restoring_checkpoint_clock
from nightclerk.core.clock import of_this_machine


class Clock:
    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo
        self._traveller: Any = None

    @classmethod
    @contextmanager
    def set_to(cls, moment: datetime | None) -> Iterator["Clock"]:
        """With no moment, it is the real one until something skips ahead."""
        with restoring_checkpoint_clock(), ExitStack() as undo, of_this_machine():
            clock = cls(undo)
            if moment:
                clock._move_to(moment.timestamp())
            yield clock

    def skip(self, seconds: float) -> None:
        if seconds > 0:
            self._move_to(time.time() + seconds)

    def reach(self, moment: datetime) -> None:
        self.skip((moment - datetime.now(UTC)).total_seconds() + 0.001)

    def _move_to(self, timestamp: float) -> None:
        if self._traveller is None:
            self._traveller = self._undo.enter_context(time_machine.travel(timestamp))
        else:
            self._traveller.move_to(timestamp)
