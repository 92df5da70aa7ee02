"""The record of what people did to no run in particular: holds, users, exports. A run's own is its journal."""

from datetime import datetime

from pydantic import BaseModel

from nightclerk.core.journal.callers import current_caller
from nightclerk.core.journal.entries import Caller
from nightclerk.storage.queries import Executor, Sealed, Store, rows, statement


class Action(BaseModel):
    id: int
    at: datetime
    action: str
    subject: str
    detail: Sealed | None
    by: str | None
    caller: Caller


class Actions(Store):
    @statement
    def record_action(self, action: str, subject: str, detail: Sealed | None, by: str | None, caller: str) -> str:
        return """INSERT INTO nightclerk_actions (action, subject, detail, by, caller)
            VALUES (%(action)s, %(subject)s, %(detail)s, %(by)s, %(caller)s::jsonb)"""

    @rows(Action)
    def actions(self, before: int | None, limit: int) -> str:
        return """SELECT * FROM nightclerk_actions WHERE id < coalesce(%(before)s, 9223372036854775807)
            ORDER BY id DESC LIMIT %(limit)s"""

    @rows(str)
    def actions_on(self, subject: str | None, since: datetime, until: datetime) -> str:
        return """SELECT DISTINCT action FROM nightclerk_actions
            WHERE subject = %(subject)s AND at BETWEEN %(since)s AND %(until)s"""


async def record_action(
    executor: Executor, action: str, subject: str, by: str | None = None, detail: str | None = None
) -> None:
    caller = current_caller()
    await Actions(executor).record_action(action, subject, detail, by or caller.who, caller.model_dump_json())
