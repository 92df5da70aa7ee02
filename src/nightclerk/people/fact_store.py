"""A user's facts as a LangGraph store. A namespace is always inside that user's own memory."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Item, Op, PutOp, Result, SearchOp
from langgraph.store.memory import InMemoryStore

from nightclerk.core import clock
from nightclerk.core.journal.entries import to_json
from nightclerk.core.masking import mask
from nightclerk.knowledge.keywords import terms
from nightclerk.people.personal import MOST_ITEMS, Fact, Personal
from nightclerk.storage.values import plain


class FactStore(BaseStore):
    @abstractmethod
    async def _facts(self) -> list[Fact]: ...

    @abstractmethod
    async def _keep(self, namespace: tuple[str, ...], key: str, value: dict[str, Any] | None) -> None: ...

    def _mask(self, value: Any) -> Any:
        return mask(value)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return asyncio.run(self.abatch(ops))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        results: list[Result] = []
        for op in ops:
            if isinstance(op, PutOp):
                await self._keep(op.namespace, op.key, None if op.value is None else plain(dict(op.value)))
            results.append(None if isinstance(op, PutOp) else _answer(op, await self._facts(), self._mask))
        return results


class VouchedStore(FactStore):
    """Outside a run. Whoever calls it vouches that the user said it."""

    def __init__(self, personal: Personal) -> None:
        self._personal = personal

    def _mask(self, value: Any) -> Any:
        return self._personal.mask(value)

    async def _facts(self) -> list[Fact]:
        return await self._personal.facts()

    async def _keep(self, namespace: tuple[str, ...], key: str, value: dict[str, Any] | None) -> None:
        await self._personal.keep(namespace, key, value, clock.now())


def _answer(op: Op, facts: list[Fact], masked: Callable[[Any], Any]) -> Result:
    """LangGraph's own store does the matching. A query ranks by shared words, and then the newest is first."""
    store, times = InMemoryStore(), {(fact.namespace, fact.key): fact.at for fact in facts}
    store.batch([PutOp(fact.namespace, fact.key, fact.value) for fact in facts])

    def dated(item: Item) -> Any:
        item.created_at = item.updated_at = times[item.namespace, item.key]
        return item

    if isinstance(op, GetOp):
        found = store.get(tuple(masked(op.namespace)), masked(op.key))
        return found and dated(found)
    if not isinstance(op, SearchOp):
        return store.batch([op])[0]
    items = [*map(dated, store.search(tuple(masked(op.namespace_prefix)), filter=op.filter, limit=MOST_ITEMS))]
    for item in items if (asked := set(terms(op.query or ""))) else ():
        item.score = len(asked.intersection(terms(f"{item.key} {to_json(item.value)}"))) / len(asked)
    return sorted(items, key=lambda item: (item.score or 0, item.updated_at), reverse=True)[op.offset :][: op.limit]
