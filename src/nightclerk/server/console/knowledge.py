"""Vetting and searching knowledge."""

import re
from difflib import SequenceMatcher
from typing import Literal

from fastapi import Request, Response

from nightclerk.knowledge.entries import Standing
from nightclerk.knowledge.store import KnowledgeStore
from nightclerk.knowledge.vetting import knowledge_of
from nightclerk.server.console.pages import Form, go_to, page, router
from nightclerk.server.gate import CurrentBackend, TheUser, needs

pages = router()

_PAGE = 50


@pages.get("/knowledge", **needs("viewer"))
async def entry_list(
    backend: CurrentBackend, request: Request, status: Standing = "proposed", q: str = "", after: str = ""
) -> Response:
    knowledge = knowledge_of(backend.runtime.resources)
    found = await knowledge.search(q, 10) if q else await knowledge.entries(status, after=after, limit=_PAGE + 1)
    told = {"found": found[:_PAGE], "more": len(found) > _PAGE, "status": status, "q": q}
    return await page(request, "knowledge", **told, needed=backend.settings.knowledge.approvals)


@pages.get("/knowledge/{id}", **needs("viewer"))
async def entry_page(backend: CurrentBackend, request: Request, id: str) -> Response:
    entry = await knowledge_of(backend.runtime.resources).get(id)
    versions = await KnowledgeStore(backend.database).knowledge_versions(entry.lineage)
    old = next((each for each in versions if each.status == "approved" and each.version < entry.version), None)
    told = {"entry": entry, "versions": versions, "changes": _changes(old.text, entry.text) if old else None}
    alike = await knowledge_of(backend.runtime.resources).near_duplicates(id)
    return await page(request, "knowledge_entry", **told, alike=alike, needed=backend.settings.knowledge.approvals)


@pages.post("/knowledge", **needs("reviewer", "operator"))
async def propose(backend: CurrentBackend, user: TheUser, form: Form) -> Response:
    text, source = form.get("text", ""), form.get("source", "").strip()
    return go_to(
        f"/knowledge/{(await knowledge_of(backend.runtime.resources).propose(text, source=source, by=user.name)).id}"
    )


@pages.post("/knowledge/{id}/{action}", **needs("reviewer"))
async def vet(
    backend: CurrentBackend, user: TheUser, id: str, action: Literal["approve", "edit", "retire"], form: Form
) -> Response:
    knowledge = knowledge_of(backend.runtime.resources)
    if action == "approve":
        entry = await knowledge.approve(id, by=user.name)
    elif action == "edit":
        entry = await knowledge.edit(id, form.get("text", ""), by=user.name)
    else:
        entry = await knowledge.retire(id, by=user.name, reason=form.get("reason", ""))
    return go_to(f"/knowledge/{entry.id}")


def _changes(before: str, after: str) -> list[tuple[str, str]]:
    """Each stretch of text, as `same`, `out` or `in`. It goes by words, and by characters in Chinese."""
    old, new = (re.findall(r"[A-Za-z0-9]+|\s+|.", text) for text in (before, after))
    parts = []
    for what, a, b, c, d in SequenceMatcher(None, old, new, autojunk=len(new) > 2000).get_opcodes():
        parts += (
            [("same", "".join(old[a:b]))]
            if what == "equal"
            else [("out", "".join(old[a:b])), ("in", "".join(new[c:d]))]
        )
    return [part for part in parts if part[1]]
