"""A notebook's code cells, and which of them set its parameters."""

import ast
import keyword
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

PARAMETERS_HEADER = "# Parameters"
"""papermill starts the cell that it injects with this, and so do our own parameters cells."""

_COMMAND = re.compile(r"([a-z_]+) +[^\s=(].*")


@dataclass(frozen=True, eq=False)
class Cell:
    """`id` is the same for all versions of a cell in JupyterLab, and missing under papermill."""

    source: str
    id: str | None = None

    @cached_property
    def statements(self) -> list[ast.stmt]:
        try:
            return parse_cell(self.source)
        except SyntaxError:  # such a cell cannot have run
            return []

    @cached_property
    def assignments(self) -> dict[str, ast.expr]:
        """The names that the cell sets by a plain `name = value`."""
        return dict(filter(None, map(_assignment, self.statements)))

    @cached_property
    def literals(self) -> dict[str, Any]:
        """Those of `assignments` whose value is written out: a number, a string, a list."""
        values = {}
        for name, node in self.assignments.items():
            with suppress(ValueError, TypeError):
                values[name] = ast.literal_eval(node)
        return values

    @property
    def has_header(self) -> bool:
        comments = takewhile(lambda line: line[:1] in "#", self.source.splitlines())
        return any(line.startswith(PARAMETERS_HEADER) for line in comments)

    @property
    def has_bare_header(self) -> bool:
        """Whether it begins as the cell that papermill injects does."""
        return self.source.startswith(f"{PARAMETERS_HEADER}\n")

    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.statements for node in ast.walk(statement)]

    def apart_from(self, names: Collection[str]) -> list[ast.stmt]:
        """The statements other than plain assignments to these names."""
        return [s for s in self.statements if not (pair := _assignment(s)) or pair[0] not in names]

    def only_assigns(self, names: Collection[str]) -> bool:
        """Whether it does nothing but set some of these names, to values that take no call."""
        has_call = any(isinstance(node, ast.Call) for node in self.nodes())
        return bool(self.statements) and not has_call and not self.apart_from(names)


@cache
def parse_cell(source: str) -> list[ast.stmt]:
    """A cell's statements. A magic becomes a call, but `%time` and `%%capture` give their body."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        module = ast.parse(TransformerManager().transform_cell(source))
    except SyntaxError:
        # In a cell of one line, a magic needs no `%`, as in `pip install spacy`.
        command = _COMMAND.fullmatch(source.strip())
        if command and not keyword.iskeyword(command[1]):
            return parse_cell(f"%{command[0]}")
        raise
    statements = []
    for statement in module.body:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                    [ast.Constant("time" | "capture"), *_, ast.Constant(str(body))],
                )
            ):
                statements += parse_cell(body)
            case _:
                statements.append(statement)
    return statements


def _assignment(statement: ast.stmt) -> tuple[str, ast.expr] | None:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return name, value
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return name, value
    return None


def parameter_cells(history: Sequence[Cell]) -> list[Cell]:
    """The latest cell that declared the parameters, and then those that set some of them again.

    A kernel cannot see a cell's tags, so it goes by the header, and by where papermill injects.
    """
    cells = [cell for cell in history if cell.statements]
    any_has_header = any(cell.has_header for cell in cells)
    found: list[Cell] = []
    for previous, cell in zip([None, *cells], cells, strict=False):
        if previous and _is_injected(cell, after=previous):
            found = [*found, cell] if previous in found else [previous, cell]
        elif cell.has_header:
            sets_some = bool(found) and cell.assignments.keys() < found[0].assignments.keys()
            found = [*found, cell] if sets_some and not _is_same(cell, found[0]) else [cell]
        elif not any_has_header and {"model", "corpus"} & cell.literals.keys():
            found = [cell] if cell.only_assigns(cell.assignments) else found
    return found


def _is_injected(cell: Cell, *, after: Cell) -> bool:
    follows_parameters = after.has_header or bool(cell.assignments.keys() & after.literals.keys())
    return cell.has_bare_header and follows_parameters and not _is_same(cell, after)


def _is_same(first: Cell, second: Cell) -> bool:
    return first.id is not None and first.id == second.id
