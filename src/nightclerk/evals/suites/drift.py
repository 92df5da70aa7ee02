"""Keeps a suite's scores, and notices when one has fallen."""

import json

from nightclerk.clerk import Clerk
from nightclerk.evals.suites.results import SuiteResult
from nightclerk.runtime.runs import PLAYBOOK

LARGEST_FALL = 0.05


async def track(clerk: Clerk, result: SuiteResult) -> None:
    """Each score is held against its best on the same cases, so that a slow slide shows too."""
    suite, scores, database = result.suite, result.scores, clerk._database
    earlier = await database.all("scores", suite=suite.name, cases=suite.digest)
    best = {name: max((row["scores"].get(name, 0) for row in earlier), default=0) for name in scores}
    fallen = [name for name in scores if round(scores[name] - best[name] * (1 - LARGEST_FALL), 9) < 0]
    [row] = await database.all(
        "add_scores", suite=suite.name, cases=suite.digest, scores=json.dumps(scores), fallen=fallen
    )
    result.fallen = [f"Drift: {name} has fallen from {best[name]:.1%} to {scores[name]:.1%}." for name in fallen]
    if not earlier:
        result.notes.append("These are the first tracked scores for these cases.")
    playbook = suite.spec.on_drift or clerk._runtime.project.settings.playbooks.drift
    if not fallen or not playbook:
        return
    # The key is that of the first of an unbroken series of falls, so one drift starts one run.
    began = row["at"]
    for before in reversed(earlier):
        if not before["fallen"]:
            break
        began = before["at"]
    key = f"drift {suite.name} {began.timestamp()}"
    if not await database.one("run_by_key", id=None, key_digest=clerk._runtime.key.run_key(key), graph=playbook):
        told = {"suite": suite.name, "process": suite.process.name, "fallen": fallen, "scores": scores, "best": best}
        told |= {"cause": "drift", "title": f"The suite {suite.name} has drifted", "summary": " ".join(result.fallen)}
        given = clerk._runtime.code.process(playbook).input.known(told)
        run = await clerk.run(playbook, given, key=key, tags=[PLAYBOOK, f"drift:{suite.name}"])
        result.notes.append(f"Started {run.graph} as run {run.id}, which is {run.status}.")
