"""`nightclerk why`: who decided what in a run, and what stopped it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import typer

from nightclerk.cli.opening import read_run
from nightclerk.cli.options import AsJson, ProjectFolder, RunOrKey
from nightclerk.cli.output.printing import (
    brief,
    complain,
    print_json,
    print_review,
    print_table,
    say,
    status_text,
    text,
)

if TYPE_CHECKING:
    from nightclerk.core.journal.entries import Entry
    from nightclerk.runtime.runs import Run


def why(name: RunOrKey, project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Say how a run came to be as it is: each person's decision with its reason, and the call that stopped it."""
    run, journal = read_run(project, name)
    report = explain(run, journal.entries)
    print_json(report) if as_json else print_explanation(run, report)
    if journal.problem:
        complain(f"The journal of {run.id} was read only as far as it can be trusted: {journal.problem}.")
        raise typer.Exit(1)


def explain(run: "Run", entries: list["Entry"]) -> dict[str, Any]:
    from nightclerk.core.journal.entries import Failure

    failures = (each for each in reversed(entries) if isinstance(each, Failure))
    failed = next((each for each in failures if run.error and each.message in run.error.message), None)
    call = failed and failed.model_dump(include={"step", "tool", "args", "error", "message", "reply"})
    return {"id": run.id, "status": run.status, "events": list(_events(entries)), "error": run.error, "call": call}


def print_explanation(run: "Run", report: dict[str, Any]) -> None:
    say(text(run.id, "bold"), f"  {run.graph}  ", status_text(run.status))
    headings = ("time", "step", "event", "person", "address", "reason")
    rows = ({**each, "time": f"{each['time'].astimezone():%Y-%m-%d %H:%M:%S %z}"} for each in report["events"])
    print_table(headings, ([row[name] for name in headings] for row in rows))
    if run.error:
        say(text("error     ", "dim"), f"{run.error.kind}: {run.error.message}")
    if call := report["call"]:
        say(text("call      ", "dim"), f"{call['tool']} {brief(call['args'], 2000)}, in step {call['step']}")
        if call["reply"] is not None:
            say(text("reply     ", "dim"), call["reply"] if isinstance(call["reply"], str) else brief(call["reply"]))
    for review in run.reviews:
        print_review(review)


def _events(entries: list["Entry"]) -> Iterator[dict[str, Any]]:
    from nightclerk.core.journal.entries import Decided, Requested, ReviewOpened, Started

    reviews = {each.id: each for each in entries if isinstance(each, ReviewOpened)}
    for entry in entries:
        match entry:
            case Started():
                told = {"event": "start", "person": entry.caller and entry.caller.who}
            case Requested():
                told = {"event": entry.action, "person": entry.by or (entry.caller and entry.caller.who)}
            case Decided() if entry.decision != "withdrawn":
                is_an_event = reviews[entry.review].events and entry.decision == "respond"
                event = entry.value["event"] if is_an_event else f"{entry.decision} {entry.tool or ''}".strip()
                told = {"step": entry.step, "event": event, "person": entry.by, "reason": entry.note}
            case _:
                continue
        yield {"time": entry.at, "step": None, "address": entry.caller and entry.caller.address, "reason": None, **told}
