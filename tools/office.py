"""The connection to the back office: the one at BACKOFFICE_URL, or else the practice company in this process."""

import os
from typing import Any
from urllib.parse import quote

import httpx
from pydantic_core import to_jsonable_python

from backoffice.api import create_app
from backoffice.shop_files import OWN_SHOP
from backoffice.store import DEFAULT_STORE, Store
from nightclerk import ToolError, idempotency_key

_PRACTICE = httpx.ASGITransport(create_app(Store(DEFAULT_STORE, [OWN_SHOP])))
_CERTIFICATES = httpx.create_ssl_context()


async def request(method: str, path: str, *ids: str, body: Any = None, **query: str) -> Any:
    """`ids` fill the `{}` in the path. Nightclerk turns a failed status into the matching error kind."""
    url = os.environ.get("BACKOFFICE_URL")
    # A connection for each request: on a kept one that has gone stale, a write would be left in doubt.
    async with httpx.AsyncClient(
        base_url=url or "http://backoffice",
        transport=None if url else _PRACTICE,
        verify=_CERTIFICATES,
        timeout=None,  # The tool's own timeout applies.
        trust_env=False,
    ) as client:
        response = await client.request(
            method,
            path.format(*(quote(id, safe="") for id in ids)),
            params=query,
            json=to_jsonable_python(body),
            headers={"Idempotency-Key": idempotency_key()} if method == "POST" else None,
        )
    if response.status_code == 402:
        raise ToolError("refused", f"Payments answered: {response.json()['detail']}.", reply=response.text)
    return response.raise_for_status().json()
