"""Commands that need no project yet, and those for the local database."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from nightclerk.cli.opening import with_client
from nightclerk.cli.options import AsJson, By, ProjectFolder, system_user
from nightclerk.cli.output.printing import print_json, say

_EXAMPLES = (
    "complaint, refund, procurement, fulfilment, meeting, minutes, sales_report, risk_brief, maintenance, "
    "contract_review, archive, assistant or support."
)

database = typer.Typer(help="The project's database, and the private local PostgreSQL.", no_args_is_help=True)


def demo(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=_EXAMPLES)] = "complaint",
    console: Annotated[
        bool | None, typer.Option(help="Leave the console open on its runs. By default, it asks.")
    ] = None,
) -> None:
    """Watch an example process: by default, refunds across a crash. It needs no set-up and leaves no runs behind."""
    from nightclerk.cli.examples.demo import run_demo

    raise typer.Exit(0 if asyncio.run(run_demo(name, console)) else 1)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    start: Annotated[
        list[str] | None, typer.Option("--from", metavar="NAME", help=f"{_EXAMPLES} It can be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start a project from an example process: by default, complaint."""
    from nightclerk.cli.examples.template import create_project

    create_project(folder, start or ["complaint"])
    if as_json:
        return print_json({"project": str(folder.resolve())})
    return say(f"Created {folder}. Its README.md says how to run and test it.")


@database.command()
def url(project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Print the URL of the database that the project uses, for psql or pg_dump."""
    from nightclerk.runtime.projects.project import Project
    from nightclerk.storage.database import database_url

    found = database_url(Project.find(project).root)
    print_json({"url": found}) if as_json else say(found)


@database.command()
def restored(by: By = None, project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Say that it was put back from a copy of its files, so that unfinished runs doubt their writes."""
    with_client(project, lambda _, client: client.declare_restore(by or system_user()), keyed=False)
    print_json({"restored": True}) if as_json else say("Unfinished runs now doubt their writes.")


@database.command()
def confirm(by: By = None, project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Say that a restore or a failover lost nothing, so that unfinished runs need not doubt their writes."""
    runs = with_client(project, lambda _, client: client.confirm_restore(by or system_user()), keyed=False)
    print_json({"runs": runs}) if as_json else say(f"Runs that no longer doubt their writes: {runs}.")


@database.command()
def stop(as_json: AsJson = False) -> None:
    """Stop it. Its data stays, and the next command that needs it starts it again."""
    from nightclerk.storage.cluster import Cluster

    stopped = Cluster().stop()
    print_json({"stopped": stopped}) if as_json else say("Stopped." if stopped else "It was not running.")
