"""Run LangGraph business processes that can be trusted with money."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nightclerk.engine.clerk import Clerk
    from nightclerk.engine.runs import Review, Run
    from nightclerk.errors import NightclerkError, StorageError, ToolError
    from nightclerk.flow.ask import ask
    from nightclerk.flow.loop import loop
    from nightclerk.flow.versions import Migration, versioned
    from nightclerk.flow.wait import wait
    from nightclerk.masking import mask
    from nightclerk.models.chooser import Chooser
    from nightclerk.models.extract import extract
    from nightclerk.store.scope import current_scope, on_behalf_of
    from nightclerk.tools.attempt import idempotency_key
    from nightclerk.tools.isolation import Isolation
    from nightclerk.tools.policy import Breaker, Retry
    from nightclerk.tools.secrets import Secret
    from nightclerk.tools.tool import Tool, tool

__all__ = [
    "Breaker",
    "Chooser",
    "Clerk",
    "Isolation",
    "Migration",
    "NightclerkError",
    "Retry",
    "Review",
    "Run",
    "Secret",
    "StorageError",
    "Tool",
    "ToolError",
    "ask",
    "current_scope",
    "extract",
    "idempotency_key",
    "loop",
    "mask",
    "on_behalf_of",
    "tool",
    "versioned",
    "wait",
]

# Importing LangGraph takes seconds, and commands that only read never need it.
_HOMES = {
    "Breaker": "tools.policy",
    "Chooser": "models.chooser",
    "Clerk": "engine.clerk",
    "Isolation": "tools.isolation",
    "Migration": "flow.versions",
    "NightclerkError": "errors",
    "Retry": "tools.policy",
    "Review": "engine.runs",
    "Run": "engine.runs",
    "Secret": "tools.secrets",
    "StorageError": "errors",
    "Tool": "tools.tool",
    "ToolError": "errors",
    "ask": "flow.ask",
    "current_scope": "store.scope",
    "extract": "models.extract",
    "idempotency_key": "tools.attempt",
    "loop": "flow.loop",
    "mask": "masking",
    "on_behalf_of": "store.scope",
    "tool": "tools.tool",
    "versioned": "flow.versions",
    "wait": "flow.wait",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'nightclerk' has no attribute {name!r}")
        return getattr(import_module(f"nightclerk.{_HOMES[name]}"), name)
