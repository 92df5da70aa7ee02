"""The database's clock, so that a deadline means the same on every machine. With no database, it is the machine's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

# It goes on while a machine sleeps, and no correction of the wall clock moves it.
_steady = partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
_offset: float | None = None
_set_aside = 0


def timestamp() -> float:
    return time.time() if _offset is None or _set_aside else _steady() + _offset


def now() -> datetime:
    return datetime.fromtimestamp(timestamp(), UTC)


class Reading:
    """Made just before the database is asked for its time."""

    def __init__(self) -> None:
        self._asked = _steady()

    def answered(self, moment: datetime) -> None:
        """The database read its clock between the question and now. Ours moves only as far as that requires."""
        global _offset
        offset = time.time() - _steady() if _offset is None else _offset
        _offset = min(max(offset, moment.timestamp() - _steady()), moment.timestamp() - self._asked)


@contextmanager
def of_this_machine() -> Iterator[None]:
    """For a replay, which moves the machine's clock."""
    global _set_aside
    _set_aside += 1
    try:
        yield
    finally:
        _set_aside -= 1
