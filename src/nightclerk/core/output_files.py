"""Files that a command writes for its user."""

import secrets
from pathlib import Path

from nightclerk.core.errors import UsageError


def write_file(file: Path, text: str) -> None:
    """An earlier file of that name is replaced whole or not at all."""
    content, file = text.encode(errors="backslashreplace"), file.resolve()
    try:
        if file.exists() and not file.is_file():  # Such as a pipe.
            file.write_bytes(content)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
