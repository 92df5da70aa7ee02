"""One attempt at a case, in memory and apart from any real run."""

import os
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, get_args

from nightclerk.engine.loading import location
from nightclerk.errors import NightclerkError
from nightclerk.evals.clock import Clock
from nightclerk.evals.rehearsal import Alone, Rehearsal, Script, no_key_needed
from nightclerk.evals.replay import rehearsal_of
from nightclerk.evals.suites.expectations import Attempt, assess
from nightclerk.evals.suites.judge import judge
from nightclerk.evals.suites.loading import LoadedCase, Suite
from nightclerk.evals.suites.stage import AmongStandIns, CaseStage, FromARecording
from nightclerk.journal.chat_replies import Replies
from nightclerk.journal.entries import ModelCalled, Started
from nightclerk.journal.recorder import new_id
from nightclerk.journal.recording import Recording
from nightclerk.journal.redaction import describe
from nightclerk.journal.values import ANY, plain
from nightclerk.settings import ModelRole


def has_a_chat_model(script: Script) -> bool:
    models = [each for role in get_args(ModelRole) for each in script.project.settings.models_for(role)]
    variables = ("OPENAI_API_KEY", "OPENAI_BASE_URL")
    return any(
        os.environ.get(each.key_env)
        if each.key_env
        else each.use or each.base_url or any(map(os.environ.get, variables))
        for each in models
    )


async def attempt_case(script: Script, suite: Suite, loaded: LoadedCase, recorded: list[ModelCalled] | None) -> Attempt:
    """With `recorded` replies, even none, no chat model is asked."""
    case, began, replies = loaded.case, time.monotonic(), None
    if recorded is not None:
        recorded = [*recorded, *(call for _, call in (loaded.recording.chats if loaded.recording else ()))]
        replies = Replies(recorded)
    # A Chooser asks a chat model only if one is set, so a judge's replies alone must not make it seem so.
    own = _with_model(script, recorded and [call for call in recorded if call.step != "judge"])
    try:
        played, stage, afterwards = await _play(own, suite, loaded, replies)
    except NightclerkError as error:
        return Attempt([str(error)], right_actions=False)
    except Exception as error:
        problem = f"Its stand-ins failed: {describe(error)}{location(error, script.project.root)}."
        return Attempt([problem], right_actions=False)
    limits = suite.terms.limits.model_copy(update=case.limits.model_dump(exclude_none=True))
    attempt = assess(case.expect, limits, played, stage, afterwards)
    settings = _with_model(script, recorded).project.settings
    with no_key_needed():
        await judge(attempt, case.expect.judge, settings, replies)
    if attempt.not_judged and not attempt.judged and case.expect.model_dump(exclude_defaults=True).keys() == {"judge"}:
        attempt.failures.append("It expects only a judge's opinion, and has none. With a model: eval --record")
    attempt.seconds = time.monotonic() - began
    return attempt


def _with_model(script: Script, recorded: list[ModelCalled] | None) -> Script:
    if recorded is None:
        return script
    settings = script.project.settings.model_copy(
        update={"model": recorded[0].model if recorded else None, "models": {}}
    )
    return replace(script, project=replace(script.project, settings=settings))


async def _play(
    script: Script, suite: Suite, loaded: LoadedCase, replies: Replies | None
) -> tuple[Recording, CaseStage, Any]:
    if loaded.recording:
        world = FromARecording(loaded.recording, loaded.case, replies)
        return await rehearsal_of(script, world).play(), world, None
    shared, stages = Alone(), []
    with ExitStack() as stack:
        stack.enter_context(Clock.set_to(suite.terms.at))  # The stand-ins are set up at that time too.
        report = stack.enter_context(suite.start(plain(loaded.case.given)))
        for position, given in enumerate(loaded.inputs, 1):
            case = loaded.case if position == len(loaded.inputs) else None
            stages.append(stage := AmongStandIns(suite.terms.stand_ins, case, replies))
            shown, exact = ANY.dump(given)
            started = Started(
                graph=suite.process.name, input=shown, exact=exact, version=suite.process.versions.current
            )
            played = await Rehearsal(script, new_id("r"), started, stage, shared).play()
        for earlier in stages[:-1]:
            stage.violations |= earlier.violations
            stage.mistakes |= earlier.mistakes
            stage.earlier_chats += (call for _, call in earlier.rehearsal.recording.chats)
        return played, stage, plain(report()) if loaded.case.expect.afterwards and callable(report) else None
