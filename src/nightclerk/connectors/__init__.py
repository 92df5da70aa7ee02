"""Turns another system into tools, with the whole pipeline behind them. Each `from_…` returns them by name."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nightclerk.connectors.auth import ApiKey, Basic, Bearer
    from nightclerk.connectors.caldav import from_caldav
    from nightclerk.connectors.grpc import from_grpc
    from nightclerk.connectors.mcp import from_mcp
    from nightclerk.connectors.mqtt import from_mqtt
    from nightclerk.connectors.oauth2 import OAuth2
    from nightclerk.connectors.openapi import from_openapi
    from nightclerk.connectors.smtp import from_smtp
    from nightclerk.connectors.soap import from_wsdl
    from nightclerk.connectors.sql import from_sql

__all__ = [
    "ApiKey",
    "Basic",
    "Bearer",
    "OAuth2",
    "from_caldav",
    "from_grpc",
    "from_mcp",
    "from_mqtt",
    "from_openapi",
    "from_smtp",
    "from_sql",
    "from_wsdl",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each one's library is imported only if it is used."""
        if name not in __all__:
            raise AttributeError(f"module 'nightclerk.connectors' has no attribute {name!r}")
        special = {"from_wsdl": "soap", "OAuth2": "oauth2"}
        home = special.get(name) or (name.removeprefix("from_") if name.startswith("from_") else "auth")
        return getattr(import_module(f"nightclerk.connectors.{home}"), name)
