"""Credentials that are fetched when a call needs them, and are never one of its arguments."""

import asyncio
import os
import threading
from collections.abc import Callable
from pathlib import Path

from nightclerk._upstream.traffic import unwatched
from nightclerk.core.errors import needing
from nightclerk.core.redaction import HELD_SECONDS, conceal, forget_after
from nightclerk.execution.tools.failures import UnsentError
from nightclerk.execution.tools.registry import project_path


class Secret:
    """Where a secret is, and not the secret. Once fetched, its value is masked in errors, replies and logs."""

    def __init__(self, place: str, fetch: Callable[[], str], *, keeps: bool = False) -> None:
        self._place, self._fetch, self._keeps = place, fetch, keeps
        self._kept: str | None = None
        self._fetching = threading.Lock()

    @classmethod
    def env(cls, name: str) -> "Secret":
        return cls(f"the variable {name}", lambda: os.environ.get(name, ""))

    @classmethod
    def file(cls, path: str | Path) -> "Secret":
        file = project_path(path)
        return cls(f"the file {path}", lambda: file.read_text("utf-8-sig").strip())

    @classmethod
    def vault(cls, path: str, field: str, *, mount: str = "secret") -> "Secret":
        """From a version 2 key-value store at VAULT_ADDR, with VAULT_TOKEN. It is kept for up to 5 minutes."""
        return cls(f"{field} of {mount}/{path} in Vault", lambda: _from_vault(mount, path, field), keeps=True)

    def get(self) -> str:
        """Raises a ToolError if it cannot be had."""
        with self._fetching, unwatched():
            if value := self._kept:
                return value
            try:
                value = self._fetch()
            except (OSError, UnicodeError) as error:
                raise UnsentError("permission_denied", f"Cannot read {self._place}: {type(error).__name__}.") from None
            if not value:
                raise UnsentError("permission_denied", f"The secret in {self._place} is missing or empty.")
            conceal(value)
            if self._keeps:
                self._kept = value
                forget_after(HELD_SECONDS, self.forget)
            return value

    async def aget(self) -> str:
        return await asyncio.to_thread(self.get)

    def forget(self) -> None:
        """Fetch it anew next time, as after the other system has refused it."""
        self._kept = None

    def __repr__(self) -> str:
        return f"<secret in {self._place}>"


def _from_vault(mount: str, path: str, field: str) -> str:
    with needing("vault"):
        import hvac
        from hvac import exceptions

    if not (address := os.environ.get("VAULT_ADDR")):
        raise UnsentError("permission_denied", "A secret is in Vault, and VAULT_ADDR is not set.")
    client = hvac.Client(address, timeout=5, allow_redirects=False, namespace=os.environ.get("VAULT_NAMESPACE"))
    try:
        stored = client.secrets.kv.v2.read_secret_version(path, mount_point=mount, raise_on_deleted_version=True)
        return str(stored["data"]["data"].get(field) or "")
    except exceptions.InvalidPath:
        return ""
    except (exceptions.Forbidden, exceptions.Unauthorized):
        raise UnsentError("permission_denied", f"Vault refused to show {mount}/{path}. Check VAULT_TOKEN.") from None
    except (exceptions.VaultError, OSError, LookupError, TypeError) as error:
        raise UnsentError("unavailable", f"Vault gave no usable answer ({type(error).__name__}).") from None
    finally:
        client.adapter.close()
