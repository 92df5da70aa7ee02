"""Users and tokens, and the record of what they did."""

from typing import Annotated

from fastapi import Query, Response

from nightclerk.journal.actions import Action, list_actions
from nightclerk.server.api.shapes import Body, Limit, route, router
from nightclerk.server.gate import TheDesk
from nightclerk.server.replies import Reply
from nightclerk.server.users import NewToken, User, known_roles
from nightclerk.store.scope import DEFAULT_TENANT, on_behalf_of

users = router("users")


class Roles(Body):
    roles: list[str]


class NewUser(Roles):
    name: str
    tenant: str = DEFAULT_TENANT


@users.get("/v1/users", **route(list[User], "admin"))
async def list_users(desk: TheDesk) -> Response:
    """With their roles, and the ids of their tokens."""
    return Reply(await desk.users.all())


@users.post("/v1/users", status_code=201, **route(NewToken, "admin", also=(409,)))
async def add_user(desk: TheDesk, new: NewUser) -> Response:
    """The answer holds their first token."""
    with on_behalf_of(tenant=new.tenant):
        return Reply(await desk.users.add(new.name, new.roles, known_roles(desk.settings, desk.office.code)), 201)


@users.put("/v1/users/{name}", status_code=204, **route(None, "admin", also=(404,)))
async def set_roles(desk: TheDesk, name: str, given: Roles) -> None:
    """It takes effect at their next request."""
    await desk.users.set_roles(name, given.roles, known_roles(desk.settings, desk.office.code))


@users.delete("/v1/users/{name}", status_code=204, **route(None, "admin", also=(404,)))
async def remove_user(desk: TheDesk, name: str) -> None:
    """Their tokens and sessions go too."""
    await desk.users.remove(name)


@users.post("/v1/users/{name}/tokens", status_code=201, **route(NewToken, "admin", also=(404,)))
async def issue_token(desk: TheDesk, name: str) -> Response:
    """Their other tokens stay valid."""
    return Reply(await desk.users.issue(name), 201)


@users.delete("/v1/tokens/{id}", status_code=204, **route(None, "admin", also=(404,)))
async def revoke_token(desk: TheDesk, id: str) -> None:
    """The console sessions that it opened end with it."""
    await desk.users.revoke(id)


@users.get("/v1/actions", **route(list[Action], "admin"))
async def read_actions(
    desk: TheDesk, after: Annotated[int | None, Query(ge=0, lt=2**63)] = None, limit: Limit = 50
) -> Response:
    """What people did to no run in particular, newest first. `after` is the id of the last one on the page before."""
    return Reply(await list_actions(desk.database, before=after, limit=limit))
