"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectFolder = Annotated[
    Path | None, typer.Option("--project", "-C", help="The project's folder. By default, the current one.")
]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="Show at most this many.")]
