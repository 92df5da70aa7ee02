"""What runs share when there is no database."""

import time
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from threading import Lock

from nightclerk.core.coordination import Claim, ClaimState, Exceeded, Spend
from nightclerk.core.errors import RefusedError
from nightclerk.core.journal.entries import Result
from nightclerk.core.scope import current_scope

_MOST_KEYS = 100_000


class MemoryCoordinator:
    """Shared by the runs of this process that have no database."""

    def __init__(self) -> None:
        self._lock = Lock()  # Studio gives runs event loops of their own, in threads.
        self.results: dict[str, Result] = {}
        self._breakers: dict[str, tuple[int, float | None]] = {}
        self._turns: dict[str, float] = {}
        self._claims: dict[str, dict[str, Claim]] = {}
        self._keys: dict[str, str] = {}
        self._adopted: set[str] = set()
        self._spending: dict[str, dict[str, tuple[float, Decimal]]] = {}

    def blind(self, text: str) -> str:
        return sha256(f"{current_scope().tenant} {text}".encode(errors="backslashreplace")).hexdigest()

    async def check_name(self, tool: str) -> None:
        """Nothing here outlasts a deploy."""

    async def restored_at(self) -> datetime | None:
        return None

    def publish(self, result: Result) -> None:
        self.results[result.call] = result

    async def result_of(self, claim: Claim, *, adopting: bool = False) -> Result | None:
        return self.results.get(claim.call)

    async def spend(self, call: str, spends: list[Spend], *, only_look: bool) -> Exceeded:
        with self._lock:
            exceeded, since = {}, time.time() - 24 * 3600
            for spend in spends:
                calls = self._spending[spend.bucket] = {
                    other: each for other, each in self._spending.get(spend.bucket, {}).items() if each[0] > since
                }
                used = [amount for other, (_, amount) in calls.items() if other != call]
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

    async def await_recovery(self, tool: str, *, tried: bool) -> bool:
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
            if len(self._keys) >= _MOST_KEYS:  # To forget one would let its write be made again.
                raise RefusedError(f"With no database, a process keeps {_MOST_KEYS:,} once_per keys. Use a Clerk.")
            holders = self._claims.setdefault(key, {})
            if holders.keys() - beside - {claim.call}:
                return False
            holders[claim.call], self._keys[claim.call] = claim, key
            return True

    async def adopt(self, key: str, call: str, run_id: str) -> bool:
        with self._lock:
            claim = self._claims.get(key, {}).get(call)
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
                del holders[call]
                self.results.pop(call, None)
                self._adopted.discard(call)
                if not holders:
                    del self._claims[self._keys[call]]
                del self._keys[call]
            else:
                holders[call] = replace(holders[call], state=state)


OF_THIS_PROCESS = MemoryCoordinator()
