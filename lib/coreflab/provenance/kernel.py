"""Watching the kernel that this process is: which cells ran, which failed, and what they drew."""

import base64
import copy
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from coreflab.errors import CoreflabError, warn
from coreflab.provenance.cells import Cell, imported_paths
from coreflab.provenance.modules import module_digests
from coreflab.provenance.parameter_cells import ParameterCells
from coreflab.workspace import Workspace


class Kernel:
    """Cells are numbered from 1, as in the brackets beside them."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._ids: dict[int, str | None] = {}
        self._failed: set[int] = set()
        self._figures: dict[int, list[bytes]] = {}
        self._loaded_modules: dict[Path, tuple[object, str]] = {}
        self._parameters: dict[str, Any] = {}
        self._parameters_read_in = 0
        shell.events.register("post_run_cell", self._note_outcome)
        self._format = shell.display_formatter.format
        shell.display_formatter.format = self._format_and_keep_figure

    @property
    def namespace(self) -> dict[str, Any]:
        return self._shell.user_ns

    @property
    def current_number(self) -> int:
        return len(self._shell.history_manager.input_hist_parsed) - 1

    def cells(self) -> list[Cell]:
        """All that ran, the cell that is running now included."""
        sources = self._shell.history_manager.input_hist_parsed
        return [
            Cell(source, self._ids.get(number), failed=number in self._failed)
            for number, source in enumerate(sources)
            if number > 0
        ]

    def note_parameters(self, values: dict[str, Any]) -> None:
        """Remember the values that the running cell has read as the notebook's parameters."""
        self._parameters, self._parameters_read_in = copy.deepcopy(values), self.current_number

    def check_parameters(self) -> None:
        """Refuse to go on if a cell has set a parameter to another value since they were read."""
        cells, read_in = self.cells(), self._parameters_read_in
        parameter_cells = ParameterCells.among(cells).all
        for cell in cells[read_in:]:
            if cell in parameter_cells or cell.only_assigns(self._parameters):
                for name in cell.assignments.keys() & self._parameters.keys():
                    if (now := self.namespace.get(name)) != self._parameters[name]:
                        raise CoreflabError(
                            f"`{name}` is now {now!r}, but this run began with "
                            f"{self._parameters[name]!r}. Run the Data cell again "
                            f"({describe(read_in, cells[read_in - 1])}), and every cell below it."
                        )

    def figures(self, *, since: int) -> list[bytes]:
        """The PNG images shown from that cell on. Of a cell that ran twice, the later ones."""
        cells = self.cells()
        latest = {
            cells[number - 1].id or cells[number - 1].source: images
            for number, images in self._figures.items()
            if number >= since
        }
        return [image for images in latest.values() for image in images]

    def note_modules(self, workspace: Workspace) -> None:
        """Remember what the user's modules hold now, unless they were imported before."""
        statements = (statement for cell in self.cells() for statement in cell.statements)
        digests = module_digests(imported_paths(statements), workspace)
        for module in list(sys.modules.values()) if digests else ():
            spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
            file = Path(getattr(spec, "origin", None) or "")
            # Reloading a module gives it a new spec.
            if file in digests and self._loaded_modules.get(file, [None])[0] is not spec:
                self._loaded_modules[file] = spec, digests[file]

    def module_digests(self, imports: set[str], workspace: Workspace) -> list[str]:
        """Hash the user's modules, and refuse one whose file is no longer what was imported."""
        self.note_modules(workspace)
        digests = module_digests(imports, workspace)
        for file, (_, digest) in self._loaded_modules.items():
            if digests.get(file, digest) != digest:
                raise CoreflabError(
                    f"{file} has changed since this kernel imported it, so the result would be "
                    "logged under code that did not run. Choose Restart Kernel and Run All Cells."
                )
        for path in sorted({path.partition(".")[0] for path in imports} - {"coreflab"}):
            file = Path(getattr(sys.modules.get(path), "__file__", None) or "/").resolve()
            is_the_users = file.is_relative_to(workspace.root) and "site-packages" not in file.parts
            if is_the_users and file not in digests:
                warn(
                    f"{file} is no part of the run's identity, so a study will not notice when it "
                    "changes. Move it into notebooks/."
                )
        return list(digests.values())

    def _note_outcome(self, result: Any) -> None:
        if result is not None and result.execution_count is not None:
            self._ids[self.current_number] = result.info.cell_id
            if not result.success:
                self._failed.add(self.current_number)

    def _format_and_keep_figure(self, *arguments: Any, **options: Any) -> Any:
        data, metadata = self._format(*arguments, **options)
        if image := data.get("image/png"):
            content = base64.b64decode(image) if isinstance(image, str) else image
            self._figures.setdefault(self.current_number, []).append(content)
        return data, metadata


def describe(number: int, cell: Cell) -> str:
    """A cell as a person finds it on the page: by its number and its first line."""
    return f"[{number}] `{cell.source.strip().splitlines()[0]}`"


def current_kernel() -> Kernel | None:
    """The kernel that runs this code, watched from the first call on; `None` in a script."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return _watch(shell) if shell else None


@cache
def _watch(shell: Any) -> Kernel:
    return Kernel(shell)
