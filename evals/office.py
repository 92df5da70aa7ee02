"""The suites' stand-in: a fresh practice company for each case, on a loopback port."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import httpx

from backoffice.api import create_app
from backoffice.company_records import KINDS, Stock
from backoffice.launch import in_a_thread
from backoffice.records import Claim, Purchase, Refund, Ticket
from backoffice.shop_files import OWN_SHOP
from backoffice.store import Store


@contextmanager
def practice_office(given: dict[str, Any]) -> Iterator[Callable[[], dict[str, Any]]]:
    """`given` may change `orders`, `deliveries` and `photos` by id, replace records of the `company` by kind and id,
    switch on the office's own `faults`, and hold `files` of text, which a case then finds by their names."""
    faults, files = given.pop("faults", []), given.pop("files", {})
    with TemporaryDirectory() as name:
        store = Store(Path(name, "office.db"), [OWN_SHOP, _shop_with(given, Path(name))])
        store.fill_if_new()
        for file, text in files.items():
            Path(name, file).parent.mkdir(exist_ok=True)
            Path(name, file).write_text(text, "utf-8")
        # In this process, so that it sees the time that a case skips.
        with in_a_thread(create_app(store)) as url, patch.dict(os.environ, BACKOFFICE_URL=url):
            os.environ.update(DOCUMENT_FOLDERS=name, OUTPUT_FOLDER=f"{name}/out")
            for variable in ("CALDAV_URL", "SMTP_URL", "SALES_DATABASE_URL"):
                os.environ.pop(variable, None)
            if faults:
                httpx.put(f"{url}/faults", json=faults, trust_env=False).raise_for_status()
            yield lambda: _books(store, Path(name, "out"))


def _shop_with(changes: dict[str, Any], folder: Path) -> Path:
    for name, changed in changes.items():
        records = json.loads((OWN_SHOP / f"{name}.json").read_bytes())
        records |= {id: fields and records.get(id, {}) | fields for id, fields in changed.items()}
        (folder / f"{name}.json").write_text(json.dumps({id: fields for id, fields in records.items() if fields}))
    return folder


def _books(store: Store, out: Path) -> dict[str, Any]:
    with store.transaction() as records:
        tickets = records.all(Ticket)
        return {
            **{name: records.all(kind) for name, kind in KINDS.items()},
            "ledger": records.all(Refund),
            "claims": records.all(Claim),
            "ticket": tickets[-1] if tickets else None,
            "statuses": {each.order_id: each.status for each in records.all(Purchase)},
            "available": {each.id: each.available for each in records.all(Stock)},
            "mails": len(list(out.glob("*.eml"))),
            "pages": [each.read_text("utf-8") for each in out.glob("*.html")],
        }
