"""Tools and incidents."""

from fastapi import Request, Response

from nightclerk.engine import upkeep
from nightclerk.engine.catalogue import describe_tools
from nightclerk.server.console.overview import Sums, charts_of, totals_by_subject
from nightclerk.server.console.pages import Form, go_to, page, router
from nightclerk.server.gate import TheDesk, TheUser, needs
from nightclerk.watch import incidents

pages = router()


@pages.get("/tools", **needs("viewer"))
async def tool_list(desk: TheDesk, request: Request) -> Response:
    totals = (await totals_by_subject(desk, "24h"))["tool"]
    tools = await describe_tools(desk.database, desk.settings, desk.office.code)
    usage = {name: {"calls": sums.get("calls", 0), "errors": _errors(sums)} for name, sums in totals.items()}
    return await page(request, "tools", tools=tools, usage=usage)


@pages.get("/tools/{name}", **needs("viewer"))
async def tool_page(desk: TheDesk, request: Request, name: str) -> Response:
    [tool] = await describe_tools(desk.database, desk.settings, desk.office.code, desk.tool(name))
    errors = _errors((await totals_by_subject(desk, "24h"))["tool"].get(name, {}))
    return await page(request, "tool", tool=tool, errors=errors, charts=await charts_of(desk, "24h", "", "tool", name))


@pages.post("/tools/{name}/{action}", **needs("operator"))
async def control_tool(desk: TheDesk, user: TheUser, name: str, action: upkeep.Lever) -> Response:
    await upkeep.LEVERS[action](desk.database, desk.tool(name), user.name)
    return go_to(f"/tools/{name}")


@pages.get("/incidents", **needs("viewer"))
async def incident_list(desk: TheDesk, request: Request, after: str = "") -> Response:
    found = await incidents.list_incidents(desk.database, after, 51)
    failing = await desk.database.all("failing_deliveries")
    return await page(request, "incidents", incidents=found[:50], more=len(found) > 50, deliveries=failing)


@pages.get("/incidents/{id}", **needs("viewer"))
async def incident_page(desk: TheDesk, request: Request, id: str) -> Response:
    incident = await incidents.get_incident(desk.database, id)
    held = any(row["tool"] == incident.tool for row in await desk.database.all("holds"))
    return await page(request, "incident", incident=incident, held=held)


@pages.post("/incidents/{id}/resolve", **needs("operator"))
async def resolve(desk: TheDesk, user: TheUser, id: str, form: Form) -> Response:
    incident = await incidents.get_incident(desk.database, id)
    await incidents.resolve(desk.database, incident, user.name, form.get("remedy"))
    return go_to(f"/incidents/{incident.id}")


def _errors(sums: Sums) -> dict[str, float]:
    return {name.removeprefix("error "): count for name, count in sums.items() if name.startswith("error ") and count}
