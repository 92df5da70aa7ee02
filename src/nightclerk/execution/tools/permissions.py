"""Which tools a process is granted."""

from fnmatch import fnmatchcase

from nightclerk.core.errors import ToolError
from nightclerk.core.settings import Settings


def granted_patterns(settings: Settings, *processes: str | None) -> tuple[str, ...] | None:
    """Those of the first of these processes that has any. None stands for every tool."""
    lists = (settings.processes[name].tools for name in processes if name and name in settings.processes)
    return next((patterns for patterns in lists if patterns is not None), None)


def is_granted(tool: str, patterns: tuple[str, ...] | None) -> bool:
    return patterns is None or any(fnmatchcase(tool, each) for each in patterns)


def check_permission(tool: str, settings: Settings, processes: tuple[str | None, ...]) -> None:
    if tool != "recall_conversation" and not is_granted(tool, granted_patterns(settings, *processes)):
        raise ToolError(
            "permission_denied", f"The process {processes[0]} is not granted it. See its tools in nightclerk.toml."
        )
