"""Reads the inputs in a JSON, JSON Lines, CSV or Excel file, each with its line."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nightclerk.core.errors import UsageError, shorten, unknown
from nightclerk.core.exact_json import EXACT_JSON
from nightclerk.core.limits import LARGEST_FILE_BYTES, LARGEST_INPUT_BYTES
from nightclerk.files import workbooks
from nightclerk.files.cells import AmbiguousError

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 20
TOTAL = re.compile(r"((grand |sub-?)?totals?|[合总小] *计)[:：]?", re.IGNORECASE)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")

# A separator, a line's position, and its cells.
_Header = tuple[str, int, list[str]]


class NoHeaderError(UsageError):
    """No line names any of the columns that were looked for."""


@dataclass(frozen=True)
class Row:
    """`separator` is set when the values are a spreadsheet's cells, and so all text."""

    line: int
    values: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    separator: str | None = None
    is_total: bool = False


@dataclass(frozen=True)
class InputFile:
    rows: list[Row]
    is_one_object: bool = False


def plain_name(column: str) -> str:
    """`Order ID`, `order-id` and `orderId` are one name."""
    return re.sub(r"[\W_]+", "", column).casefold()


def read_inputs(file: Path, columns: Collection[str], sheet: str | None = None) -> InputFile:
    """`columns` are the names that a header can be told by."""
    if (suffix := file.suffix.lower()) in (".xls", ".ods", ".numbers"):
        raise UsageError(f"{file} is in a format that is not read. Save it as .xlsx or CSV.")
    is_a_workbook = suffix in workbooks.SUFFIXES
    found = InputFile(list(_workbook(file, columns, sheet))) if is_a_workbook else _text_file(file, columns)
    if not found.rows:
        raise UsageError(f"{file} holds no inputs.")
    return found


def _text_file(file: Path, columns: Collection[str]) -> InputFile:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LARGEST_FILE_BYTES + 1)
        if len(raw) > LARGEST_FILE_BYTES:
            raise UsageError(f"{file} is over {LARGEST_FILE_BYTES // 2**20} MB. Split it.")
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f'{file} is not UTF-8 text. Save it with that encoding ("CSV UTF-8" in Excel).') from None
    suffix = file.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("{", "[")):
        return _json(file, text, by_line=suffix in (".jsonl", ".ndjson"))
    return InputFile(list(_csv(file, text, columns)) if text.strip() else [])


def _json(file: Path, text: str, *, by_line: bool) -> InputFile:
    try:
        whole = EXACT_JSON.decode(text)
    except (ValueError, RecursionError) as error:
        rows = [_json_line(number, line) for number, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip()]
        if rows and not by_line and rows[0].problem:
            raise UsageError(f"{file} is not valid JSON: {error}.") from None
        return InputFile(rows)
    if isinstance(whole, list):
        return InputFile(list(_array_items(text)))
    line = text[: len(text) - len(text.lstrip())].count("\n") + 1
    return InputFile([_json_row(line, whole)], is_one_object=not by_line)


def _array_items(text: str) -> Iterator[Row]:
    position, counted, line = text.index("[") + 1, 0, 1
    while (gap := _BETWEEN_ITEMS.match(text, position)) and text[gap.end()] != "]":
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        value, position = EXACT_JSON.raw_decode(text, gap.end())
        yield _json_row(line, value)


def _json_line(number: int, line: str) -> Row:
    try:
        return _json_row(number, EXACT_JSON.decode(line))
    except (ValueError, RecursionError) as error:
        return Row(number, problem=f"It is not valid JSON: {getattr(error, 'msg', 'too deep or too long')}.")


def _json_row(line: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(line, value)
    return Row(line, problem=f"Expected a JSON object, got {shorten(repr(value), 60)}.")


def _csv(file: Path, text: str, columns: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(LARGEST_INPUT_BYTES)
    lines = list(io.StringIO(text, newline=""))
    candidates = (
        (separator, position, [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])])
        for position, line in enumerate(lines[:_LINES_BEFORE_HEADER])
        for separator in _SEPARATORS
        if line.strip()
    )
    separator, header_at, header = _header(file, candidates, columns)
    end = header_at + 1
    while end < len(lines):
        line = end + 1
        rest = (lines[position] for position in range(end, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, end = next(reader), end + reader.line_num
        except csv.Error:  # Only this line is given up, so a stray quote swallows no other row.
            yield Row(line, problem="A quote is left open, or has text after it. Write a quote inside text twice.")
            end = line
            continue
        cells = [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            problem = f"It has {len(cells)} cells and the header {len(header)}. Quote text that holds {separator!r}."
            yield Row(line, problem=problem)
        else:
            yield from _row(line, header, cells, separator)


def _workbook(file: Path, columns: Collection[str], sheet: str | None) -> Iterator[Row]:
    sheets, known = workbooks.read_sheets(file), set(map(plain_name, columns))
    if sheet is None:
        merits = {
            name: max(len(known.intersection(map(plain_name, cells))) for cells in grid[:_LINES_BEFORE_HEADER])
            for name, grid in sheets.items()
            if any(map(any, grid))
        }
        if not (best := [name for name in merits if merits[name] == max(merits.values())]):
            return
        if len(best) > 1 and merits[best[0]]:
            message = f"{file} has such a table in more than one sheet: {', '.join(best)}."
            raise AmbiguousError(message, "sheet", dict(zip(best, best, strict=True)))
        sheet = best[0]
    elif sheet not in sheets:
        raise UsageError(f"{file}: {unknown('sheet', sheet, sheets)}")
    grid = sheets[sheet]
    candidates = ((",", at, cells) for at, cells in enumerate(grid[:_LINES_BEFORE_HEADER]) if any(cells))
    _, header_at, header = _header(file, candidates, columns)
    for line, cells in enumerate(grid[header_at + 1 :], header_at + 2):
        yield from _row(line, header, cells[: len(header)], ",")


def _row(line: int, header: list[str], cells: list[str], separator: str) -> Iterator[Row]:
    values = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
    if TOTAL.fullmatch(next(filter(None, cells), "")):
        yield Row(line, values, "It looks like a row of totals, so it was not run.", separator, is_total=True)
    elif any(cells) and cells[: len(header)] != header:
        yield Row(line, values, None, separator)


def _header(file: Path, candidates: Iterable[_Header], columns: Collection[str]) -> _Header:
    """The one that shows the most known columns. A title may stand above it."""
    known = {plain_name(column) for column in columns}

    def merit(candidate: _Header) -> tuple[int, int, int]:
        _, position, cells = candidate
        return len(known.intersection(map(plain_name, cells))), -position, len(cells)

    best = max(candidates, key=merit, default=(",", 0, []))
    names = [plain_name(cell) for cell in best[2]]
    if known and not known.intersection(names):
        starts = shorten(", ".join(best[2]), 200)
        raise NoHeaderError(f"{file} has none of the columns {', '.join(columns)}; it starts with {starts}.")
    for name in known:
        if names.count(name) > 1:
            raise UsageError(f"{file} has the column {best[2][names.index(name)]} twice.")
    while best[2] and not best[2][-1]:
        best[2].pop()
    return best
