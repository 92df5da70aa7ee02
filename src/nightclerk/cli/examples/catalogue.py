"""The example application, which the wheel carries, and its catalogue of processes."""

import ast
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from nightclerk.core.errors import UsageError, unknown
from nightclerk.core.statuses import Status
from nightclerk.evals.suites.format import Answer

_PACKAGE = Path(__file__).parents[2]
# In a checkout, the application is the top level of the repository.
APPLICATION = _PACKAGE / "_template" if (_PACKAGE / "_template" / "graphs").is_dir() else _PACKAGE.parents[1]


class Scene(BaseModel, extra="forbid"):
    """`faults` are the back office's, and `look` has its paths to show afterwards."""

    title: str
    input: dict[str, Any]
    answers: list[Answer] = Field(default_factory=list)
    faults: list[dict[str, Any]] = Field(default_factory=list)
    ends: Status = "completed"
    look: list[str] = Field(default_factory=list)
    why: bool = False


class Example(BaseModel, extra="forbid"):
    about: str
    needs: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    companions: list[str] = Field(default_factory=list, alias="with")
    scenes: list[Scene] = Field(default_factory=list)


def catalogue() -> dict[str, Example]:
    listed = tomllib.loads((APPLICATION / "catalogue.toml").read_text("utf-8"))
    return {name: Example.model_validate(each) for name, each in listed.items()}


def example(name: str) -> Example:
    if name not in (examples := catalogue()):
        raise UsageError(unknown("example process", name, examples))
    return examples[name]


def files_of(processes: list[str], patterns: list[str]) -> set[Path]:
    """Their graphs, suites and whatever those import, with the data that lies beside each module."""
    wanted = ["backoffice/**/*", "monitoring/*", "evals/*.json", "evals/office.py", "tools/__init__.py", *patterns]
    wanted += [each for name in processes for each in (f"graphs/{name}.*", f"evals/{name}.*", f"evals/{name}/**/*")]
    pending, found = [file for pattern in wanted for file in APPLICATION.glob(pattern)], set[Path]()
    while pending:
        if (file := pending.pop()) in found or not file.is_file() or "__pycache__" in file.parts:
            continue
        found.add(file)
        if file.suffix == ".py":
            own_package = file.parent.parent != APPLICATION
            pending += file.parent.glob("*" if own_package else f"{file.stem}.*")
            pending += [*(folder / "__init__.py" for folder in file.parents[: 1 + own_package]), *_imported(file)]
    return {file.relative_to(APPLICATION) for file in found}


def _imported(file: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            module = APPLICATION.joinpath(*node.module.split("."))
            yield from (each.with_suffix(".py") for each in (module, *(module / name.name for name in node.names)))
