"""An Excel workbook's sheets as rows of text."""

import re
import warnings
import zipfile
from collections import defaultdict
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from nightclerk._upstream.internals import openpyxl_sheet_path
from nightclerk.core.errors import UsageError, needing
from nightclerk.core.limits import check_unpacked_size
from nightclerk.files.cells import Merged, Stored

SUFFIXES = (".xlsx", ".xlsm")
_MOST_COLUMNS = 1000
_MOST_CELLS = 20_000_000


def read_sheets(file: Path) -> dict[str, list[list[str]]]:
    """The sheets that are not hidden. A formula gives the value that was saved with it."""
    with needing("documents"):
        from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive, warnings.catch_warnings(action="ignore"):
            check_unpacked_size(archive)
            # The other mode makes an object for each merged cell, and one range can hold billions.
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return {sheet.title: _grid(file, sheet, archive) for sheet in shown}
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror or error}.") from None
    except Exception as error:
        cause = f"is damaged, locked with a password, or not a workbook ({type(error).__name__})"
        raise UsageError(f"{file} {cause}.") from None


def _grid(file: Path, sheet: Any, archive: zipfile.ZipFile) -> list[list[str]]:
    sheet.reset_dimensions()  # Other programs often state them wrongly.
    grid, cells = [], 0
    for row in sheet.iter_rows(values_only=True):
        grid.append([_text(value) for value in row[:_MOST_COLUMNS]])
        if (cells := cells + len(row) + 1) > _MOST_CELLS:
            raise UsageError(f"{file} has over {_MOST_CELLS:,} cells in a sheet. Split it.")
    _fill_merged(grid, archive.read(openpyxl_sheet_path(sheet)))
    return grid


def _fill_merged(grid: list[list[str]], source: bytes) -> None:
    """A cell merged downwards stands for each of its rows."""
    from openpyxl.utils.cell import coordinate_to_tuple

    filled_to: dict[int, int] = defaultdict(int)
    ranges = re.findall(rb"<(?:\w+:)?mergeCell\s+ref=\"([A-Z]{1,3}\d+):[A-Z]+(\d+)\"", source)
    for (top, column), bottom in sorted((coordinate_to_tuple(first.decode()), int(last)) for first, last in ranges):
        if filled_to[column] < top <= len(grid) and column <= len(grid[top - 1]):
            filled_to[column] = bottom
            for row in filter(any, grid[top:bottom]):
                row += [""] * (column - len(row))
                row[column - 1] = Merged(cell) if isinstance(cell := grid[top - 1][column - 1], Stored) else cell


def _text(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Stored(f"{Decimal(f'{value:.15g}' if isinstance(value, float) else value):f}")  # Excel keeps 15 digits.
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value).strip()
