"""Vetted knowledge, for a node or a model. It goes through a tool, so the journal records what a run was shown."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from nightclerk.journal.tasks import current_task
from nightclerk.memory.entries import Hit
from nightclerk.tools.registry import BUILT_IN
from nightclerk.tools.tool import tool

__all__ = ["Hit", "KnowledgeRetriever", "search_knowledge"]


# The first search loads a model, and may have an index to build.
@tool(effect="read", timeout=300)
async def search_knowledge(
    query: str, k: Annotated[int, Field(ge=1, le=100)] = 5, source: str | None = None, tags: tuple[str, ...] = ()
) -> list[Hit]:
    """Search the company's vetted knowledge, in English or Chinese. An empty list means that nothing is relevant."""
    task = await current_task()
    if knowledge := task.recorder.knowledge:
        return await knowledge.search(query, k, source=source, tags=tags)

    def without_a_database() -> list[Hit]:
        from nightclerk.memory.shipped import search_shipped

        return [] if tags else search_shipped(task.recorder.root or Path.cwd(), task.settings, query, k, source)

    return await asyncio.to_thread(without_a_database)


BUILT_IN[search_knowledge.name] = search_knowledge._definition


class KnowledgeRetriever(BaseRetriever):
    """`search_knowledge` as a LangChain retriever. A document's metadata is the rest of its hit."""

    k: int = 5
    source: str | None = None
    having_tags: tuple[str, ...] = ()

    async def _aget_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        hits = await search_knowledge(query, self.k, self.source, self.having_tags)
        return [Document(hit.text, id=hit.id, metadata=hit.model_dump(exclude={"text"})) for hit in hits]

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        return asyncio.run(self._aget_relevant_documents(query))
