"""The company's file of minutes."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field

from backoffice.company_records import FiledMinutes
from nightclerk import tool
from tools.office import created


class Item(BaseModel):
    """`quote` is word for word from the transcript's `line`."""

    quote: str
    line: int
    speaker: str | None = None
    owner: str | None = None
    due: date | None = None
    by_model: bool = False


class Minutes(BaseModel):
    title: str
    held_on: date | None
    present: list[str]
    to: list[Annotated[str, Field(pattern=r"^[^\s@,;<>]+@[^\s@,;<>]+$")]]
    decisions: list[Item]
    actions: list[Item]


@tool(effect="idempotent")
async def file_minutes(minutes: Minutes) -> Minutes:
    """Put minutes on record. The result is what was approved, with any corrections."""
    await created(FiledMinutes(title=minutes.title, text=minutes.model_dump_json()))
    return minutes


@file_minutes.approval
def always(minutes: Minutes) -> str:
    return f"Check the minutes of {minutes.title}. They will be mailed to: {', '.join(minutes.to) or 'nobody'}."


@file_minutes.simulate
def as_given(minutes: Minutes) -> Minutes:
    return minutes
