"""The load that every contender carries. It imports nothing of Nightclerk's, which would follow every graph."""

import operator
import os
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

STEPS = 10
_ledger = {}


class State(TypedDict):
    log: Annotated[list, operator.add]


def kilobyte():
    return os.urandom(512).hex()  # Random, so that PostgreSQL cannot compress it away.


async def keyed_write(key):
    """The other system takes no time, so that the figure is the runtime's own cost."""
    return _ledger.setdefault(key, len(_ledger))


def chain(write=None):
    async def step(state):
        if write:
            await write()
        return {"log": [kilobyte()]}

    names = [f"step{number}" for number in range(STEPS)]
    return StateGraph(State).add_sequence([(name, step) for name in names]).add_edge(START, names[0])
