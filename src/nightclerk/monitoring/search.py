"""Finding runs by what happened in them, a page at a time, in a time that does not grow with their number."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

from nightclerk.core.errors import ERROR_KINDS, UsageError, shorten
from nightclerk.core.journal import entries as e
from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.statuses import RUNNABLE, STATUSES, check_status
from nightclerk.execution.recording import Recording
from nightclerk.runtime.runs import Run, with_reviews
from nightclerk.runtime.runtime import Runtime

_NAMES_SOMETHING = re.compile(r"(^|_)(id|key|number|ticket|reference)$|[a-z]Id$")


def terms_of(recording: Recording, key: JournalKey) -> set[str]:
    started = recording.started
    terms = {f"tool {call.tool}" for call in recording.calls.values() if call.tool}
    for entry in recording.entries:
        if isinstance(entry, e.Failure) or (isinstance(entry, e.AttemptFailed) and entry.seconds is not None):
            terms.add(f"error {entry.error}")
        elif isinstance(entry, e.StatusChanged) and entry.error:
            terms.add(f"error {entry.error.kind}")
    if started.caller and started.caller.who:
        terms.add(f"client {started.caller.who}")
    sides = (side.items() for side in (started.input, recording.output) if isinstance(side, dict))
    named = [value for side in sides for name, value in side if _NAMES_SOMETHING.search(name)]
    return terms | {_reference(key, each) for each in (*named, started.key) if isinstance(each, str | int)}


def _reference(key: JournalKey, value: str | int) -> str:
    """Keyed, since it may name a person."""
    return "ref " + key.sign("reference", str(value).strip().lstrip("#").casefold()).hex()[:24]


@dataclass(frozen=True)
class Search:
    """`ref` is a run's key, or an id at the top of its input or output, such as `ticket_id`."""

    graph: str | None = None
    status: str | None = None
    key: str | None = None
    tag: str | None = None
    ref: str | None = None
    error: str | None = None
    client: str | None = None
    tool: str | None = None

    def with_words(self, runtime: Runtime, text: str) -> "Search":
        """Read a search box: `tool:refund status:failed`, or bare words where they can mean only one thing."""
        code, names = runtime.code, [each.name for each in fields(self)]
        known = {"status": STATUSES, "graph": code.processes, "tool": code.tools, "error": ERROR_KINDS}
        found: dict[str, str] = {}
        rest = []
        for word in re.sub(r"(?i)rolled back", "rolled_back", text.replace("：", ":")).split():
            name, colon, value = word.partition(":")
            if colon and (name := name.lower().replace("process", "graph")) in names:
                found[name] = value.lower() if name in ("status", "error") else value
                continue
            meanings = ((name, each) for name, valid in known.items() for each in valid)
            meaning = next((pair for pair in meanings if pair[1].lower() == word.lower()), None)
            found.update([meaning]) if meaning else rest.append(word)
        return replace(self, **found, **({"ref": " ".join(rest)} if rest and "ref" not in found else {}))

    async def page(
        self, runtime: Runtime, after: str | None, limit: int, hidden: Sequence[str] = ()
    ) -> tuple[list[Run], str | None]:
        """The newest first, but for those with a `hidden` tag, and where the next page starts."""
        check_status(self.status)
        if not all(each.isprintable() for each in vars(self).values() if each):
            raise UsageError("A search must be printable text.")
        terms = [_reference(runtime.key, self.ref)] if self.ref else []
        terms += [f"{name} {value}" for name in ("error", "client", "tool") if (value := getattr(self, name))]
        # A term's row holds the status that its run last rested in, and says nothing of a run that is moving.
        query = "search_terms" if terms and self.status not in RUNNABLE and not self.key else "search_runs"
        database = runtime.committer.database
        filters = {name: getattr(self, name) or None for name in ("graph", "status")}
        filters["key_digest"] = runtime.key.run_key(self.key or None)
        filters |= {"tag": database.cipher.label_forms(self.tag or None), "hidden": list(hidden)}
        rows = await database.all(query, **filters, **_position(after), terms=terms, limit=limit + 1)
        runs = await with_reviews(database, rows[:limit])
        if len(rows) <= limit:
            return runs, None
        return runs, urlsafe_b64encode(json.dumps([runs[-1].created_at.isoformat(), runs[-1].id]).encode()).decode()


def _position(after: str | None) -> dict[str, Any]:
    if not after:
        return {"before": datetime.max.replace(tzinfo=UTC), "before_id": ""}
    try:
        moment, run_id = json.loads(urlsafe_b64decode(after))
        if re.fullmatch(r"\w+", run_id, re.ASCII):
            return {"before": datetime.fromisoformat(moment).astimezone(UTC), "before_id": run_id}
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise UsageError(f"{shorten(after, 40)!r} is not the `next` of an earlier page.")
