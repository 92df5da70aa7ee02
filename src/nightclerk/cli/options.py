"""Options that several commands take."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectFolder = Annotated[
    Path | None, typer.Option("--project", "-C", help="The project's folder. By default, the current one.")
]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="Show at most this many.")]
By = Annotated[str | None, typer.Option(help="Who asks. By default, the system user.")]


def system_user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None
