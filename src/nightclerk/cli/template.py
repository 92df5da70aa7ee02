"""Copies the complaint application, which the wheel carries as a template."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

from nightclerk.errors import UsageError

_PACKAGE = Path(__file__).parents[1]
# In a checkout, the application is the top level of the repository.
APPLICATION = _PACKAGE / "_template" if (_PACKAGE / "_template" / "graphs").is_dir() else _PACKAGE.parents[1]
_STARTER = Path(__file__).with_name("starter")
_FOLDERS = ("graphs", "nodes", "tools", "memory", "evals", "backoffice", "monitoring")
_FILES = ("langgraph.json", "nightclerk.toml")


def create_project(folder: Path) -> None:
    try:
        if folder.exists() and any(entry.name not in (".git", ".venv") for entry in folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Name a new folder.")
        for name in _FOLDERS:
            shutil.copytree(APPLICATION / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in _FILES:
            shutil.copyfile(APPLICATION / name, folder / name)
        project = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or "processes"
        for source in _STARTER.rglob("*.template"):
            target = folder / source.relative_to(_STARTER).with_suffix("")
            target.parent.mkdir(exist_ok=True)
            text = source.read_text("utf-8").replace("$project", project).replace("$version", version("nightclerk"))
            target.write_text(text, "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot create a project in {folder}: {error.strerror or error}.") from None
