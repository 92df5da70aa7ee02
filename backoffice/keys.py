"""Finding a record for a request: by its id, or by the idempotency key that made it."""

from typing import Annotated, TypeVar

from fastapi import Header, HTTPException
from pydantic import BaseModel

from backoffice.store import Records

R = TypeVar("R", bound=BaseModel)
Key = Annotated[str, Header(alias="Idempotency-Key")]


class Answered(BaseModel):
    """The record that an idempotency key has already made."""

    id: str


def need(records: Records, kind: type[R], id: str) -> R:
    if (record := records.get(kind, id)) is None:
        raise HTTPException(404, f"There is no {kind.__name__.lower()} for {id}")
    return record


def answered(records: Records, kind: type[R], key: str) -> R | None:
    made = records.get(Answered, key)
    return records.get(kind, made.id) if made else None


def create(records: Records, key: str, id: str, record: R, owner: str) -> R:
    records.put(id, record, owner)
    records.put(key, Answered(id=id))
    return record
