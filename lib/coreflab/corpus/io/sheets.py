"""Rows of text from CSV, TSV and xlsx files, whatever a spreadsheet has done to them."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.sources import SourceFile, check_unpacked_size
from coreflab.errors import CoreflabError

NO_VALUE = "#FORMULA!"
"""Stands for a formula whose result was never saved, in the manner of Excel's own errors."""

_HEADER_ROWS = 50
_DELIMITERS = ",\t;|"
_CONTROL = re.compile("_x(000[9A-D])_")  # how Excel stores a carriage return; openpyxl leaves it

HeaderScore = Callable[[Sequence[str]], int]
"""How many of the wanted columns a row names. The best of a table's first rows is its header."""


class Row(NamedTuple):
    place: str
    cells: list[str]


class Header(NamedTuple):
    """The best candidate for a header: its score, its line counted from 0, and its delimiter."""

    score: int
    line: int
    delimiter: str


def find_header(text: str, score: HeaderScore) -> Header:
    best = Header(score=0, line=0, delimiter=",")
    for number, line in enumerate(islice(io.StringIO(text[:1_000_000]), _HEADER_ROWS)):
        for delimiter in _DELIMITERS:
            cells = [cell.strip().strip("\"'") for cell in line.split(delimiter)]
            if (found := score(cells)) > best.score:
                best = Header(found, number, delimiter)
    return best


def _delimited_rows(file: SourceFile, score: HeaderScore, problems: Problems) -> list[Row]:
    text = file.text(problems)
    header = find_header(text, score)
    skipped, delimiter = header.line, header.delimiter
    lines = list(io.StringIO(text))[skipped:]
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_CHARACTERS))
    padded = bool(lines) and f"{delimiter} " in lines[0]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    rows, line = [], skipped + 1
    try:
        for cells in reader:
            rows.append(Row(f"{file.label}, row {line}", cells))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if delimiter != "\t":
            raise CoreflabError(
                f"{file.label}, row {line}: not valid CSV ({error}). Put the cell between "
                'quotation marks, and write each " inside it twice.'
            ) from error
    else:
        # A stray quotation mark in TSV makes one cell of the rows that follow it.
        has_merged_rows = any("\n" in cell and "\t" in cell for row in rows for cell in row.cells)
        if delimiter != "\t" or not has_merged_rows:
            return rows
    # Scripts write TSV without any quoting, and then a quotation mark is only a character.
    return [
        Row(f"{file.label}, row {number}", line.rstrip("\n").split("\t"))
        for number, line in enumerate(lines, skipped + 1)
    ]


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float) and abs(value) >= 1e15:
        return f"{value:E}"  # digits are lost from here on, and the notation shows it
    return _CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value))


def _sheet_cells(saved: Any, formulas: Any) -> list[list[str]]:
    """A sheet as text. `saved` streams its values; `formulas` is the same sheet, loaded whole."""
    saved.reset_dimensions()  # the stated size may be wrong, or the whole grid
    rows = [
        [NO_VALUE if _never_ran(cell, formulas) else _cell_text(cell.value) for cell in row]
        for row in saved.iter_rows()
    ]
    for merged in formulas.merged_cells.ranges:
        covered, column = rows[merged.min_row - 1 : merged.max_row], merged.min_col - 1
        for cells in covered:
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = covered[0][column]
    return rows


def _never_ran(cell: Any, formulas: Any) -> bool:
    """A formula that gave an empty text is saved as a string, and one that never ran is not."""
    is_stored = hasattr(cell, "coordinate")  # the gaps in a row are filled with a blank stand-in
    is_blank = cell.value is None and cell.data_type == "n"
    return is_stored and is_blank and formulas[cell.coordinate].data_type == "f"


@contextmanager
def _workbook_values(file: SourceFile) -> Iterator[Any]:
    """The workbook's saved values, to be streamed. Any failure in the block is the file's."""
    import openpyxl

    data = file.data()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            check_unpacked_size(archive, file.label)
            warnings.simplefilter("ignore")  # of styles and extensions that openpyxl skips
            yield openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except CoreflabError:
        raise
    except Exception as error:  # openpyxl lets whatever a damaged file provokes escape
        raise CoreflabError(
            f"{file.label} is not a whole Excel workbook ({type(error).__name__}). Save it again "
            "as .xlsx or as CSV."
        ) from error


def _workbook_sheets(file: SourceFile, problems: Problems) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets = {}
    with _workbook_values(file) as saved:
        formulas = openpyxl.load_workbook(io.BytesIO(file.data()), keep_links=False)
        for sheet in saved.worksheets:
            label = f"{file.label}, sheet {sheet.title!r}"
            if sheet.sheet_state == "visible":
                sheets[label] = _sheet_cells(sheet, formulas[sheet.title])
            else:
                problems.note(label, "Hidden sheets left out")
    return sheets


def leading_rows(file: SourceFile, score: HeaderScore) -> list[list[str]]:
    """The rows among which a header is looked for. Of a damaged file, those that can be read."""
    rows: list[list[str]] = []
    with suppress(csv.Error, CoreflabError):
        if file.is_zip:
            with _workbook_values(file) as saved:
                for sheet in saved.worksheets:
                    if sheet.sheet_state == "visible":
                        sheet.reset_dimensions()
                        first = islice(sheet.iter_rows(values_only=True), _HEADER_ROWS)
                        rows += [list(map(_cell_text, row)) for row in first]
        else:
            delimiter = find_header(file.head, score).delimiter
            reader = csv.reader(io.StringIO(file.head), delimiter=delimiter, skipinitialspace=True)
            rows.extend(islice(reader, _HEADER_ROWS))
    return rows


def _trimmed(rows: list[Row], keep_empty_rows: bool) -> list[Row]:
    filled = [number for number, row in enumerate(rows) if any(map(str.strip, row.cells))]
    if not keep_empty_rows or not filled:
        return [rows[number] for number in filled]
    last = max(number for number, row in enumerate(rows) if row.cells)  # blank lines may follow
    return rows[filled[0] : last + 1]


def read_tables(
    file: SourceFile, score: HeaderScore, problems: Problems, *, keep_empty_rows: bool = False
) -> list[list[Row]]:
    """Each table in the file, from its header on.

    A workbook's sheets that have no header are left out, unless none has one.
    """
    if file.is_zip:
        tables = []
        for label, grid in _workbook_sheets(file, problems).items():
            scores = [score(cells) for cells in grid[:_HEADER_ROWS]] or [0]
            rows = [Row(f"{label}, row {number}", cells) for number, cells in enumerate(grid, 1)]
            tables.append(rows[scores.index(max(scores)) :])
    else:
        tables = [_delimited_rows(file, score, problems)]
    tables = [_trimmed(rows, keep_empty_rows) for rows in tables]
    tables = [rows for rows in tables if rows]
    best = max((score(rows[0].cells) for rows in tables), default=0)
    for rows in tables:
        if score(rows[0].cells) < best:
            problems.note(rows[0].place, "Sheets without the header left out")
    return [rows for rows in tables if score(rows[0].cells) == best]
