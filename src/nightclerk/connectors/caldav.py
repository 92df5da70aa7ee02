"""Calendars, over CalDAV."""

import asyncio
from collections.abc import Callable
from datetime import UTC, date, datetime
from ssl import SSLContext
from typing import Any, Unpack
from urllib.parse import quote, unquote

from nightclerk.connectors.auth import Auth
from nightclerk.connectors.http import Service, current_address, malformed
from nightclerk.connectors.importing import Imported, Operation, Options, described, tools_for
from nightclerk.core.errors import ToolError, needing
from nightclerk.core.journal.entries import Effect
from nightclerk.execution.tools.schema_signature import Schemas
from nightclerk.execution.tools.sends import idempotency_key

with needing("calendar"):
    import icalendar
    import recurring_ical_events
    from defusedxml import ElementTree

_TEXT = {"type": "string"}
_TIME = {"type": "string", "format": "date-time", "description": "With its offset, such as 2026-03-01T09:00+08:00."}
_PEOPLE = {"type": "array", "items": {"type": "string", "pattern": r"^[^\s@:;,\"]+@[^\s@:;,\"]+$"}}
_PARTS = {"summary": _TEXT, "start": _TIME, "end": _TIME, "location": _TEXT, "description": _TEXT, "attendees": _PEOPLE}
_CALENDAR = {"type": "string", "pattern": r"^[^/.][^/]*$", "description": "A calendar within the tool's address."}
_EVENT = described(
    ["id", "summary", "start", "end", "busy"], id=_TEXT, calendar=_TEXT, busy={"type": "boolean"}, **_PARTS
)
_QUERY = """<C:calendar-query xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">
<D:prop><C:calendar-data/></D:prop>
<C:filter><C:comp-filter name="VCALENDAR"><C:comp-filter name="VEVENT">
<C:time-range start="{:%Y%m%dT%H%M%SZ}" end="{:%Y%m%dT%H%M%SZ}"/>
</C:comp-filter></C:comp-filter></C:filter>
</C:calendar-query>"""
_MOST_EVENTS = 5000


def from_caldav(
    base_url: str | Callable[[], str],
    *,
    auth: Auth | None = None,
    tls: SSLContext | None = None,
    **options: Unpack[Options],
) -> Imported:
    """The tools `list_events`, `create_event` and `delete_event`, for the calendar at this address or one within it."""
    host = f"{base_url.__name__}()" if callable(base_url) else Service(base_url, auth, tls).host

    async def calendar_for(given: dict[str, Any]) -> Service:
        within = f"{quote(given['calendar'], safe='@')}/" if "calendar" in given else ""
        return Service(f"{(await asyncio.to_thread(current_address, base_url)).rstrip('/')}/{within}", auth, tls)

    async def list_events(effect: Effect, given: dict[str, Any]) -> list[dict[str, Any]]:
        (start, end), service = _span(given), await calendar_for(given)
        headers = {"depth": "1", "content-type": "application/xml; charset=utf-8"}
        reply, events = await service.send("REPORT", headers=headers, content=_QUERY.format(start, end)), []
        try:
            root = ElementTree.fromstring(reply.content, forbid_dtd=True)
            if root.tag != "{DAV:}multistatus":
                raise ValueError
            for item in root.iterfind("{DAV:}response"):
                name = unquote(item.findtext("{DAV:}href").rpartition("/")[2])
                if text := item.findtext(".//{urn:ietf:params:xml:ns:caldav}calendar-data"):
                    for event in recurring_ical_events.of(icalendar.Calendar.from_ical(text)).after(start):
                        if _moment(event.start) >= end:
                            break
                        events.append((_moment(event.start), _told(name, event, given)))
                        if len(events) > _MOST_EVENTS:
                            raise ToolError("output_invalid", f"It has more than {_MOST_EVENTS:,} events in that time.")
        except (ElementTree.ParseError, ValueError, AttributeError, LookupError):
            raise malformed(reply, "a CalDAV report") from None
        return [event for _, event in sorted(events, key=lambda each: each[0])]

    async def create_event(effect: Effect, given: dict[str, Any]) -> dict[str, Any]:
        (start, end), event, key = _span(given), icalendar.Event(), idempotency_key()
        parts = {"uid": key, "dtstamp": datetime.now(UTC), "dtstart": start, "dtend": end}
        for name, value in (
            parts | {each: given[each] for each in ("summary", "location", "description") if each in given}
        ).items():
            event.add(name, value)
        for address in given.get("attendees", ()):
            event.add("attendee", f"mailto:{address}")
        calendar = icalendar.Calendar({"prodid": "-//Nightclerk//EN", "version": "2.0"})
        calendar.add_component(event)
        # The call's key names the event, so 412 says that an earlier send made it.
        headers = {"if-none-match": "*", "content-type": "text/calendar; charset=utf-8"}
        service = await calendar_for(given)
        reply = await service.send("PUT", f"/{key}.ics", headers=headers, content=calendar.to_ical(), also_fine=[412])
        if reply.status_code == 200 and "html" in reply.headers.get("content-type", ""):
            raise malformed(reply, "CalDAV's")
        return _told(f"{key}.ics", event, given)

    async def delete_event(effect: Effect, given: dict[str, Any]) -> None:
        if given["id"] in ("", ".", "..") or "/" in given["id"]:
            raise ToolError("input_invalid", "id: that is not the id of an event.")
        await (await calendar_for(given)).send("DELETE", f"/{quote(given['id'], safe='')}", also_fine=[404])

    listing = Schemas(
        described(["start", "end"], start=_TIME, end=_TIME, calendar=_CALENDAR), {"type": "array", "items": _EVENT}
    )
    creation = Schemas(described(["summary", "start", "end"], calendar=_CALENDAR, **_PARTS), _EVENT)
    deletion = Schemas(described(["id"], id=_TEXT, calendar=_CALENDAR), {"type": "null"})
    operations = {
        "list_events": lambda: Operation(
            "The events that overlap a time, with each repeat.", "read", listing, list_events
        ),
        "create_event": lambda: Operation("Put an event in the calendar.", "idempotent", creation, create_event),
        "delete_event": lambda: Operation(
            "Remove an event, with all its repeats.", "idempotent", deletion, delete_event
        ),
    }
    return tools_for(host, host, operations, options)


def _span(given: dict[str, Any]) -> tuple[datetime, datetime]:
    try:
        start, end = (datetime.fromisoformat(given[name]) for name in ("start", "end"))
    except ValueError as error:
        raise ToolError("input_invalid", f"{error}.") from None
    if not (start.tzinfo and end.tzinfo and start < end):
        raise ToolError("input_invalid", "start and end each need a time zone, and start must be the earlier.")
    return start.astimezone(UTC), end.astimezone(UTC)


def _moment(when: date) -> datetime:
    """A whole day or a floating time has no zone, and is sorted as if in UTC."""
    moment = when if isinstance(when, datetime) else datetime(when.year, when.month, when.day, tzinfo=UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _told(name: str, event: Any, given: dict[str, Any]) -> dict[str, Any]:
    told = {
        "id": name,
        "summary": str(event.get("summary", "")),
        "start": event.start.isoformat(),
        "end": event.end.isoformat(),
    }
    told |= {each: str(event[each]) for each in ("location", "description") if each in event}
    told |= {"calendar": given["calendar"]} if "calendar" in given else {}
    busy = event.get("transp") != "TRANSPARENT" and event.get("status") != "CANCELLED"
    return {**told, "attendees": [each.email for each in event.attendees], "busy": busy}
