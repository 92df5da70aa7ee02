"""Starts the process that the settings name for a kind of trouble."""

import logging
from typing import Any, Literal

from nightclerk.engine.runner import KeyInUseError, Runner, Terms
from nightclerk.engine.runs import PLAYBOOK
from nightclerk.errors import UsageError

log = logging.getLogger("nightclerk.playbooks")


async def start_playbook(
    runner: Runner, cause: Literal["incident", "alert", "rollback"], subject: str, told: dict[str, Any]
) -> str | None:
    """Queue it, once for each subject. Return its run, or None if there is no playbook that takes this."""
    if (name := getattr(runner.office.project.settings.playbooks, cause)) is None:
        return None
    given = runner.office.code.process(name).input.known({"cause": cause, **told})
    terms = Terms(f"{cause} {subject}", priority=1000, tags=[PLAYBOOK])
    try:
        return (await runner.create(name, given, terms, hold=False)).run_id
    except KeyInUseError as error:  # Another server started it, from a slightly different report.
        return error.run_id
    except UsageError as error:
        log.warning("The playbook for %s %s was not started. %s", cause, subject, error)
        return None
