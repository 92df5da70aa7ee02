"""Just enough CalDAV for the practice company's calendars. A report lists every event, whatever times it asks for."""

from datetime import UTC
from typing import Annotated
from xml.sax.saxutils import escape

from fastapi import Body, FastAPI, Response

from backoffice.company_records import Appointment
from backoffice.store import Store

_ITEM = "<response><href>{}</href><propstat><prop><C:calendar-data>{}</C:calendar-data></prop></propstat></response>"


def add_calendars(app: FastAPI, store: Store) -> None:
    @app.api_route("/calendars/{calendar}/", methods=["REPORT"], include_in_schema=False)
    def report(calendar: str) -> Response:
        with store.transaction() as records:
            events = [each for each in records.owned(Appointment, calendar) if each.ics or each.start]
        items = "".join(_ITEM.format(escape(each.id), escape(_ics(each))) for each in events)
        return Response(f'<multistatus xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">{items}</multistatus>', 207)

    @app.put("/calendars/{calendar}/{name}", include_in_schema=False)
    def put(calendar: str, name: str, ics: Annotated[bytes, Body()]) -> Response:
        with store.transaction() as records:
            if records.get(Appointment, name):
                return Response(status_code=412)
            records.put(name, Appointment(id=name, calendar=calendar, ics=ics.decode()), calendar)
        return Response(status_code=201)

    @app.delete("/calendars/{calendar}/{name}", include_in_schema=False)
    def delete(calendar: str, name: str) -> Response:
        with store.transaction() as records:
            records.put(name, Appointment(id=name, calendar=calendar), calendar)
        return Response(status_code=204)


def _ics(event: Appointment) -> str:
    if event.ics or not event.start:
        return event.ics or ""
    fields = [f"UID:{event.id}", f"SUMMARY:{event.summary}", f"DTSTART:{event.start.astimezone(UTC):%Y%m%dT%H%M%SZ}"]
    fields += [f"DURATION:PT{event.minutes}M", *([f"RRULE:{event.repeats}"] if event.repeats else [])]
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", *fields, "END:VEVENT", "END:VCALENDAR", ""])
