"""Keeps a suite's scores, and notices when one has fallen."""

from nightclerk.evals.scores import Scores
from nightclerk.evals.suites.results import SuiteResult
from nightclerk.runtime.creation import RunOptions
from nightclerk.runtime.runner import Runner
from nightclerk.runtime.runs import PLAYBOOK

LARGEST_FALL = 0.05


async def track(runner: Runner, result: SuiteResult) -> None:
    """Each score is held against its best on the same cases, so that a slow slide shows too."""
    suite, scores, store = result.suite, result.scores, Scores(runner.database)
    earlier = await store.scores(suite.name, suite.digest)
    best = {name: max((each.scores.get(name, 0) for each in earlier), default=0) for name in scores}
    fallen = [name for name in scores if round(scores[name] - best[name] * (1 - LARGEST_FALL), 9) < 0]
    began = await store.add_scores(suite.name, suite.digest, scores, fallen)
    result.fallen = [f"Drift: {name} has fallen from {best[name]:.1%} to {scores[name]:.1%}." for name in fallen]
    if not earlier:
        result.notes.append("These are the first tracked scores for these cases.")
    playbook = suite.spec.on_drift or runner.runtime.project.settings.playbooks.drift
    if not fallen or not playbook:
        return
    # The key is that of the first of an unbroken series of falls, so one drift starts one run.
    for before in reversed(earlier):
        if not before.fallen:
            break
        began = before.at
    key = f"drift {suite.name} {began.timestamp()}"
    if not await runner.client.run_with_key(playbook, key):
        told = {"suite": suite.name, "process": suite.process.name, "fallen": fallen, "scores": scores, "best": best}
        told |= {"cause": "drift", "title": f"The suite {suite.name} has drifted", "summary": " ".join(result.fallen)}
        given = runner.runtime.code.process(playbook).input.known(told)
        run = await runner.run(playbook, given, RunOptions(key, tags=[PLAYBOOK, f"drift:{suite.name}"]))
        result.notes.append(f"Started {run.graph} as run {run.id}, which is {run.status}.")
