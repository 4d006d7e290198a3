"""A notebook on disk. It is read as JSON, since importing nbformat takes each command seconds."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coreflab.errors import CoreflabError
from coreflab.parameters.cells import Cell, parse_cell


@dataclass(frozen=True)
class NotebookFile:
    """`cells` are the code cells, without the one that papermill injected."""

    name: str
    cells: list[Cell]
    parameters_cell: Cell | None
    metadata: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "NotebookFile":
        try:
            notebook = json.loads(path.read_bytes())
            stored = [
                (cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags", ()))
                for cell in notebook["cells"]
            ]
        except (OSError, ValueError, TypeError, AttributeError, KeyError) as error:
            raise CoreflabError(f"{path} cannot be read as a notebook: {error!r:.200}") from error
        cells, tagged = [], None
        for number, (cell_type, source, tags) in enumerate(stored, start=1):
            if cell_type == "code" and "injected-parameters" not in tags:
                try:
                    parse_cell(source)
                except SyntaxError as error:
                    raise CoreflabError(
                        f"{path}: cell {number} from the top is not Python. {error}"
                    ) from None
                cells.append(Cell(source))
                if "parameters" in tags and tagged is None:
                    tagged = cells[-1]
        return cls(path.name, cells, tagged, notebook.get("metadata", {}))

    def write(self, path: Path) -> None:
        """The code alone, as a notebook that papermill can run."""
        cells: list[dict[str, Any]] = [
            {
                "cell_type": "code",
                "source": cell.source,
                "metadata": {"tags": ["parameters"] if cell is self.parameters_cell else []},
                "outputs": [],
                "execution_count": None,
            }
            for cell in self.cells
        ]
        python = {"name": "python3", "display_name": "Python 3", "language": "python"}
        metadata = {**self.metadata, "kernelspec": python}
        notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        path.write_text(json.dumps(notebook, indent=1))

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
