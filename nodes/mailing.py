"""Sends a run's one mail. While mail is down it tries again, and the run's output is there meanwhile."""

from typing import Any, Literal

from langgraph.graph import END, StateGraph
from typing_extensions import TypedDict

from nightclerk import ToolError, loop, wait
from tools.mail import send_email

_PAUSE_SECONDS = 900
_TRIES = 96


class Mailed(TypedDict, total=False):
    mail: Literal["sent", "later", "failed"]
    mail_problem: str | None


class Mailing(Mailed, total=False):
    letter: dict[str, Any]  # The arguments of send_email.


def add_mailing(builder: StateGraph[Any, Any, Any, Any]) -> None:
    """The steps from `send_mail` to the end."""
    builder.add_node(send_mail)
    builder.add_node("mail_again", loop("await_mail", at_most=_TRIES, otherwise="give_up_mail"))
    builder.add_node(await_mail)
    builder.add_node(give_up_mail)
    builder.add_conditional_edges("send_mail", _by_mail, ["mail_again", END])
    builder.add_edge("await_mail", "send_mail")


async def send_mail(state: Mailing) -> Mailed:
    """A send that may have gone out raises nothing here: it waits for a person, so no mail is repeated."""
    try:
        await send_email(**state["letter"])
    except ToolError as error:
        passing = error.kind in ("unavailable", "rate_limited", "permission_denied")
        return {"mail": "later" if passing else "failed", "mail_problem": error.message}
    return {"mail": "sent", "mail_problem": None}


async def await_mail(state: Mailing) -> None:
    await wait(_PAUSE_SECONDS)


def give_up_mail(state: Mailing) -> Mailed:
    return {"mail": "failed"}


def _by_mail(state: Mailing) -> str:
    return "mail_again" if state["mail"] == "later" else END
