"""What runs share, in PostgreSQL."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from nightclerk.core.coordination import Claim, ClaimState, Exceeded, Spend
from nightclerk.core.errors import LeaseLostError
from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.journal.entries import Result
from nightclerk.storage.commits import Committer, Lease
from nightclerk.storage.journals import read_journal


class DatabaseCoordinator:
    """Shared by every process on the database, as seen by one run."""

    def __init__(
        self,
        committer: Committer,
        lease: Lease,
        key: JournalKey,
        tenant: str,
        check_name: Callable[[str], Awaitable[None]],
    ) -> None:
        self._key, self._check_name, self._tenant = key, check_name, tenant
        self._committer = committer
        self._database = committer.database
        self._lease = lease

    async def check_name(self, tool: str) -> None:
        await self._check_name(tool)

    def blind(self, text: str) -> str:
        return self._key.sign("business key", f"{self._tenant} {text}").hex()

    async def restored_at(self) -> datetime | None:
        [row] = await self._database.all("restored_at")
        at: datetime | None = row["restored_at"]
        return at

    def publish(self, result: Result) -> None:
        """Later runs read it from this run's journal."""

    async def result_of(self, claim: Claim, *, adopting: bool = False) -> Result | None:
        """Another person's data comes into this run only to be adopted, and is then forgotten with them."""
        if adopting:
            await self._database.all("inherit_people", id=self._lease.run_id, others=[claim.run_id])
        elif await self._database.all("has_other_people", id=self._lease.run_id, other=claim.run_id):
            return None
        journal = await read_journal(self._database, self._key, claim.run_id)
        results = (entry for entry in journal.entries if isinstance(entry, Result))
        return next((result for result in results if result.call == claim.call), None)

    async def spend(self, call: str, spends: list[Spend], *, only_look: bool) -> Exceeded:
        await self._flush()

        async def once() -> Exceeded:
            exceeded = {}
            async with self._database.transaction() as session:
                for spend in sorted(spends, key=lambda each: each.bucket):
                    await session.all("lock_business_key", key=spend.bucket)
                    [used] = await session.all("spent", bucket=spend.bucket, call=call)
                    if spend.exceeds(used["count"], used["total"]):
                        exceeded[spend.bucket] = used["count"], used["total"]
                for spend in () if exceeded or only_look else spends:
                    await session.all("spend", bucket=spend.bucket, call=call, amount=spend.amount)
            return exceeded

        return await self._database.patiently(once)

    def unspend(self, call: str) -> None:
        self._lease.staged.statements.append(("unspend", {"call": call}))
        self._lease.commit_soon()

    # Each commit reports which tools are held or failing, so the others cost no query.
    async def await_hold(self, tool: str) -> bool:
        if tool not in self._committer.held_tools:
            return False
        return bool(await self._database.all("await_hold", tool=tool, run_id=self._lease.run_id))

    async def breaker_wait(self, tool: str, trial: float) -> float:
        if tool not in self._committer.failing_tools:
            return 0
        row = await self._database.one("pass_breaker", tool=tool, trial=trial)
        return row["seconds"] if row else 0

    async def await_recovery(self, tool: str, *, tried: bool) -> bool:
        return bool(await self._database.all("await_recovery", tool=tool, tried=tried, run_id=self._lease.run_id))

    async def count_failure(self, tool: str, limit: int, cooldown: float, count: int) -> None:
        await self._database.all("count_failure", tool=tool, limit=limit, cooldown=cooldown, count=count)
        self._committer.failing_tools.append(tool)

    async def count_success(self, tool: str) -> None:
        if tool in self._committer.failing_tools:
            await self._database.all("close_breaker", tool=tool)

    async def reserve_turn(self, tool: str, gap: float) -> float:
        [row] = await self._database.all("reserve_turn", tool=tool, gap=gap)
        return max(float(row["seconds"]), 0)

    async def claims(self, key: str) -> list[Claim]:
        await self._flush()
        return [Claim(**row) for row in await self._database.all("claims", key=key)]

    async def claim(self, key: str, claim: Claim, beside: set[str]) -> bool:
        return await self._database.patiently(lambda: self._claim(key, claim, beside))

    async def _flush(self) -> None:
        """What this run has given back must be stored before it takes the same thing again."""
        if self._lease.staged.statements or self._lease.statements_in_flight:
            await self._lease.commit()

    async def _claim(self, key: str, claim: Claim, beside: set[str]) -> bool:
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
