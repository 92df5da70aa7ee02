"""The suites' stand-in: a fresh practice company for each case, on a loopback port."""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from unittest.mock import patch

import httpx
import uvicorn

from backoffice.api import create_app
from backoffice.records import Claim, Purchase, Refund, Ticket
from backoffice.shop_files import OWN_SHOP
from backoffice.store import Store


@contextmanager
def practice_office(given: dict[str, Any]) -> Iterator[Callable[[], dict[str, Any]]]:
    """`given` may change `orders`, `deliveries` and `photos` by id, and switch on the office's own `faults`."""
    faults = given.pop("faults", [])
    with TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        store = Store(Path(name, "office.db"), [OWN_SHOP, _shop_with(given, Path(name))])
        store.fill_if_new()
        # In this process, so that it sees the time that a case skips.
        server = uvicorn.Server(
            uvicorn.Config(create_app(store), log_config=None, log_level="critical", lifespan="off")
        )
        Thread(target=server.run, args=([listener.dup()],), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            if faults:
                httpx.put(f"{url}/faults", json=faults, trust_env=False).raise_for_status()
            with patch.dict(os.environ, BACKOFFICE_URL=url):
                yield lambda: _books(store)
        finally:
            server.should_exit = True


def _shop_with(changes: dict[str, Any], folder: Path) -> Path:
    for name, changed in changes.items():
        records = json.loads((OWN_SHOP / f"{name}.json").read_bytes())
        records |= {id: fields and records.get(id, {}) | fields for id, fields in changed.items()}
        (folder / f"{name}.json").write_text(json.dumps({id: fields for id, fields in records.items() if fields}))
    return folder


def _books(store: Store) -> dict[str, Any]:
    with store.transaction() as records:
        tickets = records.all(Ticket)
        books = {
            "ledger": records.all(Refund),
            "claims": records.all(Claim),
            "ticket": tickets[-1] if tickets else None,
        }
        return {**books, "statuses": {each.order_id: each.status for each in records.all(Purchase)}}
