"""Tables on standard output."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coreflab.reports.tables import Table


def print_grid(lines: Sequence[Sequence[str]], numeric: Sequence[bool]) -> None:
    """Draw a header and the rows below it. The `numeric` columns are aligned to the right."""
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    header, *rows = lines
    columns = [
        Column(heading, justify="right" if is_numeric else "left", overflow="fold")
        for heading, is_numeric in zip(header, numeric, strict=True)
    ]
    grid = Grid(*columns, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(grid)


def print_table(table: "Table", *, is_wide: bool = False) -> None:
    """A terminal gets the table fitted to its width, and a file or a pipe gets Markdown.

    A table that `is_wide` is turned for the terminal, so that each of its rows is a column.
    """
    if not sys.stdout.isatty():
        print(table.markdown())
        return
    print(table.title, end="\n\n")
    lines, numeric = table.cells()
    if is_wide:
        print_grid(list(zip(*lines, strict=True)), [False] + [True] * len(table.rows))
    else:
        print_grid(lines, numeric)
    print("", *table.notes, sep="\n")
