"""One user's facts and preferences. The user is the one in scope, so no argument can name another."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from nightclerk.core import clock
from nightclerk.core.errors import UsageError
from nightclerk.core.journal.chain import JournalKey
from nightclerk.core.journal.entries import to_json
from nightclerk.core.masking import mask_by
from nightclerk.core.scope import current_scope
from nightclerk.core.settings import Settings
from nightclerk.execution.run.resources import Resources
from nightclerk.people.store import PeopleStore
from nightclerk.people.weights import Preference
from nightclerk.storage.database import Database, Session
from nightclerk.storage.queries import Executor

MOST_ITEMS = 1000
LARGEST_ITEM = 10_000


class Fact(BaseModel):
    """`at` is when the user said it."""

    model_config = ConfigDict(frozen=True)

    namespace: tuple[str, ...]
    key: str
    value: dict[str, Any]
    at: datetime


@dataclass(frozen=True)
class Personal:
    database: Database
    key: JournalKey
    settings: Settings

    def mask(self, value: Any) -> Any:
        """By this project's rules, since the process may have several open."""
        return mask_by(self.settings.privacy, value)

    async def facts(self) -> list[Fact]:
        """The newest first."""
        return [Fact(**item, at=at) for item, at in await self._items(self.database) if item.get("value") is not None]

    async def keep(self, namespace: tuple[str, ...], key: str, value: dict[str, Any] | None, at: datetime) -> None:
        """Unless they have said something else since. None removes it, and keeps an older statement from returning."""
        place = self.mask({"namespace": namespace, "key": key})
        async with self.database.transaction() as session:
            await PeopleStore(session).lock_person(self._person)
            await self._put(session, place, {"value": self.mask(value)}, at)

    async def preferences(self) -> dict[str, dict[str, Preference]]:
        """By subject and option, as they stand now."""
        return await self._preferences(self.database)

    async def note_use(self, subject: str, option: str, used: bool, occasion: str) -> Preference:
        """One `occasion` counts once."""
        subject, option = self.mask([subject, option])
        async with self.database.transaction() as session:
            await PeopleStore(session).lock_person(self._person)
            before = (await self._preferences(session)).get(subject, {}).get(option, Preference())
            after = before._moved(used, occasion)
            kept = {"preference": {**after.model_dump(), "occasions": after.occasions}}
            await self._put(session, {"subject": subject, "option": option}, kept, clock.now())
        return after

    @property
    def _person(self) -> str:
        if (user := current_scope().user) is None:
            raise UsageError("Personal memory needs a user. Start the run with --user, or inside on_behalf_of(user).")
        return self.key.person(user)

    async def _items(self, executor: Executor) -> list[tuple[dict[str, Any], datetime]]:
        return [(each.item, each.at) for each in await PeopleStore(executor).personal(self._person)]

    async def _preferences(self, executor: Executor) -> dict[str, dict[str, Preference]]:
        found: dict[str, dict[str, Preference]] = {}
        for item, at in await self._items(executor):
            if "preference" in item:
                halvings = (clock.now() - at).total_seconds() / 86_400 / self.settings.preference_half_life_days
                found.setdefault(item["subject"], {})[item["option"]] = Preference(**item["preference"])._faded(
                    halvings
                )
        return found

    async def _put(self, session: Session, place: dict[str, Any], content: dict[str, Any], at: datetime) -> None:
        person = self._person
        name, item = self.key.sign(f"item {person}", to_json(place)).hex()[:32], to_json(place | content)
        if len(item) > LARGEST_ITEM:
            raise UsageError(f"A fact or preference takes at most {LARGEST_ITEM:,} characters.")
        if await PeopleStore(session).personal_count(person, name) >= MOST_ITEMS:
            raise UsageError(f"A user has at most {MOST_ITEMS:,} facts and preferences.")
        await PeopleStore(session).put_personal(person, name, item, at)


def personal_of(resources: Resources) -> Personal:
    return Personal(resources.database, resources.key, resources.settings)
