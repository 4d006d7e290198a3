"""Rows of text from CSV, TSV and xlsx files, whatever a spreadsheet has done to them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

NO_VALUE = "#FORMULA!"
"""Stands for a formula whose result was never saved, in the manner of Excel's own errors."""

_HEADER_ROWS = 50
_DELIMITERS = ",\t;|"
_LINE = re.compile(r"[^\n]+\n*|\n+")  # with the blank lines after it, however many they are

HeaderScore = Callable[[Sequence[str]], int]
"""How many of the wanted columns a row names. The best of a table's first rows is its header."""


class Row(NamedTuple):
    place: str
    cells: list[str]


class Header(NamedTuple):
    """The best candidate for a header: its score, its line from 0, its delimiter and offset."""

    score: int
    line: int
    delimiter: str
    offset: int


def find_header(text: str, score: HeaderScore) -> Header:
    best = Header(score=0, line=0, delimiter=",", offset=0)
    for line in islice(_LINE.finditer(text[:1_000_000]), _HEADER_ROWS):
        for delimiter in _DELIMITERS:
            cells = [cell.strip().strip("\"'") for cell in line[0].split(delimiter)]
            if (found := score(cells)) > best.score:
                best = Header(found, text.count("\n", 0, line.start()), delimiter, line.start())
    return best


def _rows(numbered: Iterable[tuple[int, list[str]]], label: str) -> list[Row]:
    rows, cell_count = [], 0
    for number, cells in numbered:
        rows.append(Row(f"{label}, row {number}", cells))
        cell_count += len(cells)
        limits.check(len(rows), limits.ROWS, "rows", label)
        limits.check(cell_count, limits.CELLS, "cells", label)
    return rows


class _Lines:
    """A text's lines from an offset on, for a parser that takes one or more for each row."""

    def __init__(self, text: str, offset: int) -> None:
        self._text, self._offset = text, offset
        self._next_line = self.row_start = text.count("\n", 0, offset) + 1

    def __iter__(self) -> Iterator[str]:
        for line in _LINE.finditer(self._text, self._offset):
            self._next_line += line[0].count("\n")
            yield line[0]

    def numbered(self, rows: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
        """The parser's rows, each with the line on which it starts."""
        for cells in rows:
            yield self.row_start, cells
            self.row_start = self._next_line


def _delimited_rows(file: SourceFile, score: HeaderScore, problems: Problems) -> list[Row]:
    text = file.text(problems)
    header = find_header(text, score)
    offset, delimiter = header.offset, header.delimiter
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    lines = _Lines(text, offset)
    padded = f"{delimiter} " in next(iter(_Lines(text, offset)), "")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    try:
        rows = _rows(lines.numbered(reader), file.label)
    except csv.Error as error:
        if delimiter != "\t":
            raise CoreflabError(
                f"{file.label}, row {lines.row_start}: not valid CSV ({error}). Put the cell "
                'between quotation marks, and write each " inside it twice.'
            ) from error
    else:
        # A stray quotation mark in TSV makes one cell of the rows that follow it.
        cells = (cell for row in rows for cell in row.cells)
        if delimiter != "\t" or not any("\n" in cell and "\t" in cell for cell in cells):
            return rows
    # Scripts write TSV without any quoting, and then a quotation mark is only a character.
    lines = _Lines(text, offset)
    return _rows(lines.numbered(line.rstrip("\n").split("\t") for line in lines), file.label)


def _sheets(file: SourceFile, problems: Problems, most_rows: int | None = None) -> list[list[Row]]:
    from coreflab.corpus.io.workbooks import visible_sheets  # openpyxl is slow to import

    return [_rows(rows, label) for label, rows in visible_sheets(file, problems, most_rows)]


def leading_rows(file: SourceFile, score: HeaderScore) -> list[list[str]]:
    """The rows among which a header is looked for. Of a damaged file, those that can be read."""
    rows: list[list[str]] = []
    with suppress(csv.Error, CoreflabError):
        if file.is_zip:
            sheets = _sheets(file, Problems(file.label), _HEADER_ROWS)
            rows.extend(row.cells for sheet in sheets for row in sheet)
        else:
            delimiter = find_header(file.head, score).delimiter
            reader = csv.reader(io.StringIO(file.head), delimiter=delimiter, skipinitialspace=True)
            rows.extend(islice(filter(None, reader), _HEADER_ROWS))
    return rows


def body_rows(header: Row, rows: Iterable[Row], problems: Problems) -> Iterator[Row]:
    """The rows that fit under the header, less its repeats where tables were joined end to end."""
    for row in rows:
        if any(map(str.strip, row.cells[len(header.cells) :])):
            problems.error(
                row.place,
                f"the row has {len(row.cells)} cells, and the header {len(header.cells)}. Put a "
                "cell that holds the delimiter between quotation marks.",
            )
        elif row.cells != header.cells:
            yield row


def _trimmed(rows: list[Row], keep_empty_rows: bool) -> list[Row]:
    filled = [number for number, row in enumerate(rows) if any(map(str.strip, row.cells))]
    return rows[filled[0] :] if keep_empty_rows and filled else [rows[n] for n in filled]


def read_tables(
    file: SourceFile, score: HeaderScore, problems: Problems, *, keep_empty_rows: bool = False
) -> list[list[Row]]:
    """Each table in the file, from its header on.

    A workbook's sheets that have no header are left out, unless none has one.
    """
    if file.is_zip:
        tables = []
        for rows in _sheets(file, problems):
            scores = [score(row.cells) for row in rows[:_HEADER_ROWS]] or [0]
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
