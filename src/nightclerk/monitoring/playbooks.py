"""Starts the process that the settings name for a kind of trouble."""

import logging
from typing import Any, Literal

from nightclerk.core.errors import UsageError
from nightclerk.runtime.creation import KeyInUseError, RunOptions
from nightclerk.runtime.runner import Runner
from nightclerk.runtime.runs import PLAYBOOK

log = logging.getLogger("nightclerk.playbooks")


async def start_playbook(
    runner: Runner, cause: Literal["incident", "alert", "rollback"], subject: str, told: dict[str, Any]
) -> str | None:
    """Queue it, once for each subject. Return its run, or None if there is no playbook that takes this."""
    if (name := getattr(runner.runtime.project.settings.playbooks, cause)) is None:
        return None
    given = runner.runtime.code.process(name).input.known({"cause": cause, **told})
    options = RunOptions(f"{cause} {subject}", priority=1000, tags=[PLAYBOOK])
    try:
        return (await runner.create(name, given, options, hold=False)).run_id
    except KeyInUseError as error:  # Another server started it, from a slightly different report.
        return error.run_id
    except UsageError as error:
        log.warning("The playbook for %s %s was not started. %s", cause, subject, error)
        return None
