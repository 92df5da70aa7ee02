"""Alertmanager's webhook. Each alert is an incident from when it fires until it resolves."""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

from nightclerk.core import clock
from nightclerk.core.errors import UsageError, shorten
from nightclerk.monitoring import incidents
from nightclerk.monitoring.incidents import Incidents
from nightclerk.storage.database import Database


class Alert(BaseModel):
    """The label `tool` names the tool that it is about."""

    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] = Field(default_factory=dict)
    starts_at: AwareDatetime = Field(alias="startsAt")
    fingerprint: Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{1,64}$")]


class Alerts(BaseModel):
    """Version 4 of Alertmanager's payload."""

    alerts: list[Alert] = Field(max_length=1000)


async def receive(database: Database, alerts: Alerts, tools: Collection[str]) -> None:
    """Alertmanager repeats itself, and each of its replicas may send the same thing."""
    if any(not 1970 <= alert.starts_at.year < 9999 for alert in alerts.alerts):
        raise UsageError("An alert's startsAt is before 1970, or too far ahead.")
    for alert in alerts.alerts:
        key, now = f"alert {alert.fingerprint}", clock.now()
        if alert.status == "firing":
            tool, said = alert.labels.get("tool"), alert.annotations
            title = said.get("summary") or alert.labels.get("alertname") or "An alert"
            title = shorten("".join(letter if letter.isprintable() else " " for letter in title), 200)
            report = incidents.Report(message=shorten(said.get("description", ""), 2000), labels=alert.labels)
            facts = {"title": title, "tool": tool if tool in tools else None, "since": alert.starts_at, "last_at": now}
            await incidents.open_incident(database, key, report, cause="alert", runs=0, **facts)
            continue
        for incident in await Incidents(database).incidents_of_key(key):
            if not incident.resolved_at and incident.since <= alert.starts_at:
                await Incidents(database).update_incident(incident.id, now, 0, incident.report.model_dump())
                await incidents.resolve(database, incident, "Alertmanager")
