"""The steps of graphs/contract_review.py."""

import asyncio
from typing import Literal

from pydantic import BaseModel
from typing_extensions import TypedDict

from nightclerk import ask
from nodes.contract_review import playbook
from nodes.contract_review.clauses import Clause, by_model, by_wording, passages
from nodes.contract_review.playbook import Flag
from nodes.reading import ReadBy, read_by
from tools.files import FileName, read_contract
from tools.legal import record_review

Verdict = Literal["accept", "negotiate", "decline"]
_FLAGS_SHOWN = 30


class Input(TypedDict):
    file: FileName


class Output(TypedDict, total=False):
    """It is `clear` only if every page was read and nothing was flagged. Otherwise it is the lawyer's verdict."""

    outcome: Literal["clear"] | Verdict
    clauses: list[Clause]
    flags: list[Flag]
    unreadable: list[int]
    review: str
    read_by: ReadBy


class State(Input, Output):
    pass


class Opinion(BaseModel):
    verdict: Verdict


async def find_clauses(state: State) -> Output:
    document = await read_contract(state["file"])
    found = await asyncio.to_thread(passages, document)
    clauses = await asyncio.to_thread(by_wording, found)
    more, answered = await by_model(found, clauses)
    return {"clauses": clauses + more, "unreadable": document.unreadable, "read_by": read_by(answered)}


def apply_playbook(state: State) -> Output:
    """A model's find never clears a contract by itself."""
    unread = [Flag(flag="A page could not be read.", place=f"page {page}") for page in state["unreadable"]]
    picked = [
        Flag(
            flag=f"Only a chat model took this for the {it.kind.replace('_', ' ')} clause.",
            place=it.place,
            quote=it.quote,
        )
        for it in state["clauses"]
        if it.by_model
    ]
    return {"flags": [*unread, *playbook.flags(state["clauses"]), *picked]}


def by_flags(state: State) -> str:
    return "ask_lawyer" if state["flags"] else "record"


async def ask_lawyer(state: State) -> Output:
    flags = state["flags"]
    lines = [
        f"{n}. {it.flag}{f' ({it.place})' if it.place else ''}{f' “{it.quote[:400]}”' if it.quote else ''}"
        for n, it in enumerate(flags[:_FLAGS_SHOWN], 1)
    ]
    more = [f"The run's output has {len(flags) - _FLAGS_SHOWN} more."] * (len(flags) > _FLAGS_SHOWN)
    return {
        "outcome": (await ask("\n".join([f"Review {state['file']}.", *lines, *more]), Opinion, role="legal")).verdict
    }


async def record(state: State) -> Output:
    outcome = state.get("outcome", "clear")
    review = await record_review(state["file"], outcome, [each.flag for each in state["flags"]])
    return {"outcome": outcome, "review": review.id}
