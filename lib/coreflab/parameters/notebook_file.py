"""A notebook on disk."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from coreflab.errors import CoreflabError
from coreflab.parameters.cells import Cell, parse_cell


@dataclass(frozen=True)
class NotebookFile:
    """`cells` are the code cells, without the one that papermill injected."""

    path: Path
    cells: list[Cell]
    parameters_cell: Cell | None
    metadata: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "NotebookFile":
        try:
            notebook = nbformat.read(path, as_version=4)
        except (OSError, ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise CoreflabError(f"{path} cannot be read as a notebook: {cause}") from error
        cells, tagged = [], None
        for number, stored in enumerate(notebook.cells, start=1):
            tags = stored.metadata.get("tags", ())
            if stored.cell_type == "code" and "injected-parameters" not in tags:
                cells.append(cell := Cell(stored.source))
                if "parameters" in tags and tagged is None:
                    tagged = cell
                try:
                    _ = cell.statements or parse_cell(cell.source)
                except SyntaxError as error:
                    raise CoreflabError(
                        f"{path}: cell {number} from the top is not Python. {error}"
                    ) from None
        return cls(path, cells, tagged, notebook.metadata)

    @property
    def starts_run(self) -> bool:
        calls = (n for cell in self.cells for n in cell.nodes() if isinstance(n, ast.Call))
        return any(ast.unparse(call.func).split(".")[-1] == "start_run" for call in calls)

    @property
    def parameters_class(self) -> str | None:
        """The name of the class on which the notebook calls `from_notebook`."""
        nodes = [node for cell in self.cells for node in cell.nodes()]
        imported_as = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and node.attr == "from_notebook":
                written = ast.unparse(node.value)
                return imported_as.get(written, written).rpartition(".")[2]
        return None
