"""What commands open before they can work: the project's code, its database, and its runs."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from nightclerk.clerk import Clerk
    from nightclerk.core.journal.chain import JournalKey, StoredJournal
    from nightclerk.evals.exports import Export
    from nightclerk.evals.simulation import LoadedProject
    from nightclerk.runtime.projects.project import Project
    from nightclerk.runtime.runs import Run
    from nightclerk.storage.database import Database

T = TypeVar("T")


def with_clerk(project: Path | None, work: Callable[["Clerk"], Awaitable[T]]) -> T:
    from nightclerk.clerk import Clerk

    async def opened() -> T:
        async with Clerk.open(project) as clerk:
            return await work(clerk)

    return quietly(opened())


def with_database(folder: Path | None, work: Callable[["Project", "Database"], Awaitable[T]]) -> T:
    from nightclerk.runtime.projects.project import Project
    from nightclerk.storage.database import Database, database_url

    project = Project.find(folder)

    async def connected() -> T:
        async with Database.open(database_url(project.root), project.settings.lease_seconds) as database:
            return await work(project, database)

    return asyncio.run(connected())


async def checked_key(project: "Project", database: "Database") -> "JournalKey":
    from nightclerk.core.journal.chain import JournalKey
    from nightclerk.storage.journals import check_key

    await check_key(key := JournalKey.of_project(project.root), database)
    return key


def read_run(project: Path | None, name: str) -> tuple["Run", "StoredJournal"]:
    from nightclerk.runtime.runs import find_run
    from nightclerk.storage.journals import read_journal

    async def read(found: "Project", database: "Database") -> tuple["Run", "StoredJournal"]:
        run = await find_run(database, key := await checked_key(found, database), name)
        return run, await read_journal(database, key, run.id)

    return with_database(project, read)


def load_project(project: Path | None) -> "LoadedProject":
    from nightclerk.evals.simulation import LoadedProject

    with redirect_stdout(sys.stderr):
        return LoadedProject.load(project)


def quietly(work: Coroutine[Any, Any, T]) -> T:
    """What a node prints must not get into the report."""
    with redirect_stdout(sys.stderr):
        return asyncio.run(work)


def read_runs(project: Path | None, targets: list[str], *, to_execute: bool = True) -> list["Export"]:
    """The database is opened only if a target is not a file."""
    from nightclerk.evals.exports import read_export
    from nightclerk.runtime.projects.project import Project

    ids = [each for each in targets if not (Path(each).is_file() or each.endswith(".json"))]
    found = dict(zip(ids, read_stored(project, ids), strict=True)) if ids else {}
    root = Project.find(project).root if to_execute else None
    return [found.get(each) or read_export(Path(each), root) for each in targets]


def read_stored(project: Path | None, names: list[str]) -> list["Export"]:
    from nightclerk.evals.exports import Export
    from nightclerk.runtime.projects.builds import stored_build
    from nightclerk.runtime.runs import find_run
    from nightclerk.runtime.selection import read_recording

    async def read(found: "Project", database: "Database") -> list[Export]:
        key = await checked_key(found, database)
        recordings = [await read_recording(database, key, (await find_run(database, key, it)).id) for it in names]
        builds = {code: await stored_build(database, code) for code in {each.started.code for each in recordings}}
        return [Export(each, builds[each.started.code]) for each in recordings]

    return with_database(project, read)
