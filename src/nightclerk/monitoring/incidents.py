"""Incidents as they are stored and shown: errors that keep coming, or an alert from outside."""

import json
from datetime import datetime, timedelta
from typing import Any, Literal

from psycopg.rows import DictRow
from pydantic import BaseModel, Field

from nightclerk.core.errors import NotFoundError, UsageError, shorten
from nightclerk.core.journal.entries import to_json
from nightclerk.core.labels import could_be_an_id, new_id
from nightclerk.core.masking import mask
from nightclerk.monitoring.causes import Finding
from nightclerk.storage.actions import record_action
from nightclerk.storage.database import Database

# With no error for this long an incident is over, and its remedy is taken to have worked.
QUIET = timedelta(hours=1)
_ACTIONS = {"hold": "held", "release": "released", "reset": "closed the breaker of"}


class Remedy(BaseModel):
    """What was done about an earlier incident of the kind. It `worked` if the trouble then stayed away for an hour."""

    incident: str
    at: datetime
    remedy: str
    worked: bool


class Measurement(BaseModel):
    """The configured Prometheus query, with its series or else the `problem`."""

    query: str
    series: list[dict[str, Any]] = Field(default_factory=list)
    problem: str | None = None


class Report(BaseModel):
    """`shared` is what `analysed` runs with the error have and `compared` good runs lack."""

    source: str | None = None
    kind: str | None = None
    message: str = ""
    examples: list[str] = Field(default_factory=list)
    shared: list[Finding] = Field(default_factory=list)
    analysed: int = 0
    compared: int = 0
    labels: dict[str, str] = Field(default_factory=dict)
    measurement: Measurement | None = None
    earlier: list[Remedy] = Field(default_factory=list)


class Incident(BaseModel):
    id: str
    cause: Literal["errors", "alert"]
    title: str
    tool: str | None = None
    runs: int = 0
    since: datetime
    last_at: datetime
    report: Report
    playbook_run: str | None = None
    resolved_at: datetime | None = None
    resolved_by: str | None = None
    remedy: str | None = None

    @classmethod
    def of(cls, row: DictRow) -> "Incident":
        return cls(**{**row, "report": json.loads(row["report"])})

    @property
    def summary(self) -> str:
        """For a notice or a ticket. It leaves out the error's own text, which may quote a customer."""
        report = self.report
        worked = next((f"This worked before: {each.remedy}" for each in report.earlier if each.worked), None)
        opening = report.message if self.cause == "alert" else f"{self.runs} runs so far."
        return str(mask("\n".join(filter(None, (opening, *map(str, report.shared), worked)))))


async def get_incident(database: Database, incident_id: str) -> Incident:
    row = await database.one("incident", id=incident_id) if could_be_an_id(incident_id) else None
    if row is None:
        raise NotFoundError(f"There is no incident {shorten(incident_id, 60)!r}.")
    return Incident.of(row)


async def list_incidents(database: Database, after: str | None, limit: int) -> list[Incident]:
    """The newest first."""
    after = (await get_incident(database, after)).id if after else None
    return [Incident.of(row) for row in await database.all("incidents", after=after, limit=limit)]


async def open_incident(database: Database, key: str, report: Report, **fields: Any) -> None:
    """Unless one with this key is open, or this very one has been."""
    report.earlier = await _remedies(database, key, fields["since"])
    await database.all("open_incident", id=new_id("i"), key=key, report=stored(report), **fields)


async def resolve(database: Database, incident: Incident, by: str, remedy: str | None = None) -> None:
    """One that is already resolved only takes the remedy."""
    if remedy and not (len(remedy) <= 2000 and remedy.replace("\n", "").replace("\r", "").isprintable()):
        raise UsageError("A remedy is printable text of up to 2,000 characters.")
    await database.all("resolve_incident", id=incident.id, by=by, remedy=(remedy or "").strip() or None)
    await record_action(database, "resolve", incident.id, by)


def stored(report: Report) -> str:
    return to_json(report.model_dump())


async def _remedies(database: Database, key: str, began: datetime) -> list[Remedy]:
    found = []
    for earlier in map(Incident.of, await database.all("incidents_of_key", key=key)):
        if earlier.resolved_at and (remedy := earlier.remedy or await _what_was_done(database, earlier)):
            worked = began - earlier.last_at >= QUIET
            found.append(Remedy(incident=earlier.id, at=earlier.resolved_at, remedy=remedy, worked=worked))
        began = earlier.since
    return found[:5]


async def _what_was_done(database: Database, incident: Incident) -> str:
    """Where nobody wrote it down."""
    assert incident.resolved_at is not None
    until = incident.resolved_at + timedelta(minutes=1)  # A playbook releases its tool just after.
    rows = await database.all("actions_on", subject=incident.tool, since=incident.since, until=until)
    done = [f"{words} {incident.tool}" for action, words in _ACTIONS.items() if {"action": action} in rows]
    return ", ".join([*([f"ran the playbook ({incident.playbook_run})"] if incident.playbook_run else []), *done])
