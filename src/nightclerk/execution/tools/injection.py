"""Arguments that the application supplies and a model must not, marked as LangChain marks them."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from typing_extensions import is_typeddict

from nightclerk.core.errors import UsageError


@dataclass(frozen=True)
class Injected:
    """`marker` is the InjectedToolArg, or its class, that `hint` is annotated with."""

    marker: Any
    hint: Any
    required: bool

    @property
    def is_state(self) -> bool:
        return _is_a(self.marker, _prebuilt("InjectedState"))

    @property
    def is_call_id(self) -> bool:
        return _is_a(self.marker, InjectedToolCallId)

    @property
    def field(self) -> str | None:
        """The field of the state that it names."""
        return getattr(self.marker, "field", None) if self.is_state else None

    def narrowed(self, value: Any) -> Any:
        """A graph's state may have more keys than the TypedDict that a tool reads it as."""
        shape = next((get_origin(p) or p for p in _parts(self.hint) if is_typeddict(get_origin(p) or p)), None)
        if shape and isinstance(value, dict):
            return {key: each for key, each in value.items() if key in shape.__annotations__}
        return value


def injected(tool: str, argument: str, hint: Any, *, required: bool) -> Injected | None:
    parts = list(_parts(hint))
    for part in parts:
        if part is RunnableConfig or _is_a(get_origin(part) or part, _prebuilt("InjectedStore", "ToolRuntime")):
            raise UsageError(
                f"Tool {tool}: arguments are journalled, and {argument} is a store, a runtime or a config, which "
                'cannot be. Take what it needs as Annotated[..., InjectedState("field")], or call LangGraph\'s '
                "get_store(), get_runtime() or get_config() inside the tool."
            )
    return next((Injected(part, hint, required) for part in parts if _is_a(part, InjectedToolArg)), None)


def _parts(hint: Any) -> Iterator[Any]:
    if get_origin(hint) in (Annotated, Union, UnionType):
        for part in get_args(hint):
            yield from _parts(part)
    else:
        yield hint


def _prebuilt(*names: str) -> tuple[type, ...]:
    """The module is slow to import, and no hint can hold one of its classes until it has been."""
    module = sys.modules.get("langgraph.prebuilt")
    return tuple(getattr(module, name) for name in names) if module else ()


def _is_a(marker: Any, kind: type | tuple[type, ...]) -> bool:
    return isinstance(marker, kind) or (isinstance(marker, type) and issubclass(marker, kind))
