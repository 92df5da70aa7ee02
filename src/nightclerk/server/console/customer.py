"""The one page that a customer sees."""

from fastapi import Request, Response

from nightclerk.core.scope import across_tenants
from nightclerk.server.console.pages import page, router
from nightclerk.server.gate import CurrentBackend, needs
from nightclerk.server.links import linked_run

pages = router()


@pages.get("/t/{link}", **needs())
async def progress(backend: CurrentBackend, request: Request, link: str) -> Response:
    if (run_id := await linked_run(backend, link)) is None:
        return await page(request, "customer", 404, stage=None)
    with across_tenants():  # The link's signature is its warrant.
        run = await backend.client.get(run_id)
    stage = {"queued": "received", "completed": "done", "cancelled": "closed"}.get(run.status, "working")
    if run.status in ("failed", "rolled_back", "paused") or (run.status == "waiting" and run.reviews):
        stage = "with staff"
    return await page(request, "customer", stage=stage, began=run.created_at, updated=run.updated_at)
