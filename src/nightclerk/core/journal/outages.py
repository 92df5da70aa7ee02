"""The outages that a run is waiting out, as its journal has them."""

from datetime import datetime

from nightclerk.core.journal.entries import Entry, Outage, StatusChanged


class Outages:
    """An outage lasts for as long as one step comes to rest on the same tool, time after time."""

    def __init__(self) -> None:
        self.current: dict[tuple[str, int], Outage] = {}
        self._last: dict[tuple[str, int], Outage] = {}

    def apply(self, entry: Entry) -> None:
        match entry:
            case Outage():
                self.current[entry.down, entry.number] = entry
            case StatusChanged(status="waiting" | "failed"):
                self._last, self.current = self.current if entry.status == "waiting" else {}, {}

    def since(self, tool: str, number: int) -> datetime | None:
        earlier = self.current.get((tool, number)) or self._last.get((tool, number))
        return earlier.since if earlier else None
