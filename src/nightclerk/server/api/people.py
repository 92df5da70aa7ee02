"""What is remembered about a person, and the lessons."""

from typing import Annotated

from fastapi import Header, Response
from pydantic import BaseModel, Field

from nightclerk.engine.people import Forgotten
from nightclerk.memory import lessons as stored
from nightclerk.memory.personal import Fact
from nightclerk.memory.preferences import Preference
from nightclerk.server.api.shapes import Body, route, router
from nightclerk.server.gate import TheDesk, TheUser
from nightclerk.server.replies import Reply
from nightclerk.store.scope import on_behalf_of

people, lessons = router("people"), router("lessons")


class Remembered(BaseModel):
    facts: list[Fact]
    preferences: dict[str, dict[str, Preference]]


class Use(Body):
    subject: str = Field(min_length=1, max_length=200)
    option: str = Field(min_length=1, max_length=200)
    used: bool


@people.get("/v1/people/{person:path}", **route(Remembered, "operator", also=(404,)))
async def read_person(desk: TheDesk, person: str) -> Response:
    """Their facts and preferences."""
    personal = desk.office.personal
    with on_behalf_of(person):
        return Reply({"facts": await personal.facts(), "preferences": await personal.preferences()})


@people.post("/v1/people/{person:path}/uses", **route(Preference, "operator", also=(404,)))
async def note_use(
    desk: TheDesk, person: str, use: Use, idempotency_key: Annotated[str | None, Header()] = None
) -> Response:
    """Count that they used an option, or skipped it."""
    with on_behalf_of(person):
        return Reply(await desk.clerk().people.note_use(use.subject, use.option, used=use.used, key=idempotency_key))


@people.delete("/v1/people/{person:path}", **route(Forgotten, "admin", also=(404, 409)))
async def forget_person(desk: TheDesk, user: TheUser, person: str, cancel: bool = False) -> Response:
    """Erase their data, for good. With `cancel`, their unfinished runs are cancelled first."""
    return Reply(await desk.clerk().people.forget(person, by=user.name, cancel=cancel))


@lessons.get("/v1/lessons", **route(list[stored.StoredLesson], "viewer"))
async def list_lessons(desk: TheDesk, status: stored.Standing | None = None) -> Response:
    """The newest first. A proposed one is decided as a review."""
    return Reply(await stored.list_lessons(desk.database, status))
