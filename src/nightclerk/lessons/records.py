"""Lessons as they are stored. One is advice that a run may read. Nothing in the call pipeline ever looks at it."""

import json
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, computed_field

from nightclerk.core.errors import needing
from nightclerk.core.settings import Settings
from nightclerk.knowledge.keywords import terms
from nightclerk.storage.database import Database

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Standing = Literal["proposed", "active", "rejected", "archived"]
WEAK_BELOW = 0.5


class ActionItem(BaseModel):
    """Who changes what, and by when."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["add_check", "fix_data", "fix_tool", "change_prompt", "change_process", "update_knowledge"]
    target: Words
    change: Words
    owner: Words
    deadline: date


class Lesson(BaseModel):
    """`when` is the case that it is for. `first` names a reading tool to call before `tool`. `evidence` holds runs."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    process: str
    tool: str | None = None
    when: Words
    advice: Words
    first: str | None = None
    evidence: Annotated[list[str], Field(min_length=1, max_length=100)]
    action: ActionItem


class StoredLesson(BaseModel):
    """Of the runs that were given it, `helped` completed without its failure, and in `recurred` it came again."""

    id: str
    signature: str = Field(exclude=True)
    status: Standing
    since: datetime
    decided_by: str | None
    helped: int
    recurred: int
    lesson: Lesson

    @computed_field  # type: ignore[prop-decorator]
    @property
    def confidence(self) -> float:
        """Its approval counts as two successes in three."""
        return round((self.helped + 2) / (self.helped + self.recurred + 3), 3)


async def list_lessons(
    database: Database, status: Standing | None = None, process: str | None = None
) -> list[StoredLesson]:
    """The newest first."""
    rows = await database.all("lessons", status=status, process=process)
    return [StoredLesson(**row, lesson=json.loads(row["item"])) for row in rows]


def likeness(settings: Settings, lesson: Lesson, case: str) -> float:
    """By meaning, up to 1, and up to a half more if the case names the lesson's tool."""
    with needing("embeddings"):
        from nightclerk.knowledge.searching import remembered_vector

    meaning = remembered_vector(settings, f"{lesson.when} {lesson.advice}") @ remembered_vector(settings, case[:2000])
    named = set(terms(lesson.tool or ""))
    return float(meaning) + len(named.intersection(terms(case))) / max(len(named), 1) / 2
