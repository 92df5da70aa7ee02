"""A run's statuses, and the groups of them that code tells apart."""

from typing import Literal, get_args

from nightclerk.core.errors import UsageError, unknown

Status = Literal["queued", "running", "waiting", "paused", "completed", "failed", "rolled_back", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
RUNNABLE = ["queued", "running"]
# A run that failed has not ended, since it can be resumed.
ENDED = ("completed", "rolled_back", "cancelled")
WENT_BADLY = ("failed", "rolled_back", "cancelled")


def check_status(status: str | None) -> None:
    if status and status not in STATUSES:
        raise UsageError(unknown("status", status, STATUSES))
