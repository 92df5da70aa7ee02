"""A spreadsheet's cell as the value that its field takes. What could mean two things is refused."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from dateutil import parser

from nightclerk.core.errors import UsageError, shorten
from nightclerk.core.exact_json import EXACT_JSON

_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
_WITH_POINT = re.compile(_GROUPED.format(marks=", '\u00a0\u202f") + r"(?:\.\d+)?")
_WITH_COMMA = re.compile("(?:" + _GROUPED.format(marks=". '\u00a0\u202f") + r"|[-+]?\d+),\d+")
_WITH_POINTS_ONLY = re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_ONE_MARK = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


class Stored(str):
    """A cell that a workbook holds as a number, so its point is a decimal one."""


class Merged(Stored):
    """A number that stands in this row only because its cell is merged downwards."""


class AmbiguousError(UsageError):
    """A file could mean two things. `choices` describes each value of the `option` that would say which."""

    def __init__(self, message: str, option: str, choices: dict[str, Any]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


def amount_in(cell: str, separator: str) -> Decimal:
    """Money as a statement writes it, without its sign or its currency's mark."""
    if isinstance(cell, Stored):
        return abs(Decimal(cell))
    # A # is no currency's mark: it starts a spreadsheet's error, such as #DIV/0!.
    bare = re.sub(r"^[^\d.,#]{0,6}|[^\d.,]{0,6}$", "", normalize("NFKC", cell))
    if re.fullmatch(r"\d{1,30}(\.\d{0,30})?|\.\d{1,30}", number := number_in("amount", bare, separator)):
        return Decimal(number)
    raise UsageError(f"amount: {shorten(cell, 40)} is not a number.")


def cell_value(field: str, cell: str, forms: list[dict[str, Any]], separator: str) -> Any:
    types = {form.get("type") for form in forms}
    formats = {form.get("format") for form in forms}
    if types & {"number", "integer"}:
        return str(cell) if isinstance(cell, Stored) else number_in(field, normalize("NFKC", cell), separator)
    if formats & {"date", "date-time"}:
        return moment_in(field, normalize("NFKC", cell))
    if types & {"object", "array"} and cell.startswith(("{", "[")):
        try:
            return EXACT_JSON.decode(cell)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{field} is not valid JSON: {error}.") from None
    spellings = [each for form in forms for each in form.get("enum", ()) if str(each).casefold() == cell.casefold()]
    return spellings[0] if len(spellings) == 1 else str(cell)


def decimal_mark_of(cell: str) -> str | None:
    """The one that this number shows its writer to use."""
    if _ONE_MARK.fullmatch(cell):
        return None
    if _WITH_COMMA.fullmatch(cell) or _WITH_POINTS_ONLY.fullmatch(cell):
        return ","
    return "." if re.fullmatch(r"[-+]?[\d, ']*\.\d+|[-+]?\d{1,3}(,\d{3})+", cell) else None


def number_in(field: str, cell: str, separator: str, decimal_mark: str | None = None) -> str:
    if mark := _ONE_MARK.fullmatch(cell):
        thousands, fraction = cell.replace(mark[1], ""), cell.replace(",", ".")
        if decimal_mark:
            return fraction if mark[1] == decimal_mark else thousands
        # A spreadsheet separates with semicolons where the comma is the decimal mark.
        if mark[1] == "," or separator == ";":
            choices = {thousands: ",.".replace(mark[1], ""), f"{fraction}0": mark[1]}
            raise AmbiguousError(f"{field}: {cell} could be thousands or a fraction.", "decimal_mark", choices)
    if _WITH_POINTS_ONLY.fullmatch(cell):
        return cell.replace(".", "")
    if _WITH_POINT.fullmatch(cell):
        return re.sub(r"[^-+\d.]", "", cell)
    if _WITH_COMMA.fullmatch(cell):
        return re.sub(r"[^-+\d,]", "", cell).replace(",", ".")
    return cell


def moment_in(field: str, cell: str, day_first: bool | None = None) -> str:
    if re.fullmatch(r"\d{5}(\.\d+)?", cell):
        raise UsageError(f"{field}: {cell} looks like a spreadsheet's day number. Format the column as a date.")
    written = re.sub("[年月]", "-", re.sub(r"^(?=\d\d年)", "20", cell)).replace("日", " ")
    written = re.sub(r"(?:UTC|GMT) ?(?=[-+])", "", written)  # The parser reads UTC+8 as POSIX does: 8 hours west.

    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise UsageError(f"{field}: {name} could be more than one time zone. Write its offset, such as +08:00.")
        return offset

    orders = (False,) if re.match(r"\d{4}", written) else (False, True) if day_first is None else (day_first,)
    # Two defaults that share nothing show up a part that the cell leaves out.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    try:
        readings = {
            first: {parser.parse(written, dayfirst=first, default=base, tzinfos=zone) for base in defaults}
            for first in orders
        }
    except (parser.ParserError, OverflowError):
        return cell
    if len(moments := set().union(*readings.values())) == 1:
        return moments.pop().isoformat()
    message = f"{field}: {cell} could be more than one date."
    if all(len(each) == 1 for each in readings.values()):
        raise AmbiguousError(message, "day_first", {f"{min(it):%d %B %Y}": first for first, it in readings.items()})
    raise UsageError(f"{message} Write it as YYYY-MM-DD.")
