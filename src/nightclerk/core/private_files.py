"""The project's private state folder, `.nightclerk`."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from nightclerk.core.errors import UsageError


def private_token(root: Path, name: str) -> str:
    """Read a random token from the state folder, creating it if this is the first process to ask."""
    file = root / ".nightclerk" / name
    try:
        if not file.exists():
            _create(file)
        return file.read_text().strip()
    except OSError as error:
        raise UsageError(
            f"Cannot use {file}: {error.strerror}. Make the folder writable, or set "
            "NIGHTCLERK_DATABASE_URL and NIGHTCLERK_JOURNAL_KEY."
        ) from None


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    (file.parent / ".gitignore").write_text("*\n")
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        draft.write(secrets.token_hex(32))
        draft.flush()
        os.fsync(draft.fileno())
        # A link appears whole or not at all, and never replaces the token of a faster process.
        with suppress(FileExistsError):
            os.link(draft.name, file)
