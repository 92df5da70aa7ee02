"""The page for talking with an agent."""

from fastapi import Request, Response

from nightclerk.conversations import can_converse
from nightclerk.core.labels import new_id
from nightclerk.core.settings import USER
from nightclerk.server.api.conversations import conversation_of, may_talk, streamed
from nightclerk.server.console.pages import Form, go_to, page, router
from nightclerk.server.gate import CurrentBackend, TheUser, needs

pages = router()


@pages.get("/chat", **needs(USER, "operator"))
async def chat(backend: CurrentBackend, user: TheUser, request: Request, process: str = "", name: str = "") -> Response:
    agents = [
        each.name
        for each in backend.runtime.code.processes.values()
        if can_converse(each) and may_talk(backend, user, each.name)
    ]
    if agents and not (process and name):
        return go_to("/chat", process=process or agents[0], name=name or new_id("c"))
    turns = await conversation_of(backend, user, process, name).turns() if agents else []
    told = {"agents": agents, "process": process, "name": name, "turns": turns, "key": new_id("m")}
    return await page(request, "chat", **told, has_model=bool(backend.settings.models_for("plan")))


@pages.post("/chat", **needs(USER, "operator"))
async def say(backend: CurrentBackend, user: TheUser, request: Request, form: Form) -> Response:
    """The script asks for a stream. A plain form gets the page again, once the turn rests."""
    process, name = form.get("process", ""), form.get("name", "")
    conversation = conversation_of(backend, user, process, name)
    if "review" in form:
        events = await conversation.confirm(form["review"], form.get("agreed") == "yes")
    else:
        events = await conversation.say(form.get("message", ""), key=form.get("key"))
    if request.headers.get("accept") == "text/event-stream":
        return streamed(backend, events)
    async for _ in events:
        pass
    return go_to("/chat", process=process, name=name)
