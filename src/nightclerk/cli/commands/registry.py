"""`nightclerk tools`: look at the registry, call a tool by hand, or export it."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from nightclerk.cli.commands.control import parsed_option, report_run
from nightclerk.cli.opening import with_clerk, with_database
from nightclerk.cli.options import AsJson, ProjectFolder
from nightclerk.cli.output.printing import brief, local_time, print_json, print_table, text
from nightclerk.core.errors import ToolError, UsageError

if TYPE_CHECKING:
    from nightclerk.clerk import Clerk
    from nightclerk.runtime.projects.project import Project
    from nightclerk.runtime.runs import Run
    from nightclerk.storage.database import Database


def tools(
    name: Annotated[str | None, typer.Argument(help="Describe this tool in full.")] = None,
    call: Annotated[str | None, typer.Option(metavar="JSON", help="Call it with these arguments, as a run.")] = None,
    key: Annotated[str | None, typer.Option(help="With --call: the same key again returns the first run.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Close the tool's breaker.")] = False,
    openapi: Annotated[bool, typer.Option("--openapi", help="Print the registry as an OpenAPI document.")] = False,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """List the project's tools with their effects, permissions and breakers."""
    from nightclerk.runtime import maintenance
    from nightclerk.runtime.projects import catalogue
    from nightclerk.runtime.projects.loading import load_code

    if (reset or call is not None) and not name:
        raise UsageError("--reset and --call need the name of a tool.")
    if name and call is not None:
        arguments = parsed_option(call, "--call")
        return report_run(with_clerk(project, lambda clerk: _by_hand(clerk, name, arguments, key)), as_json)

    async def read(found: "Project", database: "Database") -> list[dict[str, Any]]:
        code = load_code(found)
        if name and reset:
            await maintenance.close_breaker(database, code.tool(name).name)
        return await catalogue.describe_tools(database, found.settings, code, name)

    described = with_database(project, read)
    if openapi:
        return print_json(catalogue.as_openapi(described))
    if as_json:
        return print_json(described[0] if name else described)
    if name:
        return print_table(("", ""), [(field, brief(value, 4000)) for field, value in described[0].items()])
    rows = []
    for tool in described:
        until = tool["breaker_open_until"]
        waiting = f", runs waiting: {tool['runs_waiting']}" if tool["runs_waiting"] else ""
        breaker = text(f"breaker open until {local_time(until)}{waiting}", "red") if until else ""
        state = text(f"held by {tool['held']['by']}", "yellow") if tool["held"] else breaker
        lists = (" ".join(tool[each]) for each in ("granted_to", "approved_by", "hooks"))
        rows.append((tool["name"], tool["effect"], *lists, tool["description"].partition("\n")[0], state))
    return print_table(("tool", "effect", "granted to", "approved by", "hooks", "description", ""), rows)


async def _by_hand(clerk: "Clerk", name: str, arguments: Any, key: str | None) -> "Run":
    from nightclerk.execution.loop.code import SINGLE_CALL

    if not isinstance(arguments, dict):
        raise UsageError('--call takes an object of arguments, such as {"order_id": "A-1"}.')
    try:
        clerk._runtime.code.tool(name).signature.check_arguments(arguments)
    except ToolError as error:
        raise UsageError(f"{name}: {error.message}") from None
    return await clerk.run(SINGLE_CALL, {"tool": name, "args": arguments}, key=key)
