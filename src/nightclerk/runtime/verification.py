"""Verifying the journals of many runs."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from nightclerk.core.journal.chain import JournalKey
from nightclerk.runtime.runs import get_run
from nightclerk.storage.database import Database
from nightclerk.storage.journals import check_key, read_journal


@dataclass
class Audit:
    runs: int = 0
    entries: int = 0
    erased: int = 0
    problems: dict[str, str] = field(default_factory=dict)


async def audit(database: Database, key: JournalKey, only: str | None) -> Audit:
    await check_key(key, database)
    report = Audit()
    async for run_id in _run_ids(database, only):
        journal = await read_journal(database, key, run_id)
        report.runs += 1
        report.entries += journal.chain.length
        report.erased += journal.erased
        if journal.problem:
            report.problems[run_id] = journal.problem
    for row in () if only else await database.all("orphaned_journals"):
        report.problems[row["run_id"]] = "the run was deleted, and its journal left behind"
    return report


async def _run_ids(database: Database, only: str | None) -> AsyncIterator[str]:
    if only:
        yield (await get_run(database, only)).id
        return
    after = ""
    while rows := await database.all("run_ids", after=after):
        for row in rows:
            yield row["id"]
        after = rows[-1]["id"]
