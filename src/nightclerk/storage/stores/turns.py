"""The runs of one conversation, in their order."""

from datetime import datetime
from typing import NamedTuple

from nightclerk.core.statuses import Status
from nightclerk.storage.queries import Sealed, SealedJson, Store, row, rows, statement
from nightclerk.storage.stores.runs import RUN_COLUMNS, WAKE, RunRow


class EarlierTurn(NamedTuple):
    id: str
    status: Status
    summary: SealedJson
    must_wait: bool


class EndedCall(NamedTuple):
    seq: int
    at: datetime
    kind: str
    payload: Sealed


class Turns(Store):
    @rows(RunRow)
    def turns(self, conversation: str, limit: int) -> str:
        """The latest, newest first."""
        return f"""SELECT {RUN_COLUMNS}
            FROM nightclerk_runs WHERE conversation = %(conversation)s ORDER BY turn DESC LIMIT %(limit)s"""

    @rows(tuple[str, Status, datetime | None])
    def unfinished_turns(self, conversation: str) -> str:
        return """SELECT id, status, wake_at FROM nightclerk_runs
            WHERE conversation = %(conversation)s AND status IN ('queued', 'running', 'waiting', 'paused')
            ORDER BY turn"""

    @row(EarlierTurn)
    def turns_before(self, id: str, before: str | None) -> str:
        return """SELECT earlier.id, earlier.status, earlier.summary, EXISTS (
                SELECT FROM nightclerk_runs WHERE conversation = run.conversation AND turn < run.turn
                  AND status IN ('queued', 'running', 'waiting', 'paused')
            ) AS must_wait
            FROM nightclerk_runs AS run JOIN nightclerk_runs AS earlier ON earlier.conversation = run.conversation
                AND earlier.turn < run.turn
            WHERE run.id = %(id)s AND earlier.turn <
                coalesce((SELECT turn FROM nightclerk_runs WHERE id = %(before)s), run.turn)
            ORDER BY earlier.turn DESC LIMIT 1"""

    @row(str)
    def later_turn(self, id: str) -> str:
        return """SELECT later.id FROM nightclerk_runs AS run
            JOIN nightclerk_runs AS later ON later.conversation = run.conversation AND later.turn > run.turn
            WHERE run.id = %(id)s LIMIT 1"""

    @statement
    def wake_next_turn(self, id: str) -> str:
        return f"""{WAKE} (
                SELECT later.id FROM nightclerk_runs AS run
                JOIN nightclerk_runs AS later ON later.conversation = run.conversation AND later.turn > run.turn
                WHERE run.id = %(id)s AND later.status IN ('queued', 'running', 'waiting', 'paused')
                ORDER BY later.turn LIMIT 1
            )"""

    @rows(EndedCall)
    def calls_after(self, conversation: str, id: str, after: int) -> str:
        return """SELECT seq, at, kind, payload FROM nightclerk_journal
            WHERE run_id = %(id)s AND seq > %(after)s AND kind IN ('result', 'failure') AND payload IS NOT NULL
              AND (SELECT conversation = %(conversation)s FROM nightclerk_runs WHERE id = %(id)s)
            ORDER BY seq LIMIT 100"""
