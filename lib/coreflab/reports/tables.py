"""A table, and writing it as Markdown, CSV and LaTeX so that any text in it stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from coreflab.reports.latex import latex_table

NOT_RUN = "not run"
NO_VALUE = "-"
SCREEN_WIDTH = 160

_CSV_ONLY = ""  # the heading of a column that people do not see
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])")
_NUMERIC = re.compile(rf"[-+<]?\d([-+\d.,% ±/()†]|to)*|{NO_VALUE}|{NOT_RUN}|")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def spreadsheet_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return value if re.fullmatch(r"[-+]?[\d.]*", value) else f"'{value}"
    return value


class Cell(str):
    """Text for people, with the bare numbers that stand for it in the CSV file."""

    fields: Mapping[str, object]

    def __new__(cls, text: str, fields: Mapping[str, object]) -> Self:
        cell = super().__new__(cls, text)
        cell.fields = fields
        return cell


def csv_fields(row: Mapping[str, str]) -> dict[str, object]:
    """A row as the CSV file has it. Plain text keeps its heading."""
    fields: dict[str, object] = {}
    for heading, cell in row.items():
        fields |= cell.fields if isinstance(cell, Cell) else {heading: cell}
    return fields


def csv_only(cells: Mapping[str, str]) -> dict[str, str]:
    """Cells for a row that would make the printed table too wide."""
    return {_CSV_ONLY: Cell("", csv_fields(cells))}


@dataclass(frozen=True)
class Table:
    """Rows of cells as people read them. `name` is the stem of its files.

    `data` takes the place of the rows in the CSV file, where that needs another shape.
    """

    name: str
    title: str
    rows: Sequence[Mapping[str, str]]
    notes: Sequence[str] = ()
    data: Sequence[Mapping[str, object]] | None = None

    def cells(self) -> tuple[list[list[str]], list[bool]]:
        """The header and the rows below it, and for each column whether it holds numbers."""
        header = list(dict.fromkeys(c for row in self.rows for c in row if c != _CSV_ONLY))
        body = [[" ".join(row.get(column, "").split()) for column in header] for row in self.rows]
        numeric = [all(map(_NUMERIC.fullmatch, column)) for column in zip(*body, strict=True)]
        return [header, *body], numeric

    def markdown(self) -> str:
        """With padded columns, so that it also reads well in a terminal."""
        lines, numeric = self.cells()
        footnotes = _fit_screen(lines)
        lines = [list(map(markdown_text, line)) for line in lines]
        shapes = list(zip(_widths(lines), numeric, strict=True))
        lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in shapes])
        grid = []
        for line in lines:
            cells = zip(line, shapes, strict=True)
            padded = (c.rjust(width) if right else c.ljust(width) for c, (width, right) in cells)
            grid.append(f"| {' | '.join(padded)} |")
        notes = "\n".join(f"- {markdown_text(note)}" for note in [*footnotes, *self.notes])
        sections = [f"## {markdown_text(self.title)}", "\n".join(grid), notes]
        return "\n\n".join(filter(None, sections)) + "\n"

    def csv(self) -> str:
        data = list(map(csv_fields, self.rows)) if self.data is None else self.data
        safe = [{spreadsheet_text(k): spreadsheet_text(v) for k, v in row.items()} for row in data]
        return str(pd.DataFrame(safe, dtype=object).to_csv(index=False, lineterminator="\n"))

    def latex(self, label: str = "") -> str:
        """A `table*` with a caption and the label `tab:{label}`, or else `tab:{name}`."""
        return latex_table(*self.cells(), self.title, self.notes, label or self.name)

    def _repr_markdown_(self) -> str:
        return self.markdown()


def _widths(lines: list[list[str]]) -> list[int]:
    return [max(3, *map(len, column)) for column in zip(*lines, strict=True)]


def _fit_screen(lines: list[list[str]]) -> list[str]:
    """Cut the widest column's long cells in place, and return footnotes that have them whole."""
    widths = _widths([list(map(markdown_text, line)) for line in lines])
    excess = sum(width + len(" | ") for width in widths) + 1 - SCREEN_WIDTH
    if excess <= 0:
        return []
    widest, room = widths.index(max(widths)), max(max(widths) - excess, 32)
    marks: dict[str, str] = {}  # for each long cell's text
    for line in lines[1:]:
        if len(markdown_text(line[widest])) > room:
            mark = marks.setdefault(line[widest], f"({len(marks) + 1})")
            start, ending = line[widest][:room], f"… {mark}"
            while len(markdown_text(start + ending)) > room:  # escapes take room too
                start = start[:-1].rstrip("_ ,")
            line[widest] = start + ending
    return [f"{mark} {text}" for text, mark in marks.items()]
