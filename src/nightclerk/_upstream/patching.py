"""Wraps a function of another library, now or whenever that library is imported."""

import functools
import inspect
from collections.abc import Callable
from operator import attrgetter
from types import ModuleType
from typing import Any, TypeVar

from wrapt import register_post_import_hook

Original = Callable[..., Any]
W = TypeVar("W", bound=Callable[..., Any])

# Each function that is wrapped, and those that the installed version of its library does not have.
TARGETS: list[str] = []
MISSING: list[str] = []


def wraps(*targets: str) -> Callable[[W], W]:
    """Each target is `module:Class.method`. The wrapper takes the original function, and then its arguments."""

    def register(wrapper: W) -> W:
        for target in targets:
            TARGETS.append(target)
            register_post_import_hook(functools.partial(_replace, target, wrapper), target.partition(":")[0])
        return wrapper

    return register


def _replace(target: str, wrapper: Callable[..., Any], module: ModuleType) -> None:
    path, _, name = target.partition(":")[2].rpartition(".")
    try:
        owner = attrgetter(path)(module) if path else module
        original = getattr(owner, name)
    except AttributeError:
        MISSING.append(target)
        return

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await wrapper(original, *args, **kwargs)

    def called(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, functools.wraps(original)(awaited if inspect.iscoroutinefunction(wrapper) else called))
