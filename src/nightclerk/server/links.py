"""Signed links, which expire and can be revoked, that show a customer how far their ticket has come."""

import hmac
from base64 import urlsafe_b64encode
from datetime import UTC, datetime

from pydantic import BaseModel

from nightclerk.core import clock
from nightclerk.core.errors import RefusedError
from nightclerk.core.labels import could_be_an_id
from nightclerk.server.backend import Backend
from nightclerk.storage.actions import record_action
from nightclerk.storage.stores.runs import Runs

USUAL_SECONDS = 7 * 86_400


class Link(BaseModel):
    url: str
    expires_at: datetime


async def make_link(backend: Backend, run_id: str, seconds: int = USUAL_SECONDS) -> Link:
    expires = int(clock.timestamp()) + seconds
    claim = f"{(await backend.client.get(run_id)).id}.{expires}"
    if (signature := await _signature(backend, claim)) is None:
        raise RefusedError(f"Run {run_id} was erased when its user was forgotten.")
    await record_action(backend.database, "make a customer's link", run_id)
    url = f"{backend.url}/t/{claim}.{signature}"
    return Link(url=url, expires_at=datetime.fromtimestamp(expires, UTC))


async def revoke_links(backend: Backend, run_id: str) -> None:
    await Runs(backend.database).revoke_links((await backend.client.get(run_id)).id)
    await record_action(backend.database, "revoke a customer's links", run_id)


async def linked_run(backend: Backend, link: str) -> str | None:
    """None if it was altered or revoked, or has expired."""
    claim, _, signature = link.rpartition(".")
    right = await _signature(backend, claim) if link.isascii() else None
    if right is None or not hmac.compare_digest(signature, right):
        return None
    run_id, _, expires = claim.partition(".")
    return run_id if clock.timestamp() < int(expires) else None


async def _signature(backend: Backend, claim: str) -> str | None:
    """None if there is no such run, or it was erased."""
    run_id = claim.partition(".")[0]
    revocations = await Runs(backend.database).link_revocations(run_id) if could_be_an_id(run_id) else None
    if revocations is None:
        return None
    signed = f"{claim} {revocations}" if revocations else claim
    return urlsafe_b64encode(backend.runtime.key.sign("customer link", signed)[:18]).decode()
