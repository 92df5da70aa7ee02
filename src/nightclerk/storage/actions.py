"""The record of what people did to no run in particular: holds, users, exports. A run's own is its journal."""

from datetime import datetime

from pydantic import BaseModel

from nightclerk.core.journal.callers import current_caller
from nightclerk.core.journal.entries import Caller
from nightclerk.storage.database import Database, Session


class Action(BaseModel):
    id: int
    at: datetime
    action: str
    subject: str
    detail: str | None
    by: str | None
    caller: Caller


async def record_action(
    database: Database | Session, action: str, subject: str, by: str | None = None, detail: str | None = None
) -> None:
    caller = current_caller()
    await database.all(
        "record_action",
        action=action,
        subject=subject,
        detail=detail,
        by=by or caller.who,
        caller=caller.model_dump_json(),
    )


async def list_actions(database: Database, *, before: int | None = None, limit: int = 100) -> list[Action]:
    """The newest first."""
    return [Action(**row) for row in await database.all("actions", before=before, limit=limit)]
