"""What `nightclerk doctor` looks at. It migrates nothing, and starts no run."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, get_args

from psycopg import AsyncConnection
from psycopg.rows import DictRow, dict_row

from nightclerk.engine.project import Project
from nightclerk.errors import NightclerkError, ToolError
from nightclerk.journal.chain import JournalKey
from nightclerk.settings import ChatModel, ModelRole, Settings
from nightclerk.store.cipher import VARIABLE, Cipher
from nightclerk.store.cluster import OLDEST_MAJOR
from nightclerk.store.database import Database, connection_options, database_url, storage_errors
from nightclerk.store.migrate import pending_migrations

_MODEL_FIXES = {
    "permission_denied": "Check its key: OPENAI_API_KEY, or the variable that its key_env names.",
    "not_found": "Check the model's name, and that OPENAI_BASE_URL or its base_url ends in /v1.",
}


@dataclass(frozen=True)
class Finding:
    """A `note` is no failure."""

    subject: str
    state: Literal["ok", "note", "problem"]
    found: str
    fix: str | None = None


async def examine(path: Path | None) -> AsyncIterator[Finding]:
    try:
        project = Project.find(path)
    except NightclerkError as error:
        yield Finding("project", "problem", str(error))
        return
    yield await _guarded("project", _code(project))
    async for finding in _storage(project):
        yield finding
    models = [each for role in get_args(ModelRole) for each in project.settings.models_for(role)]
    for terms in {(it.model, it.base_url, it.key_env, it.use): it for it in models}.values():
        yield await _model(project.settings, terms)
    if not models:
        fix = "For extract and agents, set NIGHTCLERK_MODEL, OPENAI_API_KEY and perhaps OPENAI_BASE_URL."
        yield Finding("model", "note", "No chat model is set.", fix)


async def _guarded(subject: str, looking: Awaitable[Finding]) -> Finding:
    """These errors name their own fix."""
    try:
        return await looking
    except (NightclerkError, ToolError) as error:
        return Finding(subject, "problem", str(error))


async def _code(project: Project) -> Finding:
    from nightclerk.engine.loading import load_code
    from nightclerk.engine.schedules import check_schedules

    check_schedules(project, code := load_code(project))
    return Finding("project", "ok", f"{len(code.processes)} processes and {len(code.tools)} tools load.")


async def _storage(project: Project) -> AsyncIterator[Finding]:
    subject = "database"
    try:
        url = await asyncio.to_thread(database_url, project.root)
        with storage_errors():
            options = connection_options(url)
            async with await AsyncConnection[DictRow].connect(**options, autocommit=True, row_factory=dict_row) as link:
                yield await _server(link)
                subject = "migrations"
                pending = await pending_migrations(link)
        if pending:
            yield Finding(subject, "note", f"{pending} are not applied yet.", "The next command applies them.")
            subject = "keys"
            yield _keys(project, Cipher.from_environment())
            return
        yield Finding(subject, "ok", "All are applied.")
        subject = "keys"
        async with Database.open(url, project.settings.lease_seconds) as database:
            key = JournalKey.of_project(project.root)
            if await database.one("meta", name="journal_key"):
                await key.check_against(database)
            yield _keys(project, database.cipher)
            yield await _guarded("index", _index(project, database, key))
            yield await _guarded("workers", _workers(database))
    except NightclerkError as error:
        yield Finding(subject, "problem", str(error))


async def _server(link: AsyncConnection[DictRow]) -> Finding:
    major, place = link.info.server_version // 10_000, f"{link.info.dbname} at {link.info.host}"
    asked = "SELECT current_setting('fsync') AS syncs, current_setting('transaction_read_only') AS read_only"
    [row] = await (await link.execute(f"{asked}, current_setting('synchronous_commit') AS commits")).fetchall()
    if major < OLDEST_MAJOR:
        return Finding("database", "problem", f"It is PostgreSQL {major}.", f"Use {OLDEST_MAJOR} or later.")
    if row["read_only"] == "on":
        return Finding("database", "problem", f"{place} is read-only.", "Point NIGHTCLERK_DATABASE_URL at the primary.")
    if "off" in (row["syncs"], row["commits"]):
        found = "A crash of PostgreSQL could lose the record of a payment that was sent."
        return Finding("database", "problem", found, "Set fsync and synchronous_commit to on.")
    return Finding("database", "ok", f"PostgreSQL {major}, {place}.")


def _keys(project: Project, cipher: Cipher) -> Finding:
    if cipher.current:
        return Finding("keys", "ok", f"What is stored is signed, and encrypted with the key {cipher.current}.")
    state: Literal["ok", "note"] = "note" if project.settings.production else "ok"
    return Finding("keys", state, "What is stored is signed, and not encrypted.", f"To encrypt it, set {VARIABLE}.")


async def _index(project: Project, database: Database, key: JournalKey) -> Finding:
    from nightclerk.memory.knowledge import Knowledge

    knowledge = Knowledge(database, project.settings, project.root, key)
    if not (entries := [each for each in await knowledge.entries("approved") if each.text]):
        extra = "" if find_spec("chromadb") else "pip install 'nightclerk[knowledge]', then "
        return Finding(
            "index", "note", "No knowledge is approved.", f"To load memory/: {extra}nightclerk knowledge load"
        )
    try:
        await knowledge.search(entries[0].text[:200])
        return Finding("index", "ok", "It is up to date, and answers a search.")
    finally:
        await knowledge._close()


async def _workers(database: Database) -> Finding:
    if workers := await database.all("live_workers"):
        return Finding("workers", "ok", f"{len(workers)} running.")
    [row] = await database.all("runs_for_workers")
    fix = "Start one: nightclerk worker, or nightclerk serve"
    if row["due"]:
        return Finding("workers", "problem", f"None is running, and {row['due']} runs are due.", fix)
    return Finding("workers", "note", "None is running, so no timer, schedule or queued run would move.", fix)


async def _model(settings: Settings, terms: ChatModel) -> Finding:
    """One real request, for one token."""
    from langchain_core.messages import HumanMessage

    from nightclerk.models.chat import Request, reply_of

    try:
        asking = Request([HumanMessage("Say OK.")])
        await reply_of(terms.model_copy(update={"max_tokens": 1}), settings.model_timeout, asking, asking.messages)
    except ToolError as error:
        return Finding("model", "problem", error.message, _MODEL_FIXES.get(error.kind, "Check its address and name."))
    return Finding("model", "ok", f"{terms.model} answers.")
