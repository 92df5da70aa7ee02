"""What runs share when there is no database."""

import time
from dataclasses import replace
from decimal import Decimal
from threading import Lock

from nightclerk.core.coordination import Claim, ClaimState, Exceeded, Spend


class SharedInMemory:
    """Shared by the runs of this process that have no database."""

    def __init__(self) -> None:
        self._lock = Lock()  # Studio gives runs event loops of their own, in threads.
        self._breakers: dict[str, tuple[int, float | None]] = {}
        self._turns: dict[str, float] = {}
        self._claims: dict[str, dict[str, Claim]] = {}
        self._keys: dict[str, str] = {}
        self._adopted: set[str] = set()
        self._spending: dict[str, dict[str, tuple[float, Decimal]]] = {}

    async def spend(self, call: str, spends: list[Spend], *, only_look: bool) -> Exceeded:
        with self._lock:
            exceeded, since = {}, time.time() - 24 * 3600
            for spend in spends:
                calls = self._spending.setdefault(spend.bucket, {})
                used = [amount for other, (at, amount) in calls.items() if at > since and other != call]
                if spend.exceeds(len(used), total := sum(used, Decimal(0))):
                    exceeded[spend.bucket] = len(used), total
            for spend in () if exceeded or only_look else spends:
                self._spending[spend.bucket][call] = time.time(), spend.amount
            return exceeded

    def unspend(self, call: str) -> None:
        with self._lock:
            for calls in self._spending.values():
                calls.pop(call, None)

    async def await_hold(self, tool: str) -> bool:
        return False

    async def breaker_wait(self, tool: str, trial: float) -> float:
        with self._lock:
            failures, open_until = self._breakers.get(tool, (0, None))
            if open_until is None:
                return 0
            if (remaining := open_until - time.monotonic()) > 0:
                return remaining
            self._breakers[tool] = failures, time.monotonic() + trial
            return 0

    async def await_recovery(self, tool: str) -> bool:
        return False

    async def count_failure(self, tool: str, limit: int, cooldown: float, count: int) -> None:
        with self._lock:
            failures = self._breakers.get(tool, (0, None))[0] + count
            self._breakers[tool] = failures, time.monotonic() + cooldown if failures >= limit else None

    async def count_success(self, tool: str) -> None:
        self._breakers.pop(tool, None)

    async def reserve_turn(self, tool: str, gap: float) -> float:
        with self._lock:
            now = time.monotonic()
            turn = max(self._turns.get(tool, now), now)
            self._turns[tool] = turn + gap
            return turn - now

    async def claims(self, key: str) -> list[Claim]:
        with self._lock:
            return list(self._claims.get(key, {}).values())

    async def claim(self, key: str, claim: Claim, beside: set[str]) -> bool:
        with self._lock:
            holders = self._claims.setdefault(key, {})
            if holders.keys() - beside - {claim.call}:
                return False
            holders[claim.call], self._keys[claim.call] = claim, key
            return True

    async def adopt(self, key: str, call: str, run_id: str) -> bool:
        with self._lock:
            claim = self._claims[key].get(call)
            if claim is None or claim.state != "done":
                return False
            if claim.run_id != run_id:
                self._adopted.add(call)
            return True

    async def await_claim(self, key: str, call: str) -> bool:
        return False  # A claim here is pending only while its call is in flight, so callers keep looking.

    async def reopen(self, call: str) -> bool:
        self.settle(call, "pending")
        return call in self._adopted

    def settle(self, call: str, state: ClaimState | None) -> None:
        with self._lock:
            if call not in self._keys:
                return
            holders = self._claims[self._keys[call]]
            if state is None:
                del holders[call], self._keys[call]
            else:
                holders[call] = replace(holders[call], state=state)
