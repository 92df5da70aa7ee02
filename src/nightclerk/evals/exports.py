"""One run as one file, which replays with no database. Its layout is a stored format."""

import dataclasses
import json
import re
import sys
from base64 import b64decode
from datetime import UTC, datetime
from enum import Enum
from hashlib import sha256
from pathlib import Path
from typing import Any

import ormsgpack
from langgraph.checkpoint.serde import jsonplus
from pydantic import BaseModel, ValidationError

from nightclerk.errors import RefusedError, UsageError
from nightclerk.journal.entries import decode, encode, to_json
from nightclerk.journal.recording import Recording
from nightclerk.journal.redaction import masked, secrets_in, secrets_of_environment, without_secret_fields
from nightclerk.journal.values import MODEL_MARK, plain
from nightclerk.limits import check_size
from nightclerk.settings import Settings

FORMAT = "nightclerk-run"
VERSION = 1

_PLAIN_TYPES = re.compile(
    r"datetime\.(date|time|datetime|timedelta|timezone)|decimal\.Decimal|uuid\.UUID|builtins\.(set|frozenset)|"
    r"collections\.deque|zoneinfo\.ZoneInfo|ipaddress\.IPv[46]\w+|pathlib(\._local)?\.(Pure)?(Posix)?Path"
)


@dataclasses.dataclass(frozen=True)
class Export:
    recording: Recording
    build: dict[str, Any]


def export(recording: Recording, settings: Settings, build: dict[str, Any]) -> str:
    journal = [
        {"kind": entry.kind, "at": entry.at.isoformat(), "payload": json.loads(encode(entry))}
        for entry in recording.entries
    ]
    models = {to_json([call.model, call.parameters]): call for _, call in recording.chats}.values()
    told = {
        "run": recording.run_id,
        "process": recording.started.process,
        "status": recording.ending.status,
        "input": recording.started.input,
        "output": recording.output,
        "settings": plain(settings),
        "models": [{"model": call.model, "parameters": call.parameters} for call in models],
        "journal": journal,
    }
    secrets = [*secrets_of_environment(), *secrets_in(told)]
    content = {**without_secret_fields(masked(told, secrets)), "build": build}
    for before, after in zip(journal, content["journal"], strict=True):
        if before != after:  # The exact form of a value would still hold the secret.
            after["payload"].pop("exact", None)
    heading = {"format": FORMAT, "version": VERSION, "exported_at": datetime.now(UTC).isoformat()}
    document = {**heading, **content}
    text = json.dumps({**document, "sha256": _digest(document)}, ensure_ascii=False, indent=1)
    return text.encode(errors="backslashreplace").decode() + "\n"


def read_export(file: Path, root: Path | None) -> Export:
    """Call it once the project's code is loaded: a value may name only a class that is already there.

    With no `root`, the result is only to be looked at, and never executed.
    """
    try:
        check_size(file)
        document = json.loads(file.read_bytes())
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{file} is cut short, or is not an export. Export the run again.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise UsageError(f"{file} is not an export of a run. To make one: nightclerk export RUN")
    if document.get("version") != VERSION:
        raise UsageError(
            f"{file} has format {document.get('version')!r}, and this release reads {VERSION}. Upgrade it."
        )
    if document.pop("sha256", None) != _digest(document):
        raise UsageError(f"{file} was altered after it was exported. Export the run again.")
    try:
        entries = [
            decode(each["kind"], json.dumps(each["payload"]), datetime.fromisoformat(each["at"]).astimezone(UTC))
            for each in document["journal"]
        ]
        for exact in filter(None, (getattr(entry, "exact", None) for entry in entries)):
            if root and (name := next(iter(_foreign_classes(exact, root)), None)):
                raise UsageError(
                    f"{file} holds a {name}, which is not a data class of this project. It was not loaded."
                )
        return Export(Recording(str(document["run"]), entries, document["output"]), dict(document["build"]))
    except UsageError:
        raise
    except (KeyError, TypeError, ValueError, ValidationError, RefusedError, RecursionError):
        raise UsageError(f"{file} is not a whole export. Export the run again.") from None


def _digest(document: dict[str, Any]) -> str:
    return sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _foreign_classes(exact: str, root: Path) -> list[str]:
    """LangGraph's serialiser imports and calls whatever a value names. This reads the names, and calls nothing."""
    named: list[tuple[str, str]] = []

    def unpack(raw: bytes) -> Any:
        return ormsgpack.unpackb(raw, ext_hook=note, option=ormsgpack.OPT_NON_STR_KEYS)

    def note(code: int, raw: bytes) -> Any:
        module, name, fields, *rest = unpack(raw) if code <= jsonplus.EXT_PYDANTIC_V2 else ("", f"extension {code}", 0)
        calls_a_method = code == jsonplus.EXT_METHOD_SINGLE_ARG and rest != ["fromisoformat"]
        named.append((module, f"{name}.{rest}()" if calls_a_method else name))
        models_in(fields)
        return object()

    def models_in(value: Any) -> None:
        if isinstance(value, dict) and MODEL_MARK in value:
            module, _, name = str(value[MODEL_MARK]).partition(":")
            named.append((module, name))
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
            models_in(part)

    kind, _, data = exact.partition(":")
    if kind not in ("msgpack", "null", "bytes", "bytearray"):
        return [f"value of kind {kind}"]
    if kind == "msgpack":
        models_in(unpack(b64decode(data)))
    return [f"{module}.{name}" for module, name in named if not _is_data(module, name, root)]


def _is_data(module: str, name: str, root: Path) -> bool:
    if _PLAIN_TYPES.fullmatch(f"{module}.{name}") and module in sys.modules:
        return True
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if not isinstance(found, type):
        return False
    home = Path(getattr(sys.modules.get(found.__module__), "__file__", None) or "/")
    is_own = home.is_relative_to(root) and "site-packages" not in home.parts
    is_known = found.__module__.startswith(("langchain_core.messages", "langchain_core.documents", "nightclerk.models"))
    is_record = issubclass(found, BaseModel | Enum | tuple) or dataclasses.is_dataclass(found)
    return is_record and (is_own or is_known)
