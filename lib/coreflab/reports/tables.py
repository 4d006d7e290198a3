"""A table, and writing it as Markdown, CSV and LaTeX so that any text in it stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

NOT_RUN = "not run"
NO_VALUE = "-"

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an option of \\
    "*": "{*}",
    "±": r"$\pm$",
}
_NUMERIC = re.compile(rf"[-+]?\d[\d.,% ±/()+-]*( to [\d.]+)?|{NO_VALUE}|{NOT_RUN}|")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def spreadsheet_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return value if re.fullmatch(r"[-+]?[\d.]*", value) else f"'{value}"
    return value


@dataclass(frozen=True)
class Table:
    """Rows of cells as people read them. `name` is the stem of its files.

    `data` has the same rows as bare numbers, and goes to the CSV file in their place.
    """

    name: str
    title: str
    rows: Sequence[Mapping[str, str]]
    notes: Sequence[str] = ()
    data: Sequence[Mapping[str, object]] | None = None

    def _cells(self) -> tuple[list[str], list[list[str]], list[bool]]:
        """The header, the body, and for each column whether it holds numbers."""
        header = list(dict.fromkeys(column for row in self.rows for column in row))
        body = [[row.get(column, "") for column in header] for row in self.rows]
        numeric = [all(map(_NUMERIC.fullmatch, column)) for column in zip(*body, strict=True)]
        return header, body, numeric

    def markdown(self) -> str:
        """With padded columns, so that it also reads well in a terminal."""
        header, body, numeric = self._cells()
        lines = [list(map(markdown_text, line)) for line in (header, *body)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        shapes = list(zip(widths, numeric, strict=True))
        lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in shapes])
        padded = (
            (
                c.rjust(w) if right else c.ljust(w)
                for c, (w, right) in zip(line, shapes, strict=True)
            )
            for line in lines
        )
        grid = "\n".join(f"| {' | '.join(line)} |" for line in padded)
        notes = "\n".join(f"- {markdown_text(note)}" for note in self.notes)
        return "\n\n".join(filter(None, [f"## {markdown_text(self.title)}", grid, notes])) + "\n"

    def csv(self) -> str:
        frame = pd.DataFrame(self.rows if self.data is None else self.data, dtype=object)
        frame = frame.rename(columns=spreadsheet_text).fillna("")
        cells = [[spreadsheet_text(value) for value in row] for row in frame.to_numpy()]
        safe = pd.DataFrame(cells, columns=frame.columns, dtype=object)
        return str(safe.to_csv(index=False, lineterminator="\n"))

    def latex(self) -> str:
        """A `table*` that needs the packages booktabs and adjustbox."""
        header, body, numeric = self._cells()
        top, *rest = (" & ".join(map(latex_text, line)) + r" \\" for line in (header, *body))
        columns = "".join("r" if right else "l" for right in numeric)
        lines = [
            r"% \usepackage{booktabs,adjustbox}",
            r"\begin{table*}",
            r"\centering",
            r"\begin{adjustbox}{max width=\textwidth}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", top, r"\midrule", *rest, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\caption{{{latex_text(' '.join([f'{self.title}.', *self.notes]))}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()
