"""A project's tools as operators see them: what is declared, and whether each is held or failing."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from nightclerk.store.database import Database
from nightclerk.tools.definition import Definition


async def describe_tools(database: Database, tools: Iterable[Definition]) -> list[dict[str, Any]]:
    open_until = {row["tool"]: row["open_until"] for row in await database.all("breakers")}
    held = {row.pop("tool"): row for row in await database.all("holds")}
    return [
        {**_described(tool), "breaker_open_until": open_until.get(tool.name), "held": held.get(tool.name)}
        for tool in tools
    ]


def _described(tool: Definition) -> dict[str, Any]:
    hooks = {
        "guard": tool.guards,
        "approval": tool.approvals,
        "cap": tool.caps,
        "once_per": tool.business_key,
        "lookup": tool.lookup,
        "fallback": tool.fallbacks,
        "undo": tool.undo,
        "simulate": tool.simulation,
    }
    return {
        "name": tool.name,
        "description": tool.description,
        "version": tool.version,
        "effect": tool.effect,
        "timeout": tool.timeout,
        "retry": asdict(tool.retry),
        "breaker": asdict(tool.breaker) if tool.breaker else None,
        "concurrency": tool.gate.concurrency,
        "rate": tool.rate,
        "cache": tool.cache.fresh,
        "stale": tool.cache.stale,
        "key_lifetime": tool.key_lifetime,
        "hooks": [role for role, present in hooks.items() if present],
        "fallbacks": [route.name for route in tool.fallbacks],
        "input_schema": tool.signature.input_schema,
        "output_schema": tool.signature.output_schema,
    }
