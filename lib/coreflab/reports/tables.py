"""A DataFrame as Markdown, CSV and LaTeX, so that any text in it stays text."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from coreflab.reports.latex import latex_table

NOT_RUN = "not run"
NO_VALUE = "-"
PERCENT = "%"
"""The form of a score or a rate. Any other form is one of Python's format specifications."""

Row = Mapping[Any, Any]
Column = Callable[[Row], str]
"""Gives a column's cell in a row of the data."""

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])")
_NUMERIC = re.compile(rf"[-+<]?\d([-+\d.,% ±/()*†‡]|to)*|exact|{NO_VALUE}|{NOT_RUN}|")


def number(name: str, form: str = PERCENT) -> Column:
    """A number that is missing reads "not run" in a row whose `seeds` are 0."""

    def cell(row: Row) -> str:
        if pd.isna(value := row.get(name, math.nan)):
            return NOT_RUN if row.get("seeds") == 0 else NO_VALUE
        if form.endswith(PERCENT):
            return f"{100 * value:{form.removesuffix(PERCENT)}.1f}"
        return f"{value:{form}}"

    return cell


def joined(first: str, word: str, second: str, form: str = PERCENT) -> Column:
    """Two numbers with a word between them, or the first alone if the second is missing."""
    one, other = number(first, form), number(second, form)
    return lambda row: one(row) if pd.isna(row.get(second)) else f"{one(row)} {word} {other(row)}"


def spread(name: str) -> Column:
    """A mean in percent, with the standard deviation in `{name}_sd`."""
    return joined(name, "±", f"{name}_sd")


def _plain(name: str) -> Column:
    return lambda row: "" if pd.isna(row.get(name)) else str(row[name])


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def spreadsheet_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return value if re.fullmatch(r"[-+]?[\d.]*", value) else f"'{value}"
    return value


@dataclass(frozen=True, eq=False)
class Table:
    """`data` has the numbers, as the CSV file has them. `name` is the stem of the files.

    `columns` has what people read under each heading: a `Column`, or the name of one in `data` that
    is shown as it is. Without it they see all of `data`.
    """

    name: str
    title: str
    data: pd.DataFrame
    columns: Mapping[str, Column | str] | None = None
    notes: Sequence[str] = ()
    titled: bool = True  # false where the page has said what the table is

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        """The text under each heading."""
        columns = self.columns or {str(name): name for name in self.data}
        cells = {heading: c if callable(c) else _plain(c) for heading, c in columns.items()}
        return [
            {heading: " ".join(cell(row).split()) for heading, cell in cells.items()}
            for row in self._records
        ]

    @cached_property
    def _records(self) -> list[Row]:
        return [dict(zip(self.data, row, strict=True)) for row in self.data.to_numpy(object)]

    def cells(self) -> tuple[list[list[str]], list[bool]]:
        """The header and the rows below it, and for each column whether it holds numbers."""
        header = [str(heading) for heading in self.columns or self.data]
        numeric = [all(_NUMERIC.fullmatch(row[name]) for row in self.rows) for name in header]
        return [header, *(list(row.values()) for row in self.rows)], numeric

    def markdown(self) -> str:
        """With padded columns, so that it also reads well in a terminal."""
        lines, numeric = self.cells()
        padded = []
        for column, is_numeric in zip(zip(*lines, strict=True), numeric, strict=True):
            header, *body = cells = list(map(markdown_text, column))
            width = max(3, *map(len, cells))
            rule, align = "-" * (width - 1) + (":" if is_numeric else "-"), "<>"[is_numeric]
            padded.append([f"{cell:{align}{width}}" for cell in (header, rule, *body)])
        grid = "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))
        notes = "\n".join(f"- {markdown_text(note)}" for note in self.notes)
        title = f"## {markdown_text(self.title)}" if self.titled else ""
        return "\n\n".join(filter(None, [title, grid, notes])) + "\n"

    def csv(self) -> str:
        safe = [list(map(spreadsheet_text, row.values())) for row in self._records]
        header = list(map(spreadsheet_text, self.data))
        frame = pd.DataFrame(safe, columns=header, dtype=object)
        return str(frame.to_csv(index=False, lineterminator="\n"))

    def latex(self, label: str = "") -> str:
        """A `table*` with a caption and the label `tab:{label}`, or else `tab:{name}`."""
        return latex_table(*self.cells(), self.title, self.notes, label or self.name)

    def _repr_markdown_(self) -> str:
        return self.markdown()
