"""Serve the practice company."""

import argparse
import socket
import sqlite3
from pathlib import Path

import uvicorn

from backoffice.api import create_app
from backoffice.shop_files import OWN_SHOP, ShopError
from backoffice.store import DEFAULT_STORE, Store


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m backoffice", description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="it has no access control")
    parser.add_argument("--port", type=int, default=8040)
    parser.add_argument("--store", type=Path, default=DEFAULT_STORE, help="its SQLite file")
    parser.add_argument("--shop", type=Path, action="append", help="a folder of shop files to fill a new store from")
    options = parser.parse_args()
    try:
        store = Store(options.store, options.shop or [OWN_SHOP])
        if not store.fill_if_new() and options.shop:
            parser.exit(2, f"{options.store} already holds a shop. Name a new --store to load another.\n")
        listener = socket.create_server((options.host, options.port), backlog=1024)
    except (ShopError, OSError, OverflowError, sqlite3.Error) as error:
        parser.exit(2, f"The back office cannot start: {error}\n")
    print(f"The back office is at http://{options.host}:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(create_app(store), log_level="critical")).run([listener])


main()
