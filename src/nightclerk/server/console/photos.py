"""The photos in a run's input: those that it holds, and those that it names in the project's photo folder."""

import re
from pathlib import Path
from typing import Any

from nightclerk.runtime.projects.project import Project

_HELD = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[\w+/=]+", re.ASCII)
_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".webp")


def photos_in(project: Project, given: Any) -> list[str | Path]:
    fields = given.values() if isinstance(given, dict) else [given]
    texts = [each for value in fields for each in (value[:20] if isinstance(value, list) else [value])]
    found = (each if _HELD.fullmatch(each) else _file(project, each) for each in texts if isinstance(each, str))
    return [each for each in found if each]


def _file(project: Project, name: str) -> Path | None:
    folder = project.settings.server.photos
    if not (folder and name.lower().endswith(_SUFFIXES) and name.isprintable() and len(name.encode()) < 255):
        return None
    home = (project.root / folder).resolve()
    file = (home / name).resolve()
    return file if file.is_relative_to(home) and file.is_file() else None
