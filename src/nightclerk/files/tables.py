"""A table as typed records. What one cell leaves ambiguous, the rest of its column may settle."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args
from unicodedata import normalize

from pydantic import AliasChoices, BaseModel, ValidationError
from pydantic.fields import FieldInfo

from nightclerk.core.errors import UsageError, describe_invalid
from nightclerk.files import cells
from nightclerk.files.rows import TOTAL, Row, plain_name, read_inputs

M = TypeVar("M", bound=BaseModel)

_CURRENCIES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "CNY", "元": "CNY", "RMB": "CNY"}
_CURRENCY = re.compile(r"US\$|[$€£¥元]|(?<![A-Z])(?:USD|EUR|GBP|CNY|RMB|JPY|HKD|CHF|CAD|AUD|SGD)(?![A-Z])", re.I)
_SUBTOTAL = re.compile(
    r"(?i)(?P<before>.+?) ?(?: (?:sub-?)?totals?|[合小总] *计|汇总)[:：]?|totals? (?:for |of )?(?P<after>.+)"
)
_SHORT_DATE = re.compile(r"(\d\d)[-/]\d\d?[-/](\d\d?)(?!\d)")


def read_table(
    file: str | Path,
    record: type[M],
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal_mark: Literal[".", ","] | None = None,
) -> list[M]:
    """One record for each row of a CSV, Excel or JSON file, leaving out totals and a footer.

    A column goes by its field's name or `AliasChoices`. An AmbiguousError names the option that would settle it.
    """
    file, fields = Path(file), record.model_fields
    names = {name: _names(name, field) for name, field in fields.items()}
    rows = _without_footer(read_inputs(file, [each for known in names.values() for each in known], sheet).rows)
    for row in (row for row in rows if row.problem and not row.is_total):
        raise UsageError(f"{file}, line {row.line}: {row.problem}")
    present = {plain_name(column): column for row in rows for column in row.values}
    columns = {name: next((present[it] for it in map(plain_name, names[name]) if it in present), "") for name in fields}
    rows = _without_totals(rows, {column: fields[name].is_required() for name, column in columns.items() if column})
    for column in {present.get("currency"), present.get("币种")} - {None, *columns.values()}:
        _check_currency(file, str(column), (str(row.values.get(str(column), "")) for row in rows))
    readers: dict[str, tuple[str, Callable[[str], Any]]] = {}
    for name, field in fields.items():
        if column := columns[name]:
            texts = [cell for row in rows if isinstance(cell := row.values.get(column), str)]
            types = {field.annotation, *get_args(field.annotation)}
            if types & {Decimal, float} and any(isinstance(each, cells.Merged) for each in texts):
                raise UsageError(f"{file}: a number under {column} is merged over several rows. Give each row its own.")
            if types & {Decimal, float, int}:
                readers[name] = column, _amounts(file, column, texts, decimal_mark, rows[0].separator or ",")
            else:
                readers[name] = column, _dates(column, texts, day_first, types) if types & {date, datetime} else _words
        elif field.is_required() and rows:
            raise UsageError(
                f"{file} has no filled column {' or '.join(names[name])}, only {', '.join(present.values())}."
            )
    return list(_records(file, record, rows, readers))


def _records(
    file: Path, record: type[M], rows: list[Row], readers: dict[str, tuple[str, Callable[[str], Any]]]
) -> Iterator[M]:
    for row in rows:
        try:
            given = {name: (row.values.get(column), read) for name, (column, read) in readers.items()}
            values = {n: read(it) if isinstance(it, str) else it for n, (it, read) in given.items() if it is not None}
            yield record.model_validate(values, by_name=True, by_alias=False)
        except ValidationError as error:
            raise UsageError(f"{file}, line {row.line}: {describe_invalid(error)}.") from None
        except UsageError as error:
            error.args = (f"{file}, line {row.line}: {error}",)
            raise


def _names(name: str, field: FieldInfo) -> list[str]:
    alias = field.validation_alias
    others = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return list(dict.fromkeys(each for each in (name, *others) if isinstance(each, str)))


def _texts(row: Row) -> list[str]:
    return [cell for cell in row.values.values() if isinstance(cell, str)] if row.separator else []


def _without_totals(rows: list[Row], needed: dict[str, bool]) -> list[Row]:
    """A product may be named Total Care, so such words count only beside gaps, or with a name that other rows have."""
    known = {cell.casefold() for row in rows for cell in _texts(row)}

    def is_total(row: Row) -> bool:
        gaps = sum(column not in row.values for column in needed if needed[column])
        for cell in _texts(row):
            if TOTAL.fullmatch(cell) and (gaps or any(row.values.get(column) == cell for column in needed)):
                return True
            if (found := _SUBTOTAL.fullmatch(cell)) and (
                (found["before"] or found["after"]).casefold() in known or gaps > bool(found["after"])
            ):
                return True
        return False

    return [row for row in rows if not is_total(row)]


def _without_footer(rows: list[Row]) -> list[Row]:
    """A footer is a lone cell of words, below rows that have more."""
    end = len(rows)
    while end > 1 and len(rows[0].values) > 1 and len(last := _texts(rows[end - 1])) == 1:
        if not re.search(r"[^\W\d_]{4}|[一-鿿]{2}", last[0]):
            break
        end -= 1
    return rows[:end]


def _words(cell: str) -> str:
    return " ".join(cell.split())


def _dates(column: str, texts: list[str], day_first: bool | None, types: set[Any]) -> Callable[[str], str]:
    short = [found for each in texts if (found := _SHORT_DATE.match(normalize("NFKC", each)))]
    if len({each[1] for each in short}) < len({each[2] for each in short}):
        raise UsageError(f"{column}: {short[0][0]} could begin or end with its year. Write the year with four digits.")
    if day_first is None:
        pairs = (re.match(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d", normalize("NFKC", each)) for each in texts)
        shown = {int(it[1]) > 12 for it in pairs if it and (int(it[1]) > 12) != (int(it[2]) > 12)}
        day_first = shown.pop() if len(shown) == 1 else None

    @cache
    def read(cell: str) -> str:
        moment = cells.moment_in(column, normalize("NFKC", cell), day_first)
        return moment if datetime in types else re.sub(r"(?<=^\d{4}-\d\d-\d\d)T.*", "", moment)

    return read


def _check_currency(file: Path, column: str, texts: Iterable[str]) -> bool:
    """Return whether any is named."""
    signs = {sign.upper() for each in texts for sign in _CURRENCY.findall(normalize("NFKC", each))}
    if len(currencies := {_CURRENCIES.get(sign, sign) for sign in signs}) > 1:
        raise UsageError(f"{file}: the column {column} mixes {' and '.join(sorted(currencies))}.")
    return bool(currencies)


def _amounts(file: Path, column: str, texts: list[str], mark: str | None, separator: str) -> Callable[[str], str]:
    if _check_currency(file, column, texts):
        separator = ";"  # Money seldom has three decimals, so €1.200 is asked about as it is in such a file.
    if mark is None:
        shown = {cells.decimal_mark_of(_bare(each)) for each in texts if not isinstance(each, cells.Stored)} - {None}
        mark = shown.pop() if len(shown) == 1 else None
    return lambda cell: (
        str(cell) if isinstance(cell, cells.Stored) else cells.number_in(column, _bare(cell), separator, mark)
    )


def _bare(cell: str) -> str:
    """Without its currency, and with an accountant's brackets or trailing minus as a sign."""
    bare = _CURRENCY.sub("", normalize("NFKC", cell)).replace("−", "-").replace("’", "'").strip()
    if negative := re.fullmatch(r"\((.+)\)|(.+)-|-(.+)", bare):
        return f"-{negative[negative.lastindex or 0].strip()}"
    return bare
