"""What the API and the console work with."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from psycopg.rows import DictRow

from nightclerk.clerk import Clerk
from nightclerk.core.errors import ForbiddenError, NotFoundError, unknown
from nightclerk.core.journal.entries import Verdict
from nightclerk.core.labels import could_be_an_id
from nightclerk.core.scope import DEFAULT_TENANT
from nightclerk.core.settings import MONITOR, USER
from nightclerk.core.statuses import RUNNABLE
from nightclerk.evals.exports import export
from nightclerk.execution.recording import Recording
from nightclerk.monitoring.metrics import Metrics
from nightclerk.monitoring.search import Search
from nightclerk.runtime import decisions
from nightclerk.runtime.projects import builds
from nightclerk.runtime.runner import Runner
from nightclerk.runtime.runs import PLAYBOOK, Run
from nightclerk.runtime.runtime import AcquiredRun, Runtime
from nightclerk.runtime.selection import read_recording
from nightclerk.runtime.workers.worker import Worker
from nightclerk.server.rates import Rates
from nightclerk.server.users import Bearer, Users
from nightclerk.storage.actions import record_action


class Handover(Runner):
    """Leaves each run to the workers, so that none depends on a connection. It only waits, and only so long."""

    def __init__(self, runtime: Runtime, worker: Worker, seconds: float, stopping: asyncio.Event) -> None:
        super().__init__(runtime)
        self._worker, self._seconds, self._stopping = worker, seconds, stopping

    async def carry_on(self, run_id: str, acquired: AcquiredRun | None = None, *, wait_for_others: bool = True) -> None:
        if acquired:
            self._worker.take(acquired)
        if self._stopping.is_set():  # Whoever waits in a loop must not spin.
            await asyncio.sleep(0.1)
        began = time.monotonic()
        while (waited := time.monotonic() - began) < self._seconds and not self._stopping.is_set():
            await asyncio.sleep(min(0.02 + waited / 10, 0.5))
            state = await self.database.one("lease_state", id=run_id)
            if state is None or state["status"] not in RUNNABLE:
                return


@dataclass
class Backend:
    """`url` is where people reach the server."""

    runtime: Runtime
    worker: Worker
    url: str
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.database = self.runtime.committer.database
        self.settings = self.runtime.project.settings
        self.users = Users(self.database, self.runtime.key)
        self.metrics = Metrics(self.runtime)
        self.rates = Rates(self.settings.server.requests_per_minute)

    def runner(self, wait: float) -> Runner:
        return Handover(self.runtime, self.worker, wait, self.stopping)

    def clerk(self, wait: float = 10) -> Clerk:
        return Clerk(self.runner(wait))

    def tool(self, name: str) -> str:
        if name not in self.runtime.code.tools:
            raise NotFoundError(unknown("tool", name, self.runtime.code.tools))
        return name

    def sees_installation(self, bearer: Bearer) -> bool:
        """With one tenant, the installation holds nothing that is not that tenant's."""
        has_the_right = self.settings.allows(bearer.roles, MONITOR) or not bearer.among_tenants
        return bearer.tenant == DEFAULT_TENANT and has_the_right

    def sees_personal_data(self, bearer: Bearer) -> bool:
        return any(self.settings.allows(bearer.roles, role) for role in ("operator", "reviewer"))

    def may_decide(self, bearer: Bearer, role: str) -> bool:
        """A review that demands this role, whoever's run it is in. A confirmation is not for just any user."""
        roles = (role, "operator") if role == USER else (role,)
        return all(self.settings.allows(bearer.roles, each) for each in roles)

    async def check_sight(self, bearer: Bearer, run_or_review: str) -> None:
        hidden = self._hidden_tags(bearer) and could_be_an_id(run_or_review)
        if hidden and await self.database.one("is_of_a_playbook", id=run_or_review):
            raise ForbiddenError(f"A playbook is about the whole installation, so it needs the role {MONITOR}.")

    def _hidden_tags(self, bearer: Bearer) -> list[str]:
        """A playbook runs in the default tenant, and is told of any tenant's trouble."""
        return [PLAYBOOK] if bearer.tenant == DEFAULT_TENANT and not self.sees_installation(bearer) else []

    async def search(
        self, bearer: Bearer, wanted: Search, after: str | None, limit: int
    ) -> tuple[list[Run], str | None]:
        return await wanted.page(self.runtime, after, limit, self._hidden_tags(bearer))

    def able(self, bearer: Bearer) -> dict[str, Any]:
        """Narrows a query to the reviews that they can decide."""
        roles = None if self.settings.allows(bearer.roles, "admin") else list(self.settings.roles_within(bearer.roles))
        return {"roles": roles, "name": bearer.name.casefold(), "hidden": self._hidden_tags(bearer)}

    async def inbox(self, bearer: Bearer, after: str | None, limit: int, *, everyones: bool = False) -> list[DictRow]:
        if after:
            await decisions.find_review(self.database, after)
        whose = self.able(bearer) | ({"roles": None, "name": None} if everyones else {})
        return await self.database.all("inbox", **whose, after=after or None, limit=limit)

    async def decide(
        self, bearer: Bearer, review_id: str, decision: Verdict, value: Any, note: str | None, wait: float = 10
    ) -> Run:
        role = (await decisions.find_review(self.database, review_id)).review.role
        if not self.may_decide(bearer, role):
            who = "its user, in their conversation" if role == USER else f"the role {role}"
            raise ForbiddenError(f"Review {review_id} needs {who}.")
        return await self.clerk(wait).decide(review_id, decision, by=bearer.name, value=value, note=note)

    async def recording(self, run_id: str) -> Recording:
        return await read_recording(self.database, self.runtime.key, run_id)

    async def export(self, run_id: str) -> str:
        recording = await self.recording(run_id)
        await record_action(self.database, "export", run_id)
        return export(recording, self.settings, await builds.stored_build(self.database, recording.started.code))
