"""Reads a provider's statement, or policy questions, from any file that `run --input` takes."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from nightclerk.core.errors import UsageError, unknown
from nightclerk.evals.effects import StatementLine
from nightclerk.files.cells import amount_in
from nightclerk.files.rows import InputFile, NoHeaderError, Row, plain_name, read_inputs

# Each field's usual headings, the likeliest first.
_STATEMENT = {
    "reference": ("reference", "ref", "id", "key", "流水号"),
    "amount": ("amount", "金额"),
    "currency": ("currency", "币种"),
}
_QUESTIONS = {"question": ("question", "问题"), "answer": ("answer", "答案", "回答")}


def read_mappable(file: Path, columns: list[str]) -> InputFile:
    try:
        return read_inputs(file, columns)
    except NoHeaderError as error:
        raise UsageError(f"{error} Name the columns with --map COLUMN=FIELD.") from None


def read_statement(file: Path, mappings: list[str]) -> list[StatementLine]:
    lines = []
    for row, cells in _rows(file, _STATEMENT, mappings, required=("reference", "amount")):
        amount, currency = cells["amount"], cells.get("currency")
        try:
            is_number = isinstance(amount, int | float | Decimal) and not isinstance(amount, bool)
            amount = amount_in(
                f"{Decimal(str(amount)):f}" if is_number else amount if isinstance(amount, str) else str(amount),
                row.separator or ",",
            )
        except UsageError as error:
            raise UsageError(f"{file}, line {row.line}: {error}") from None
        lines.append(StatementLine(row.line, str(cells["reference"]), amount, str(currency) if currency else None))
    return lines


def read_questions(file: Path) -> list[tuple[str, str]]:
    return [(str(each["question"]), str(each["answer"])) for _, each in _rows(file, _QUESTIONS, [], tuple(_QUESTIONS))]


def _rows(
    file: Path, headings: dict[str, tuple[str, ...]], mappings: list[str], required: tuple[str, ...]
) -> Iterator[tuple[Row, dict[str, Any]]]:
    for mapping in mappings:
        column, _, field = (part.strip() for part in mapping.rpartition("="))
        if not column or field not in headings:
            raise UsageError(f"--map takes COLUMN=FIELD. {unknown('field', field, headings)}")
        headings = {**headings, field: (column,)}
    rows = [
        row
        for row in read_mappable(file, [name for names in headings.values() for name in names]).rows
        if not row.is_total
    ]
    for row in (row for row in rows if row.problem):
        raise UsageError(f"{file}, line {row.line}: {row.problem}")
    present = {plain_name(column): column for row in rows for column in row.values}
    columns = {
        field: next((n for n in map(plain_name, names) if n in present), None) for field, names in headings.items()
    }
    for field in (field for field in required if columns[field] is None):
        hint = f" Name it with --map COLUMN={field}." if "reference" in headings else ""
        raise UsageError(f"{file} has no column {headings[field][0]}, only {', '.join(present.values())}.{hint}")
    for row in rows:
        values = {plain_name(column): value for column, value in row.values.items() if value not in (None, "")}
        cells = {field: values[column] for field, column in columns.items() if column in values}
        for field in (field for field in required if field not in cells):
            raise UsageError(f"{file}, line {row.line}: its {field} is empty.")
        yield row, cells
