"""Repairing history: which runs today's code would end differently, and running those again."""

from dataclasses import dataclass, field
from typing import Any

from nightclerk.engine.clerk import Clerk
from nightclerk.engine.compatibility import migrated_input
from nightclerk.engine.inheritance import Inheritance, lineage
from nightclerk.engine.runner import Terms
from nightclerk.engine.runs import Run, rerun_key, successor
from nightclerk.engine.selection import read_recording
from nightclerk.engine.shadow import DOUBTED_GUARD, Shadow
from nightclerk.errors import RefusedError
from nightclerk.evals.connections import Fence, within
from nightclerk.evals.differences import Difference, ending_of, from_the_record
from nightclerk.evals.rehearsal import Rehearsal, Script, Stage
from nightclerk.evals.replay import replay
from nightclerk.journal.entries import Decided, Rerun, Result, ReviewOpened
from nightclerk.journal.recording import Recording
from nightclerk.journal.tasks import Task
from nightclerk.journal.world import Send
from nightclerk.statuses import ENDED, RUNNABLE
from nightclerk.store import scope
from nightclerk.tools.call import Call
from nightclerk.tools.definition import Hook, Route


@dataclass(frozen=True)
class NewEffect:
    """`review` is why a person would be asked first."""

    tool: str
    args: dict[str, Any]
    review: str | None = None


@dataclass(frozen=True)
class Forecast:
    """`left_standing` are the run's writes that today's code would not make. A rerun does not undo them."""

    terms: Rerun
    difference: Difference | None
    ended: str
    ending: str
    output: Any
    new_effects: list[NewEffect] = field(default_factory=list)
    left_standing: list[NewEffect] = field(default_factory=list)

    @property
    def run_id(self) -> str:
        return self.terms.of


class _AsIfApplied(Inheritance, Shadow, Stage):
    """A rerun that sends no write, and takes every approval as given."""

    def __init__(self, earlier: list[Recording], terms: Rerun, script: Script) -> None:
        Inheritance.__init__(self, earlier, terms, script.code.tools)
        Shadow.__init__(self)
        self.fence = Fence()

    async def send(self, call: Call, route: Route, really: Send) -> Result:
        with within(None):  # It is a read, or is not sent.
            return await super().send(call, route, really)

    async def hook(self, call: Call, role: str, function: Hook) -> Any:
        with within(None):
            return await super().hook(call, role, function)

    def concerns(self, call: Call) -> dict[str, str]:
        return Inheritance.concerns(self, call) | Shadow.concerns(self, call)

    def decision(self, task: Task, review: ReviewOpened) -> Decided | None:
        return Inheritance.decision(self, task, review) or Shadow.decision(self, task, review)


async def why_not(clerk: Clerk, record: Recording, *, named: bool) -> str | None:
    """A run that was `named`, by its id or its status, is rerun even if a person stopped it."""
    run = await clerk.get(record.run_id)
    if later := await successor(clerk._database, clerk._office.key, run):
        return f"It was already rerun as {later}."
    if run.status in ("cancelled", "paused") and not named:
        return f"It was {run.status}. To rerun it all the same, give its id."
    return "It is under way." if run.status in RUNNABLE else None


async def preview(clerk: Clerk, script: Script, record: Recording, terms: Rerun, *, retry: bool) -> Forecast | None:
    """None if today's code does just what the run did. With `retry`, a run that failed is forecast all the same."""
    difference = None
    if not terms.live_reads:
        difference = next(iter((await replay(script, record, live_model=terms.live_model)).differences), None)
        if difference is None and not (retry and record.ending.error):
            return None
    world = _AsIfApplied(await lineage(clerk._database, clerk._office.key, record.run_id), terms, script)
    played = await Rehearsal(script, record.run_id, record.started, world).play()
    for step, address in world.fence.turned_back if world.fence else ():
        raise RefusedError(f"Step {step} connects to {address} outside any tool, which a rerun would repeat.")
    if terms.live_reads:
        differences = from_the_record(record, played, models=not terms.live_model, ignore=(), unordered=played.calls)
        if (difference := next(iter(differences), None)) is None and not (retry and record.ending.error):
            return None
    new = []
    for call in played.calls.values():
        if call.history.took_effect and not call.is_undo:
            reasons = [review.reason for review in call.history.reviews if review.concerns != [DOUBTED_GUARD]]
            new.append(NewEffect(call.tool or "", call.history.intents[-1].args, " ".join(reasons) or None))
    left = [NewEffect(call.tool or "", call.final_args) for call in world.not_asked_again()]
    return Forecast(terms, difference, record.ending.status, ending_of(played), played.output, new, left)


async def apply(clerk: Clerk, forecast: Forecast, *, by: str | None, detach: bool) -> Run:
    """Start the linked run. The one before it is cancelled first, so that nobody can resume it into the same writes."""
    runner, terms = clerk._runner, forecast.terms
    started = (await read_recording(runner.database, runner.office.key, terms.of)).started
    if started.conversation:
        raise RefusedError(f"Run {terms.of} is a turn of a conversation, so it cannot be run again on its own.")
    process = runner.office.code.process(started.graph)
    given = process.input.check(migrated_input(runner.office.code.process(started.process), started))
    run = await clerk.get(terms.of)
    if run.status not in ENDED:
        if any(review.kind == "in_doubt" for review in run.reviews):
            raise RefusedError(f"Run {run.id} has a write in doubt. Decide its review first.")
        if run.status in RUNNABLE:
            raise RefusedError(f"Run {run.id} is under way. Try again once it has stopped.")
        await clerk.cancel(run.id, by=f"{by or 'a caller'}, for a rerun")
    own = [tag for tag in run.tags if not tag.startswith(("rerun", "experiment:", "suspect", "audit", "corrected"))]
    linked = Terms(rerun_key(run.id), tags=[*own[:48], "rerun", f"rerun:{run.id}"], rerun=terms)
    with scope.within(started.scope):
        created = await runner.create(started.graph, given, linked, hold=not detach)
    await runner.database.all("inherit_people", id=created.run_id, others=[run.id])
    if not detach:
        await runner.carry_on(created.run_id, created.grant)
    return await clerk.get(created.run_id)
