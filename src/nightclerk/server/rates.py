"""How often one caller may ask."""

import time

_MOST_CALLERS = 10_000


class Rates:
    """Each caller has a minute's worth of requests, which refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._gap = 60 / per_minute
        self._full_at: dict[str, float] = {}

    def take(self, caller: str) -> float:
        """Count a request, or else return the seconds until there is room for one."""
        now = time.monotonic()
        full_at = max(self._full_at.get(caller, now), now) + self._gap
        if (early := full_at - now - 60) > 1e-6:
            return early
        self._full_at.pop(caller, None)
        self._full_at[caller] = full_at
        if len(self._full_at) > _MOST_CALLERS:
            del self._full_at[next(iter(self._full_at))]
        return 0
