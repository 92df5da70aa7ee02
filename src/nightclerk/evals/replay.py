"""Executes today's code against a run's recorded results, replies and decisions."""

from collections.abc import Collection
from dataclasses import dataclass

from nightclerk.evals.differences import NOTHING, Difference, from_the_record
from nightclerk.evals.rehearsal import Rehearsal, Script
from nightclerk.evals.replayed import Replayed
from nightclerk.journal.history import UNDO
from nightclerk.journal.recording import Recording


@dataclass(frozen=True)
class Replay:
    record: Recording
    differences: list[Difference]
    notes: list[str]


async def replay(
    script: Script, record: Recording, *, live_model: bool = False, ignore: Collection[str] = ()
) -> Replay:
    process = record.started.process
    if process not in script.code.processes:
        return Replay(record, [Difference(0, "", "process", process, NOTHING)], [])
    world = Replayed(record, live_model=live_model)
    replayed = await rehearsal_of(script, world).play()
    differences = from_the_record(record, replayed, models=not live_model, ignore=ignore, unordered=world.unordered)
    notes = list(world.notes)
    if world.fence and (contact := next(iter(world.fence.turned_back), None)):
        notes.append(f"Step {contact[0]} connects to {contact[1]} itself, which a replay refuses. Do that in a tool.")
    if differences and differences[0].what.startswith(("prompt", "Chooser", "extract")):
        notes.append("The model is asked something new. To let it answer: --live-model")
    if record.cut_short:
        notes.append(f"The run is {record.ending.status}, so only its calls so far were compared.")
    return Replay(record, differences, notes)


def rehearsal_of(script: Script, world: Replayed) -> Rehearsal:
    record = world.record
    rehearsal = Rehearsal(script, record.run_id, record.started, world)
    reopen = rehearsal.shared.reopen

    async def was_adopted(call: str) -> bool:
        """Only the record knows that another run relied on the write that is being undone."""
        await reopen(call)
        done = world.pool.taken.get(call.removesuffix(UNDO))
        return bool(done and done.undo and any(review.review == "approval" for review in done.undo.history.reviews))

    rehearsal.shared.reopen = was_adopted  # type: ignore[method-assign]
    return rehearsal
