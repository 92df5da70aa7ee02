"""What is remembered about a person, and the lessons."""

from typing import Annotated

from fastapi import Header, Response
from pydantic import BaseModel, Field

from nightclerk.core.scope import on_behalf_of
from nightclerk.lessons import records as stored
from nightclerk.people.client import Forgotten, People
from nightclerk.people.personal import Fact, personal_of
from nightclerk.people.weights import Preference
from nightclerk.server.api.shapes import Body, route, router
from nightclerk.server.gate import CurrentBackend, TheUser
from nightclerk.server.replies import Reply

people, lessons = router("people"), router("lessons")


class Remembered(BaseModel):
    facts: list[Fact]
    preferences: dict[str, dict[str, Preference]]


class Use(Body):
    subject: str = Field(min_length=1, max_length=200)
    option: str = Field(min_length=1, max_length=200)
    used: bool


@people.get("/v1/people/{person:path}", **route(Remembered, "operator", also=(404,)))
async def read_person(backend: CurrentBackend, person: str) -> Response:
    """Their facts and preferences."""
    personal = personal_of(backend.runtime.resources)
    with on_behalf_of(person):
        return Reply({"facts": await personal.facts(), "preferences": await personal.preferences()})


@people.post("/v1/people/{person:path}/uses", **route(Preference, "operator", also=(404,)))
async def note_use(
    backend: CurrentBackend, person: str, use: Use, idempotency_key: Annotated[str | None, Header()] = None
) -> Response:
    """Count that they used an option, or skipped it."""
    with on_behalf_of(person):
        return Reply(
            await People(backend.runner()).note_use(use.subject, use.option, used=use.used, key=idempotency_key)
        )


@people.delete("/v1/people/{person:path}", **route(Forgotten, "admin", also=(404, 409)))
async def forget_person(backend: CurrentBackend, user: TheUser, person: str, cancel: bool = False) -> Response:
    """Erase their data, for good. With `cancel`, their unfinished runs are cancelled first."""
    return Reply(await People(backend.runner()).forget(person, by=user.name, cancel=cancel))


@lessons.get("/v1/lessons", **route(list[stored.StoredLesson], "viewer"))
async def list_lessons(backend: CurrentBackend, status: stored.Standing | None = None) -> Response:
    """The newest first. A proposed one is decided as a review."""
    return Reply(await stored.Lessons(backend.database).lessons(status))
