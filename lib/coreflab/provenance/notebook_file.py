"""A notebook on disk, read as a kernel would run it from top to bottom."""

import ast
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import nbformat

from coreflab.errors import CoreflabError
from coreflab.provenance.cells import Cell, Code, to_python
from coreflab.provenance.lineage import Lineage
from coreflab.provenance.modules import module_digests
from coreflab.workspace import Workspace


@dataclass(frozen=True)
class NotebookFile:
    cells: list[Cell]
    parameters_cell: Cell

    @classmethod
    def read(cls, path: Path) -> "NotebookFile":
        try:
            notebook = nbformat.read(path, as_version=4)
        except (OSError, ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise CoreflabError(f"{path} cannot be read as a notebook: {cause}") from error
        cells = []
        for number, cell in enumerate(notebook.cells, start=1):
            tags = cell.metadata.get("tags", ())
            if cell.cell_type == "code" and "injected-parameters" not in tags:
                try:
                    ast.parse(source := to_python(cell.source))
                except SyntaxError as error:
                    raise CoreflabError(
                        f"{path}: cell {number} from the top is not Python. {error}"
                    ) from None
                cells.append(Cell(source, is_tagged_parameters="parameters" in tags))
        for cell in cells:
            if cell.is_tagged_parameters:
                return cls(cells, cell)
        raise CoreflabError(
            f"{path} has no cell with the tag `parameters`. In JupyterLab, select the cell that "
            "sets them, and add that tag in the Property Inspector."
        )

    @property
    def _code(self) -> Code:
        return Code([statement for cell in self.cells for statement in cell.statements])

    @property
    def starts_run(self) -> bool:
        return self._code.calls("start_run")

    @property
    def parameters_class(self) -> str | None:
        """The name of the class on which the notebook calls `from_notebook`."""
        code = self._code
        for node in code.nodes():
            if isinstance(node, ast.Attribute) and node.attr == "from_notebook":
                written = ast.unparse(node.value)
                return code.imports.get(written, written).rpartition(".")[2]
        return None

    def fingerprint(self, parameters: Collection[str], workspace: Workspace) -> str:
        """That of the code up to the cell that finishes the run."""
        finishing = [n for n, cell in enumerate(self.cells) if _finishes_run(cell)]
        cells = self.cells[: finishing[-1] + 1] if finishing else self.cells
        lineage = Lineage(cells, parameters, in_order=True)
        return lineage.fingerprint(module_digests(lineage.imports, workspace).values())


def _finishes_run(cell: Cell) -> bool:
    return Code(cell.statements).calls("finish")
