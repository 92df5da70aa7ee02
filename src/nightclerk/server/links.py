"""Signed, expiring links that show a customer how far their ticket has come."""

import hmac
import time
from base64 import urlsafe_b64encode
from datetime import UTC, datetime

from pydantic import BaseModel

from nightclerk.engine.runs import get_run
from nightclerk.journal.actions import record_action
from nightclerk.journal.chain import JournalKey
from nightclerk.server.desk import Desk

USUAL_SECONDS = 7 * 86_400


class Link(BaseModel):
    url: str
    expires_at: datetime


async def make_link(desk: Desk, run_id: str, seconds: int = USUAL_SECONDS) -> Link:
    expires = int(time.time()) + seconds
    claim = f"{(await get_run(desk.database, run_id)).id}.{expires}"
    await record_action(desk.database, "make a customer's link", run_id)
    url = f"{desk.url}/t/{claim}.{_signature(desk.office.key, claim)}"
    return Link(url=url, expires_at=datetime.fromtimestamp(expires, UTC))


def linked_run(key: JournalKey, link: str) -> str | None:
    """None if it was altered or has expired."""
    claim, _, signature = link.rpartition(".")
    if not link.isascii() or not hmac.compare_digest(signature, _signature(key, claim)):
        return None
    run_id, _, expires = claim.partition(".")
    return run_id if time.time() < int(expires) else None


def _signature(key: JournalKey, claim: str) -> str:
    return urlsafe_b64encode(key.sign("customer link", claim)[:18]).decode()
