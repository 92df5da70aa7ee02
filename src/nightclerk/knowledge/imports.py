"""Brings documents into knowledge. Only the pieces that changed become new versions."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nightclerk.core.errors import UsageError
from nightclerk.files.documents import Section, read_document
from nightclerk.knowledge.entries import KnowledgeEntry
from nightclerk.knowledge.pieces import documents_under, pieces_of
from nightclerk.knowledge.vetting import Knowledge

log = logging.getLogger("nightclerk.worker")

SHIPPED = "memory"


@dataclass
class Report:
    """`new` has the ids of the versions that were made. `problems` names each file and page that was not read."""

    files: int = 0
    unchanged: int = 0
    new: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


async def load_shipped(knowledge: Knowledge, by: str, progress: Callable[[int], None] = lambda done: None) -> Report:
    """Whoever loads the project's own files vouches for them, in the approvers' place."""
    folder = knowledge._root / SHIPPED
    return await import_documents(knowledge, [folder] * folder.is_dir(), by, progress, approved=True)


async def import_on_schedule(knowledge: Knowledge, schedule: str, path: Path) -> None:
    report = await import_documents(knowledge, [path], f"schedule {schedule}")
    for problem in report.problems:
        log.warning("Schedule %s: %s", schedule, problem)
    log.info("Schedule %s proposed %d pieces.", schedule, len(report.new))


async def import_documents(
    knowledge: Knowledge,
    paths: list[Path],
    by: str,
    progress: Callable[[int], None] = lambda done: None,
    *,
    approved: bool = False,
    **options: Any,
) -> Report:
    """A file that cannot be read is reported, and the others are taken. So is a folder's file that has gone."""
    report, root = Report(), knowledge._root
    for path in (each.resolve() for each in paths):
        files = {_source(root, file): file for file in documents_under(path)}
        for source, file in files.items():
            try:
                document = await asyncio.to_thread(read_document, file)
                report.problems += [
                    f"{source}: page {page} has no readable text, or is mostly a picture."
                    for page in document.unreadable
                ]
                pieces = await asyncio.to_thread(pieces_of, document)
                await _bring_in_line(knowledge, source, pieces, by, approved, options, report, document.unreadable)
            except UsageError as error:
                report.problems.append(str(error))
            report.files += 1
            progress(report.files)
        known = await knowledge._store.imported_sources() if path.is_dir() else []
        for gone in sorted({each.source for each in known} - files.keys()):
            if gone.startswith(f"{_source(root, path)}/"):
                await _bring_in_line(knowledge, gone, [], by, approved, {}, report, [])
    return report


def _source(root: Path, file: Path) -> str:
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


async def _bring_in_line(
    knowledge: Knowledge,
    source: str,
    pieces: list[Section],
    by: str,
    approved: bool,
    options: dict[str, Any],
    report: Report,
    unreadable: list[int],
) -> None:
    async with knowledge._editing() as editor:
        await editor.lock_knowledge()
        # Each piece's latest imported version. One that people retired or edited since is not proposed again.
        stored = await editor.imported_pieces(source)
        left = {(each.heading, each.text): each for each in stored if each.text}
        wanted = {(editor.mask(piece.heading), editor.mask(piece.text)): piece for piece in pieces}
        versions: list[KnowledgeEntry] = []
        for same in [key for key in wanted if key in left]:
            entry, piece = left.pop(same), wanted.pop(same)
            report.unchanged += 1
            if entry.page != piece.page:
                await editor.move_knowledge(entry.id, piece.page)
            versions += [entry] * (approved and entry.status == "proposed")
        by_heading: dict[str, list[KnowledgeEntry]] = {}
        for entry in (each for each in left.values() if each.page not in unreadable):
            by_heading.setdefault(entry.heading, []).append(entry)
        for piece in wanted.values():
            old = earlier.pop(0) if (earlier := by_heading.get(editor.mask(piece.heading))) else None
            versions.append(await editor.add_version(old, by, source=source, imported=True, **vars(piece), **options))
        for gone in (each for rest in by_heading.values() for each in rest if each.status != "retired"):
            versions.append(await editor.add_version(gone, by, text="", imported=True))
        for entry in versions if approved else ():
            await editor.add_approval(entry, by, enough=True)
    report.new += [each.id for each in versions]
