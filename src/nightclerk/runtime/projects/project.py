"""A project: any folder with a `langgraph.json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from dotenv import load_dotenv

from nightclerk.core.errors import UsageError
from nightclerk.core.masking import use_outside_runs
from nightclerk.core.settings import Settings, load_settings


@dataclass(frozen=True)
class Project:
    """What can be known without importing the project's code. `graphs` maps a name to `module:attribute`."""

    root: Path
    graphs: dict[str, str]
    settings: Settings

    @classmethod
    def find(cls, path: str | Path | None = None) -> "Project":
        """The project at `path`; by default, the current folder or the nearest one above it."""
        start = Path(path or ".").resolve()
        folders = [start] if path else [start, *start.parents]
        root = next((folder for folder in folders if (folder / "langgraph.json").is_file()), None)
        if root is None:
            raise UsageError(f"There is no langgraph.json in {start}. To start a project: nightclerk init DIR")
        file = root / "langgraph.json"
        try:
            config = json.loads(file.read_bytes())
        except (ValueError, RecursionError, OSError) as error:
            raise UsageError(f"{file} is not valid JSON: {error}.") from None
        listed = config.get("graphs") if isinstance(config, dict) else None
        if not isinstance(listed, dict) or not listed:
            raise UsageError(f'{file} needs "graphs", such as {{"complaint": "graphs.complaint:graph"}}.')
        graphs = {name: each.get("path") if isinstance(each, dict) else each for name, each in listed.items()}
        for name, target in graphs.items():
            if not isinstance(target, str) or ":" not in target:
                raise UsageError(f'{file}: the graph {name} must be named as "module:attribute", not {target!r}.')
        env = config.get("env")
        load_dotenv(root / (env if isinstance(env, str) else ".env"), encoding="utf-8-sig")
        settings = load_settings(root)
        use_outside_runs(settings.privacy)
        return cls(root, {name: str(target) for name, target in graphs.items()}, settings)
