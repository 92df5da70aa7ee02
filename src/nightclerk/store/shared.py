"""What runs share: breakers, rate limits and business keys."""

import time
from dataclasses import dataclass, replace
from threading import Lock
from typing import TYPE_CHECKING, Literal, Protocol

from nightclerk.errors import LeaseLostError

if TYPE_CHECKING:
    from nightclerk.store.commits import Committer, Lease

ClaimState = Literal["pending", "done", "unknown"]


@dataclass(frozen=True)
class Claim:
    """One call's hold on a business key. `active` says that its run is being advanced right now."""

    call: str
    run_id: str
    args_digest: str
    state: ClaimState
    active: bool = True


class Shared(Protocol):
    async def breaker_wait(self, tool: str, trial: float) -> float:
        """Seconds until the breaker lets a call through: 0 if this one may go."""

    async def count_failure(self, tool: str, limit: int, cooldown: float) -> None: ...

    async def count_success(self, tool: str) -> None: ...

    async def reserve_turn(self, tool: str, gap: float) -> float:
        """Seconds to wait for the turn that this call has now booked."""

    async def claims(self, key: str) -> list[Claim]: ...

    async def claim(self, key: str, claim: Claim, beside: set[str]) -> bool:
        """Take the key, unless a call that is not in `beside` holds it."""

    async def adopt(self, key: str, call: str, run_id: str) -> bool: ...

    async def await_claim(self, key: str, call: str) -> bool:
        """Have this run woken when the claim settles. False if it already has."""

    async def reopen(self, call: str) -> bool:
        """Make the claim pending before an undo. True if another run has adopted its effect."""

    def settle(self, call: str, state: ClaimState | None) -> None:
        """Settle the claim with the journal's next commit. None frees the key."""


class SharedInDatabase:
    """Shared by every process on the database, as seen by one run."""

    def __init__(self, committer: "Committer", lease: "Lease") -> None:
        self._committer = committer
        self._database = committer.database
        self._lease = lease

    # Each commit reports which tools are failing, so a healthy tool's breaker costs no query.
    async def breaker_wait(self, tool: str, trial: float) -> float:
        if tool not in self._committer.failing_tools:
            return 0
        row = await self._database.one("pass_breaker", tool=tool, trial=trial)
        return row["seconds"] if row else 0

    async def count_failure(self, tool: str, limit: int, cooldown: float) -> None:
        await self._database.all("count_failure", tool=tool, limit=limit, cooldown=cooldown)
        self._committer.failing_tools.add(tool)

    async def count_success(self, tool: str) -> None:
        if tool in self._committer.failing_tools:
            await self._database.all("close_breaker", tool=tool)
            self._committer.failing_tools.discard(tool)

    async def reserve_turn(self, tool: str, gap: float) -> float:
        [row] = await self._database.all("reserve_turn", tool=tool, gap=gap)
        return max(float(row["seconds"]), 0)

    async def claims(self, key: str) -> list[Claim]:
        if self._lease.staged.statements:  # This run may just have settled the very claim that it asks about.
            await self._lease.commit()
        return [Claim(**row) for row in await self._database.all("claims", key=key)]

    async def claim(self, key: str, claim: Claim, beside: set[str]) -> bool:
        async with self._database.transaction() as session:
            await session.all("lock_business_key", key=key)
            holders = {row["call"] for row in await session.all("claims", key=key)}
            if holders - beside - {claim.call}:
                return False
            [run] = await session.all("lock_run", id=claim.run_id)
            if run["epoch"] != self._lease.epoch:
                raise LeaseLostError(f"Another process has taken over run {claim.run_id}.")
            await session.all("claim", key=key, call=claim.call, run_id=claim.run_id, args_digest=claim.args_digest)
            return True

    async def adopt(self, key: str, call: str, run_id: str) -> bool:
        return bool(await self._database.all("adopt_claim", key=key, call=call, run_id=run_id))

    async def await_claim(self, key: str, call: str) -> bool:
        return bool(await self._database.all("await_claim", key=key, call=call, run_id=self._lease.run_id))

    async def reopen(self, call: str) -> bool:
        await self._lease.commit()
        rows = await self._database.all("reopen_claim", run_id=self._lease.run_id, call=call)
        return any(row["adopted"] for row in rows)

    def settle(self, call: str, state: ClaimState | None) -> None:
        arguments = {"run_id": self._lease.run_id, "call": call, "state": state}
        self._lease.staged.statements.append(("settle_claim", arguments))
        self._lease.commit_soon()


class SharedInMemory:
    """Shared by the runs of this process that have no database."""

    def __init__(self) -> None:
        self._lock = Lock()  # Studio gives runs event loops of their own, in threads.
        self._breakers: dict[str, tuple[int, float | None]] = {}
        self._turns: dict[str, float] = {}
        self._claims: dict[str, dict[str, Claim]] = {}
        self._keys: dict[str, str] = {}
        self._adopted: set[str] = set()

    async def breaker_wait(self, tool: str, trial: float) -> float:
        with self._lock:
            failures, open_until = self._breakers.get(tool, (0, None))
            if open_until is None:
                return 0
            if (remaining := open_until - time.monotonic()) > 0:
                return remaining
            self._breakers[tool] = failures, time.monotonic() + trial
            return 0

    async def count_failure(self, tool: str, limit: int, cooldown: float) -> None:
        with self._lock:
            failures = self._breakers.get(tool, (0, None))[0] + 1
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
