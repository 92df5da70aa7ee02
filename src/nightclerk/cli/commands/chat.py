"""`nightclerk chat`."""

import asyncio
import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

from nightclerk.cli.options import AsJson, ProjectFolder, system_user
from nightclerk.cli.output.printing import brief, complain, say, text
from nightclerk.core.errors import UsageError
from nightclerk.core.scope import current_scope, on_behalf_of

if TYPE_CHECKING:
    from nightclerk.conversations import Conversation, Event

_YES = {"y", "yes", "ok", "okay", "confirm", "是", "是的", "好", "好的", "确认", "可以"}
_NO = {"n", "no", "否", "不", "不要", "取消"}


def chat(
    graph: Annotated[str, typer.Argument(help="A process that is an agent.")] = "assistant",
    name: Annotated[
        str | None, typer.Option("--conversation", help="Go on with this one. By default, a new one.")
    ] = None,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """Talk with an agent, a line at a time, until the input ends. With --json, each event is a line."""
    from nightclerk.clerk import open_runner
    from nightclerk.conversations import Conversation
    from nightclerk.core.labels import new_id
    from nightclerk.models.chat import NO_MODEL

    async def talk() -> "Event | None":
        async with open_runner(project) as runner:
            conversation = Conversation(runner, graph, chosen, staff=user is None)
            if not runner.runtime.project.settings.models_for("plan"):
                raise UsageError(NO_MODEL)
            complain(f"To come back to this: nightclerk chat {graph} --conversation {chosen}")
            return await _talk(conversation, as_json)

    chosen, user = name or new_id("c"), current_scope().user
    with on_behalf_of(user or system_user()):
        last = asyncio.run(talk())
    raise typer.Exit(1 if last and last.kind == "failed" else 0)


async def _talk(conversation: "Conversation", as_json: bool) -> "Event | None":
    last = None
    for turn in () if as_json else (await conversation.turns(5))[:-1]:
        say(text(f"> {turn.message}\n{turn.outcome.text}", "dim"))
    if earlier := await conversation.turns(1):
        if not as_json:
            say(text(f"> {earlier[0].message}", "dim"))
        last = await _show(conversation.follow(earlier[0].outcome.run), as_json)
    while line := await _next_line():
        word = line.strip().casefold().rstrip(".!。！")
        try:
            if last and last.review and word in _YES | _NO:
                last = await _show(await conversation.confirm(last.review.id, word in _YES), as_json)
            elif word:
                last = await _show(await conversation.say(line.strip()), as_json)
        except UsageError as error:
            complain(str(error))
    return last


async def _next_line() -> str:
    """In a thread that does not keep the program from ending at Ctrl-C."""
    from nightclerk.execution.pipeline.call import in_thread

    if sys.stdin.isatty():
        print("> ", end="", flush=True)
    return str(await asyncio.wrap_future(in_thread(sys.stdin.readline)))


async def _show(events: AsyncIterator["Event"], as_json: bool) -> "Event":
    draft = ""
    async for event in events:
        if as_json:
            print(event.model_dump_json(), flush=True)
        elif event.kind == "token":
            draft += event.text
            print("".join(sign for sign in event.text if sign.isprintable() or sign in "\n\t"), end="", flush=True)
        else:
            if draft:
                print()
            if event.review:
                shown = (f"\n  {name}: {brief(value, 10**9)}" for name, value in (event.review.args or {}).items())
                say(text(event.text, "bold"), *shown, "\nyes or no?")
            elif event.kind != "reply" or event.text != draft:
                say(text(event.text, {"step": "dim", "failed": "red", "waiting": "yellow"}.get(event.kind, "")))
            for each in event.done:
                how = "sent" if each.get("happened", True) else "in doubt"
                say(text(f"  {how}: {each['tool']} {brief(each['args'])}", "dim"))
            if event.kind == "reply" and not event.done:  # Whatever the model says.
                say(text("  nothing was changed", "dim"))
            draft = ""
    return event
