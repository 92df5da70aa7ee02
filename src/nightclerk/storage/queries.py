"""Typed queries. A store's method returns its SQL, and a decorator says what comes back.

    class Runs(Store):
        @row(LeaseState)
        def lease_state(self, id: str) -> str:
            return "SELECT ... WHERE id = %(id)s"

`await Runs(database).lease_state(id)` runs it. Each query is also given the caller's `tenant`, which is NULL for all.
"""

import inspect
import json
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from typing import (
    Annotated,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import orjson

from nightclerk.core.journal.entries import to_json
from nightclerk.core.scope import visible_tenant
from nightclerk.storage.cipher import Cipher

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound="Store")
_Row = dict[str, Any]
_Convert = Callable[[Cipher, Any], Any]


@dataclass(frozen=True)
class Form:
    """How a parameter, or a record's field, that is annotated with it is stored. NULL stays as it is."""

    write: _Convert
    read: _Convert = Cipher.open


def _open_each(cipher: Cipher, stored: list[str]) -> list[str | None]:
    return [*map(cipher.open, stored)]


def _forms_of_each(cipher: Cipher, labels: Iterable[str]) -> list[str]:
    return [form for label in labels for form in cipher.label_forms(label)]


AS_JSON = Form(lambda _, value: orjson.dumps(value, default=str).decode())
AS_SEALED_JSON = Form(lambda by, value: by.seal(to_json(value)), lambda by, text: json.loads(by.open(text) or ""))
Sealed = Annotated[str, Form(Cipher.seal)]
SealedJson = Annotated[dict[str, Any], AS_SEALED_JSON]
SealedList = Annotated[list[str], Form(lambda by, texts: [*map(by.seal, texts)], _open_each)]
# A tag or a source. Equal ones are stored alike, and are sought in each form that they may be stored in.
Label = Annotated[str, Form(Cipher.seal_label)]
Labels = Annotated[list[str], Form(lambda by, labels: [*map(by.seal_label, labels)], _open_each)]
SoughtLabel = Annotated[str, Form(Cipher.label_forms)]
SoughtLabels = Annotated[Sequence[str], Form(_forms_of_each)]


class Executor(Protocol):
    """A `Database`, which repeats a query after a lost connection, or a `Session` on one connection."""

    cipher: Cipher

    async def run(self, query: "Query[T]") -> T: ...


@dataclass(slots=True)
class Query(Generic[T]):
    """One with its values. Await it, or stage it with a lease. `result` takes the rows and how many matched."""

    executor: Executor
    name: str
    sql: str
    values: dict[str, Any]
    prepare: bool
    result: Callable[[Cipher, list[_Row], int], T]

    def __await__(self) -> Generator[Any, None, T]:
        return self.executor.run(self).__await__()


class Store:
    def __init__(self, executor: Executor) -> None:
        self.executor = executor


@dataclass(frozen=True)
class _Returning(Generic[T]):
    result: Callable[[Cipher, list[_Row], int], T]
    prepare: bool = True

    def __call__(self, method: Callable[Concatenate[S, P], str]) -> Callable[Concatenate[S, P], Query[T]]:
        @wraps(method)
        def bound(store: S, /, *args: P.args, **named: P.kwargs) -> Query[T]:
            sql, (names, defaults, forms) = method(store, *args, **named), _parameters(method)
            values = {"tenant": visible_tenant(), **defaults, **dict(zip(names, args, strict=False)), **named}
            for name, form in forms.items():
                if values[name] is not None:
                    values[name] = form.write(store.executor.cipher, values[name])
            return Query(store.executor, method.__name__, sql, values, self.prepare, self.result)

        return bound


def rows(record: type[T], *, prepare: bool = True) -> _Returning[list[T]]:
    """A record's fields are filled by name, a plain tuple in order, and a plain value from the first column.

    A query with optional filters is not prepared: a plan made once for any filter cannot use this one's index.
    """
    return _Returning(lambda cipher, found, _: _records(record, cipher, found), prepare)


def row(record: type[T]) -> _Returning[T | None]:
    return _Returning(lambda cipher, found, _: next(iter(_records(record, cipher, found)), None))


def one(record: type[T]) -> _Returning[T]:
    """For a query that always has a row."""
    return _Returning(lambda cipher, found, _: _records(record, cipher, found)[0])


# It returns how many rows matched.
statement: _Returning[int] = _Returning(lambda cipher, found, count: count)


def _records(record: type[T], cipher: Cipher, found: list[_Row]) -> list[T]:
    made: Any = record
    if get_origin(record) is tuple:
        return [made(each.values()) for each in found]
    if not getattr(record, "__annotations__", None):
        return [next(iter(each.values())) for each in found]
    for name, form in _forms(made).items():
        for each in found:
            if each[name] is not None:
                each[name] = form.read(cipher, each[name])
    return [made(**each) for each in found]


@cache
def _parameters(method: Callable[..., str]) -> tuple[list[str], dict[str, Any], dict[str, Form]]:
    _, *given = inspect.signature(method).parameters.values()
    defaults = {each.name: each.default for each in given if each.default is not each.empty}
    return [each.name for each in given], defaults, _forms(method)


@cache
def _forms(annotated: Callable[..., object]) -> dict[str, Form]:
    return {
        name: form
        for name, hint in get_type_hints(annotated, include_extras=True).items()
        for option in (hint, *get_args(hint))
        for form in getattr(option, "__metadata__", ())
        if isinstance(form, Form)
    }
