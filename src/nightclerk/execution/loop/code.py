"""A project's code, once it is loaded."""

import sysconfig
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langgraph.pregel import Pregel

from nightclerk.core.errors import UsageError, unknown
from nightclerk.execution.flow.versions import Versions
from nightclerk.execution.loop.inputs import InputShape
from nightclerk.execution.tools.definition import Definition

# The process of one call that is made by hand. With its space, it is unlike any name in langgraph.json.
SINGLE_CALL = "call by hand"
Graph = Pregel[Any, Any, Any, Any]

LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_OWN_SOURCE = str(Path(__file__).parents[2])


@dataclass(frozen=True)
class Process:
    name: str
    graph: Graph
    input: InputShape
    state: InputShape
    versions: Versions
    step_limit: int
    context: dict[str, Any] | None


@dataclass(frozen=True)
class Code:
    processes: dict[str, Process]
    tools: dict[str, Definition]
    files: list[Path]
    # Nightclerk's own, which no listing shows and no request can start.
    built_in: dict[str, Process] = field(default_factory=dict)

    def find(self, name: str) -> Process | None:
        return self.processes.get(name) or self.built_in.get(name)

    def process(self, name: str) -> Process:
        if (found := self.find(name)) is None:
            raise UsageError(unknown("process", name, self.processes))
        return found

    def tool(self, name: str) -> Definition:
        if name not in self.tools:
            raise UsageError(unknown("tool", name, self.tools))
        return self.tools[name]


def location(error: BaseException, root: Path) -> str:
    """The last place in the project's own code that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if in_project(frame.filename, root):
            return f" ({Path(frame.filename).relative_to(root)}, line {frame.lineno})"
    return ""


def in_project(file: str, root: Path) -> bool:
    return file.startswith(f"{root}/") and not file.startswith((*LIBRARIES, _OWN_SOURCE))
