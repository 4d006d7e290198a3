"""The filled cells of an Excel workbook, as text.

openpyxl's sheets make an object for each empty or merged cell, of which a tiny file can have
billions. The parser beneath them gives only the cells that the file holds.
"""

import datetime
import io
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.sheets import NO_VALUE
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

_CONTROL = re.compile("_x(000[9A-D])_")  # how Excel stores a carriage return; openpyxl leaves it

Grid = dict[int, dict[int, str]]
"""The filled cells by row and column, both counted from 1."""


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float) and abs(value) >= 1e15:
        return f"{value:E}"  # digits are lost from here on, and the notation shows it
    return _CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value))


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        # A formula that gave an empty text is saved as a string, and one that never ran is not.
        is_blank = cell["value"] is None and cell["data_type"] == "n"
        never_ran = is_blank and element.find(FORMULA_TAG) is not None
        return cell | {"value": NO_VALUE} if never_ran else cell

    def filled_rows(self) -> Iterator[tuple[int, dict[int, str]]]:
        for number, cells in self.parse():
            filled = [cell for cell in cells if cell["value"] is not None]
            if filled:
                yield number, {cell["column"]: _cell_text(cell["value"]) for cell in filled}


def _grid(sheet: Any, most_rows: int | None) -> Grid:
    """A merged cell counts for each of its rows that holds anything."""
    book = sheet.parent
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, True, book.epoch, book._date_formats)
        grid = dict(islice(parser.filled_rows(), most_rows))
    numbers = sorted(grid)
    merged_ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
    for merged in merged_ranges:
        if value := grid.get(merged.min_row, {}).get(merged.min_col):
            first = bisect_left(numbers, merged.min_row)
            for number in numbers[first : bisect_right(numbers, merged.max_row)]:
                grid[number][merged.min_col] = value
    return grid


def _padded(grid: Grid) -> Iterator[tuple[int, list[str]]]:
    """Rows of one length, without the columns that are empty throughout."""
    columns = sorted({column for cells in grid.values() for column in cells})
    for number, cells in grid.items():
        yield number, [cells.get(column, "") for column in columns]


def visible_sheets(
    file: SourceFile, problems: Problems, most_rows: int | None
) -> list[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Each sheet's label, and its numbered rows that hold anything."""
    sheets = []
    try:
        limits.check(file.xml_size(), limits.FILE_BYTES, "bytes unpacked", file.label)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that are skipped
            for sheet in openpyxl.load_workbook(io.BytesIO(file.data()), read_only=True).worksheets:
                label = f"{file.label}, sheet {sheet.title!r}"
                if sheet.sheet_state == "visible":
                    sheets.append((label, _padded(_grid(sheet, most_rows))))
                else:
                    problems.note(label, "Hidden sheets left out")
    except (CoreflabError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets whatever a damaged file provokes escape
        raise CoreflabError(
            f"{file.label} is not a whole Excel workbook ({type(error).__name__}). Save it again "
            "as .xlsx or as CSV."
        ) from error
    return sheets
