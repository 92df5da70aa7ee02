"""The page for talking with an agent."""

from fastapi import Request, Response

from nightclerk.engine.conversations import can_converse
from nightclerk.journal.recorder import new_id
from nightclerk.server.api.conversations import conversation_of, may_talk, streamed
from nightclerk.server.console.pages import Form, go_to, page, router
from nightclerk.server.gate import TheDesk, TheUser, needs
from nightclerk.settings import USER

pages = router()


@pages.get("/chat", **needs(USER, "operator"))
async def chat(desk: TheDesk, user: TheUser, request: Request, process: str = "", name: str = "") -> Response:
    agents = [
        each.name
        for each in desk.office.code.processes.values()
        if can_converse(each) and may_talk(desk, user, each.name)
    ]
    if agents and not (process and name):
        return go_to("/chat", process=process or agents[0], name=name or new_id("c"))
    turns = await conversation_of(desk, user, process, name).turns() if agents else []
    told = {"agents": agents, "process": process, "name": name, "turns": turns, "key": new_id("m")}
    return await page(request, "chat", **told, has_model=bool(desk.settings.models_for("plan")))


@pages.post("/chat", **needs(USER, "operator"))
async def say(desk: TheDesk, user: TheUser, request: Request, form: Form) -> Response:
    """The script asks for a stream. A plain form gets the page again, once the turn rests."""
    process, name = form.get("process", ""), form.get("name", "")
    conversation = conversation_of(desk, user, process, name)
    if "review" in form:
        events = await conversation.confirm(form["review"], form.get("agreed") == "yes")
    else:
        events = await conversation.say(form.get("message", ""), key=form.get("key"))
    if request.headers.get("accept") == "text/event-stream":
        return streamed(desk, events)
    async for _ in events:
        pass
    return go_to("/chat", process=process, name=name)
