"""Reads the inputs in a JSON, JSON Lines or CSV file, each with its line."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nightclerk.engine.inputs import LARGEST_INPUT_BYTES
from nightclerk.errors import UsageError, shorten
from nightclerk.journal.exact_json import EXACT_JSON

LARGEST_FILE_BYTES = 256 * 2**20
_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_TOTAL = re.compile(r"((grand |sub-?)?totals?|合计|总计|小计)[:：]?", re.IGNORECASE)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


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


def read_inputs(file: Path, columns: Collection[str]) -> InputFile:
    """`columns` are the names that a header can be told by."""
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
        found = _json(file, text, by_line=suffix in (".jsonl", ".ndjson"))
    else:
        found = InputFile(list(_csv(file, text, columns)) if text.strip() else [])
    if not found.rows:
        raise UsageError(f"{file} holds no inputs.")
    return found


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
    separator, header_at, header = _header(file, lines, columns)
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
        elif _TOTAL.fullmatch(next(filter(None, cells), "")):
            yield Row(line, problem="It looks like a row of totals, so it was not run.", is_total=True)
        elif any(cells) and cells != header:
            yield Row(line, {name: cell for name, cell in zip(header, cells, strict=False) if cell}, None, separator)


def _header(file: Path, lines: list[str], columns: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator and line that show the most known columns. A title may stand above them."""
    known = {plain_name(column) for column in columns}
    candidates = [
        (separator, position, [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])])
        for position, line in enumerate(lines[:_LINES_BEFORE_HEADER])
        for separator in _SEPARATORS
        if line.strip()
    ]

    def merit(candidate: tuple[str, int, list[str]]) -> tuple[int, int, int]:
        _, position, cells = candidate
        return len(known.intersection(map(plain_name, cells))), -position, len(cells)

    best = max(candidates, key=merit, default=(",", 0, []))
    names = [plain_name(cell) for cell in best[2]]
    if known and not known.intersection(names):
        raise UsageError(
            f"{file} has none of the columns {', '.join(columns)}; it starts with {shorten(', '.join(best[2]), 200)}. "
            "Name the columns with --map COLUMN=FIELD."
        )
    for name in known:
        if names.count(name) > 1:
            raise UsageError(f"{file} has the column {best[2][names.index(name)]} twice.")
    while best[2] and not best[2][-1]:
        best[2].pop()
    return best
