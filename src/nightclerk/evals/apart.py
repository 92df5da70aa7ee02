"""Evals in a process of their own, since a suite's stand-ins change the environment that real runs read."""

import asyncio
import logging
import os
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress
from pathlib import Path

from nightclerk._upstream.traffic import unwatched

log = logging.getLogger("nightclerk.worker")


async def evaluate_apart(root: Path, *arguments: str, **variables: str) -> tuple[int | None, str, str]:
    """The exit status of `nightclerk eval`, its report, and its complaints."""
    command = [sys.executable, "-m", "nightclerk", "eval", *arguments, "--project", str(root)]
    with unwatched():  # Evals change nothing, so a tool that runs them can still say that it did nothing.
        child = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE, env=os.environ | variables)
    try:
        report, complaints = await child.communicate()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    return child.returncode, report.decode(errors="replace"), complaints.decode(errors="replace")


async def track_on_schedule(root: Path, suite: str) -> None:
    status, report, complaints = await evaluate_apart(root, suite, "--track")
    last_words = " ".join((report or complaints).splitlines()[-3:])
    log.log(logging.WARNING if status else logging.INFO, "Suite %s: %s", suite, last_words)
