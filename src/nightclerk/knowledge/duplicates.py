"""Whether a text says what knowledge already does."""

import asyncio
import re

from nightclerk.core.labels import folded
from nightclerk.core.settings import Settings
from nightclerk.knowledge.entries import KnowledgeEntry
from nightclerk.knowledge.index import Vector
from nightclerk.knowledge.searching import embedded_in_parts
from nightclerk.knowledge.vetting import Knowledge

# Stricter than the likeness that approvers are shown, since nobody sees what this drops.
_SAME = 0.92
_PROPOSALS_COMPARED = 5000
_DECISIVE = re.compile(r"\d+(?:\.\d+)?|(?<![a-z])(?:not|no|never|cannot)(?![a-z])|n['’]t|[不没无勿]")
_REVERSING = re.compile(
    r"(?<![a-z])(?:disabl|deactivat|disconnect|unplug|uninstall|decreas|reduc|lower|remov|off\b|clos|before\b)"
    r"|关闭|关掉|禁用|停用|断开|卸载|减少|降低|删除|之前"
)


async def duplicates(texts: list[str], settings: Settings, knowledge: Knowledge | None) -> list[str | int | None]:
    new = [KnowledgeEntry(id="", lineage="", text=text, source="", proposed_by="") for text in texts]
    vectors = [rows[0] for rows in await asyncio.to_thread(embedded_in_parts, settings, new)] if new else []
    known: dict[tuple[str, ...], list[tuple[str | int, Vector]]] = {}
    if knowledge and new:
        near = {hit.id for text in texts for hit in await knowledge.search(text[:1000])}
        stored = [await knowledge.get(each) for each in near] + await knowledge.entries(limit=_PROPOSALS_COMPARED)
        stored = [each for each in stored if each.text]
        for entry, vector in zip(stored, await knowledge._searcher.vectors(stored), strict=True):
            known.setdefault(_decisive(entry.text), []).append((entry.id, vector))
    found: list[str | int | None] = []
    for position, (text, vector) in enumerate(zip(texts, vectors, strict=True)):
        others = known.setdefault(_decisive(text), [])
        found.append(next((name for name, other in others if vector @ other >= _SAME), None))
        if found[-1] is None:
            others.append((position, vector))
    return found


def _decisive(text: str) -> tuple[str, ...]:
    """Its numbers, but for masked ones, and its negations. An embedding hardly tells 30 from 60, or on from off."""
    text = re.sub(r"\w*\*{4}\w*", "", folded(text), flags=re.ASCII)
    words = {each if each[0].isdigit() else "not" for each in _DECISIVE.findall(text)}
    return *sorted(words), str(bool(_REVERSING.search(text)))
