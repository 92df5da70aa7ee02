"""The one page that a customer sees."""

from fastapi import Request, Response

from nightclerk.engine.runs import get_run
from nightclerk.server.console.pages import page, router
from nightclerk.server.gate import TheDesk, needs
from nightclerk.server.links import linked_run
from nightclerk.store.scope import across_tenants

pages = router()


@pages.get("/t/{link}", **needs())
async def progress(desk: TheDesk, request: Request, link: str) -> Response:
    if (run_id := await linked_run(desk, link)) is None:
        return await page(request, "customer", 404, stage=None)
    with across_tenants():  # The link's signature is its warrant.
        run = await get_run(desk.database, run_id)
    stage = {"queued": "received", "completed": "done", "cancelled": "closed"}.get(run.status, "working")
    if run.status in ("failed", "rolled_back", "paused") or (run.status == "waiting" and run.reviews):
        stage = "with staff"
    return await page(request, "customer", stage=stage, began=run.created_at, updated=run.updated_at)
