"""Finding the parameters among the cells that a kernel has run. A kernel cannot see cell tags."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coreflab.provenance.cells import PARAMETERS_HEADER, Cell


@dataclass
class ParameterCells:
    """`declaring` lists the notebook's parameters, and each of `overriding` sets some again."""

    declaring: Cell | None = None
    overriding: list[Cell] = field(default_factory=list)
    all: list[Cell] = field(default_factory=list)
    """Every cell that was one of these at some time."""

    @classmethod
    def among(cls, cells: Sequence[Cell]) -> "ParameterCells":
        found = cls()
        has_header = any(_is_marked(cell) for cell in cells)
        for previous, cell in zip([None, *cells], cells, strict=False):
            if not cell.statements:
                continue
            if previous and _is_injected(cell, after=previous):
                if previous not in found.all:
                    found._declare(previous)
                found._override(cell)
            elif _is_marked(cell):
                found._override(cell) if found._sets_only_some(cell) else found._declare(cell)
            elif not has_header and _looks_like_parameters(cell):
                found._declare(cell)
        return found

    def _declare(self, cell: Cell) -> None:
        self.declaring, self.overriding = cell, []
        self.all.append(cell)

    def _override(self, cell: Cell) -> None:
        self.overriding.append(cell)
        self.all.append(cell)

    def _sets_only_some(self, cell: Cell) -> bool:
        if self.declaring is None or (cell.id is not None and cell.id == self.declaring.id):
            return False
        return cell.assignments.keys() < self.declaring.assignments.keys()


def _is_marked(cell: Cell) -> bool:
    return cell.is_tagged_parameters or cell.has_header


def _looks_like_parameters(cell: Cell) -> bool:
    names_the_run = "model" in cell.literals or "corpus" in cell.literals
    return names_the_run and cell.only_assigns(cell.assignments)


def _is_injected(cell: Cell, *, after: Cell) -> bool:
    """papermill's cell has the bare header and written-out values, and follows the tagged cell."""
    if not cell.source.startswith(f"{PARAMETERS_HEADER}\n") or cell.is_tagged_parameters:
        return False
    if cell.id is not None and cell.id == after.id:  # one cell, run twice
        return False
    return _is_marked(after) or bool(cell.assignments.keys() & after.literals.keys())
