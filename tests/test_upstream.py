"""What Nightclerk patches in other libraries is still there to be patched."""

import importlib
import inspect

from langgraph.types import interrupt

import nightclerk.execution.loop.interrupts  # noqa: F401  (It patches on import.)
from nightclerk._upstream.patching import MISSING, TARGETS


def test_every_wrapped_function_exists():
    for target in TARGETS:
        importlib.import_module(target.partition(":")[0])
    assert TARGETS
    assert MISSING == []


def test_interrupt_takes_the_arguments_that_its_replacement_passes_on():
    original = inspect.getclosurevars(interrupt.__globals__["_nightclerk_interrupt"]).nonlocals["original"]
    assert list(inspect.signature(original).parameters) == list(inspect.signature(interrupt).parameters)
