"""A graph's state version, and how to bring a run of an older one up to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from nightclerk.core.errors import UsageError

G = TypeVar("G")


@dataclass(frozen=True)
class Migration:
    """From the version before. `state` takes the old state as a dict and returns the new one, and `renamed`
    maps the old names of top-level nodes to their new ones."""

    state: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Versions:
    current: int = 1
    migrations: Mapping[int, Migration] = field(default_factory=dict)


_declared: WeakKeyDictionary[Any, Versions] = WeakKeyDictionary()


def versioned(graph: G, version: int, migrations: Mapping[int, Migration] | None = None) -> G:
    """Declare a compiled graph's state version, otherwise 1. A migration's key is the version it leads to."""
    if not hasattr(graph, "astream"):
        raise UsageError("versioned takes a compiled graph: versioned(builder.compile(), 2, {2: Migration(...)}).")
    for target, migration in (migrations or {}).items():
        if target not in range(2, version + 1) or not isinstance(migration, Migration):
            raise UsageError(f"versioned: {target!r} must be a version from 2 to {version}, with a Migration.")
    _declared[graph] = Versions(version, dict(migrations or {}))
    return graph


def versions_of(graph: object) -> Versions:
    return _declared.get(graph) or Versions()
