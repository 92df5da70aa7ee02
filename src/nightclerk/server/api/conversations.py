"""Conversations with an agent, streamed as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header, Query, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import Field, StrictBool

from nightclerk.conversations import Conversation, Event, Turn
from nightclerk.core.errors import ForbiddenError, StorageError
from nightclerk.core.scope import on_behalf_of
from nightclerk.core.settings import USER, ProcessSettings
from nightclerk.server.api.events import STREAM
from nightclerk.server.api.shapes import Body, Limit, route, router
from nightclerk.server.backend import Backend
from nightclerk.server.gate import CurrentBackend, TheUser
from nightclerk.server.personal_data import hide_personal_data
from nightclerk.server.replies import Reply, as_json
from nightclerk.storage.stores.users import Bearer

conversations = router("conversations")

Whose = Annotated[str | None, Query(description="An operator may speak for a user. By default, the caller.")]
_PATH = "/v1/conversations/{graph}/{name}"
_STREAMED = {"response_class": Response, **route(None, USER, "operator", also=(404,), others={200: STREAM})}


class Message(Body):
    message: str = Field(min_length=1, max_length=20_000)


class Confirmation(Body):
    review: str
    agreed: StrictBool


def may_talk(backend: Backend, bearer: Bearer, graph: str) -> bool:
    process = backend.settings.processes.get(graph) or ProcessSettings()
    return any(backend.settings.allows(bearer.roles, role) for role in ("operator", process.talks_with))


def conversation_of(backend: Backend, bearer: Bearer, graph: str, name: str, user: str | None = None) -> Conversation:
    if not may_talk(backend, bearer, graph):
        raise ForbiddenError("That agent does not talk with your role. See talks_with in nightclerk.toml.")
    is_staff = backend.settings.allows(bearer.roles, "operator")
    if user not in (None, bearer.name) and not is_staff:
        raise ForbiddenError("Speaking for someone else needs the role operator.")
    hide_personal_data(False)  # It is their own, or they are an operator.
    with on_behalf_of(bearer.name if user is None else user):
        return Conversation(backend.runner(1), graph, name, staff=is_staff and user is None)


def streamed(backend: Backend, events: AsyncIterator[Event]) -> Response:
    async def lines() -> AsyncIterator[bytes]:
        with suppress(StorageError):  # The turn goes on without its listener.
            async for event in events:
                yield format_sse_event(data_str=as_json(event), event=event.kind)

    return EventSourceResponse(lines(), headers={"x-accel-buffering": "no"})


@conversations.get(_PATH, **route(list[Turn], USER, "operator", also=(404,)))
async def read_conversation(
    backend: CurrentBackend, bearer: TheUser, graph: str, name: str, user: Whose = None, limit: Limit = 50
) -> Response:
    """Its latest turns, oldest first."""
    return Reply(await conversation_of(backend, bearer, graph, name, user).turns(limit))


@conversations.post(f"{_PATH}/messages", **_STREAMED)
async def say(
    backend: CurrentBackend,
    bearer: TheUser,
    graph: str,
    name: str,
    said: Message,
    user: Whose = None,
    idempotency_key: Annotated[str | None, Header()] = None,
) -> Response:
    """Streams `token` and `step` events, and ends with `reply`, `confirm`, `waiting` or `failed`."""
    return streamed(
        backend, await conversation_of(backend, bearer, graph, name, user).say(said.message, key=idempotency_key)
    )


@conversations.post(f"{_PATH}/confirmations", **_STREAMED)
async def confirm(
    backend: CurrentBackend, bearer: TheUser, graph: str, name: str, answer: Confirmation, user: Whose = None
) -> Response:
    """Answer a `confirm` event. The rest of its turn is streamed."""
    return streamed(
        backend, await conversation_of(backend, bearer, graph, name, user).confirm(answer.review, answer.agreed)
    )
