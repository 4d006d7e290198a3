"""Watching the kernel that this process is: which cells ran, which failed, and what they drew."""

import base64
import copy
import sys
from functools import cache
from typing import Any

from coreflab.errors import CoreflabError
from coreflab.parameters.cells import Cell


class Kernel:
    """Cells are numbered from 1, as in the brackets beside them."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.failed: list[int] = []
        self._ids: dict[int, str | None] = {}
        self._figures: dict[int, list[bytes]] = {}
        self._parameters: dict[str, Any] = {}
        self._parameters_read_in = 0
        self._earlier_error = _last_shown_error()
        shell.events.register("pre_run_cell", self._note_start)
        shell.events.register("post_run_cell", self._note_outcome)
        self._format = shell.display_formatter.format
        shell.display_formatter.format = self._format_and_keep_figure

    @property
    def current_number(self) -> int:
        return len(self.shell.history_manager.input_hist_raw) - 1

    def cells(self) -> list[Cell]:
        """All that ran, the cell that is running now included."""
        sources = self.shell.history_manager.input_hist_raw[1:]
        return [Cell(source, self._ids.get(n)) for n, source in enumerate(sources, start=1)]

    def describe(self, number: int) -> str:
        """A cell as a person finds it on the page: by its number and its first line."""
        first_line = self.cells()[number - 1].source.strip().partition("\n")[0]
        return f"[{number}] `{first_line}`"

    def note_parameters(self, values: dict[str, Any]) -> None:
        """Remember the values that the running cell has read as the notebook's parameters."""
        self._parameters, self._parameters_read_in = copy.deepcopy(values), self.current_number

    def check_parameters(self) -> None:
        """Refuse to go on if a cell has set a parameter to another value since they were read."""
        for cell in self.cells()[self._parameters_read_in :]:
            if cell.has_header or cell.only_assigns(self._parameters):
                for name in cell.assignments.keys() & self._parameters.keys():
                    if (now := self.shell.user_ns.get(name)) != self._parameters[name]:
                        raise CoreflabError(
                            f"`{name}` is now {now!r}, but this run began with "
                            f"{self._parameters[name]!r}. Run the Data cell again "
                            f"({self.describe(self._parameters_read_in)}), and every cell below it."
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

    def _note_start(self, _cell: Any) -> None:
        self._earlier_error = _last_shown_error()

    def _note_outcome(self, result: Any) -> None:
        if result is not None and result.execution_count is not None:
            self._ids[self.current_number] = result.info.cell_id
            # `%run` shows its script's error, and then lets the cell succeed.
            if not result.success or _last_shown_error() is not self._earlier_error:
                self.failed.append(self.current_number)

    def _format_and_keep_figure(self, *arguments: Any, **options: Any) -> Any:
        data, metadata = self._format(*arguments, **options)
        if image := data.get("image/png"):
            content = base64.b64decode(image) if isinstance(image, str) else image
            self._figures.setdefault(self.current_number, []).append(content)
        return data, metadata


def _last_shown_error() -> BaseException | None:
    return getattr(sys, "last_value", None)


def current_kernel() -> Kernel | None:
    """The kernel that runs this code, watched from the first call on; `None` in a script."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return _watch(shell) if shell else None


@cache
def _watch(shell: Any) -> Kernel:
    return Kernel(shell)
