"""Sends a stable share of a process's runs to another process, or to people."""

from dataclasses import dataclass
from typing import Annotated, Any

from langgraph.graph import START, StateGraph
from langgraph.pregel import Pregel

from nightclerk.core.journal.entries import to_json
from nightclerk.core.settings import Settings
from nightclerk.execution.flow.ask import ask
from nightclerk.storage.values import fingerprint, plain

PEOPLE = "people"


@dataclass(frozen=True)
class Side:
    tag: str
    variant: str | None


def side_tag(experiment: str, side: str) -> str:
    return f"experiment:{experiment}:{side}"


def assign(settings: Settings, graph: str, given: Any, key: str | None) -> Side | None:
    """The same customer, key or input always draws the same lot, so raising the share moves nobody back."""
    for name, experiment in settings.experiments.items():
        if experiment.process == graph and experiment.share:
            unit = given.get(experiment.by) if experiment.by and isinstance(given, dict) else None
            lot = int(fingerprint([name, (key or given) if unit is None else unit])[:13], 16) / 16**13
            if lot < experiment.share:
                return Side(side_tag(name, "variant"), experiment.variant)
            return Side(side_tag(name, "control"), None)
    return None


def by_hand() -> Pregel[Any, Any, Any, Any]:
    """A person does the whole job. Their answer is the run's output."""

    async def handle(state):  # type: ignore[no-untyped-def]  # LangGraph reads a hint as the node's input schema.
        answer = await ask(f"Handle this by hand, then respond with its result: {to_json(plain(state))}")
        return answer if isinstance(answer, dict) else {"result": answer}

    anything: Any = Annotated[Any, lambda _, new: new]
    return StateGraph(anything).add_node(handle).add_edge(START, "handle").compile()
