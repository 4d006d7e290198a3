"""The part of a run's record that comes from its kernel: the code that ran, and its figures."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import nbformat

from coreflab.errors import CoreflabError
from coreflab.parameters import Parameters
from coreflab.provenance.cells import PARAMETERS_HEADER
from coreflab.provenance.kernel import Kernel, current_kernel, describe
from coreflab.provenance.lineage import Lineage
from coreflab.provenance.released import code_param
from coreflab.workspace import Workspace

CODE_ARTIFACT = "code.ipynb"
"""The cells behind a run that no study made, and so has no executed notebook."""


@dataclass(frozen=True)
class NotebookRun:
    kernel: Kernel
    parameters: Parameters
    workspace: Workspace
    first_cell: int
    in_study: bool

    @classmethod
    def begin(
        cls, parameters: Parameters, workspace: Workspace, *, in_study: bool
    ) -> "NotebookRun | None":
        """`None` in a script, where there are no cells."""
        if (kernel := current_kernel()) is None:
            return None
        kernel.check_parameters()
        kernel.note_modules(workspace)
        return cls(kernel, parameters, workspace, kernel.current_number, in_study)

    def _lineage(self) -> Lineage:
        names = type(self.parameters).model_fields
        return Lineage(self.kernel.cells(), names, in_order=self.in_study)

    def code_that_ran(self) -> dict[str, str]:
        """The param `code`, if it is needed. Results that are out of date are refused."""
        self.kernel.check_parameters()
        lineage = self._lineage()
        if lineage.is_outdated:
            cells = "".join(f"\n  {describe(e.number, e.cell)}" for e in lineage.cells_to_run())
            raise CoreflabError(
                "These results are out of date, so nothing was logged. A cell that they come from "
                "failed, or ran before the parameters, the data or the code last changed. "
                f"Run these cells again, from top to bottom, and then this one:{cells}"
                "\nOr choose Restart Kernel and Run All Cells."
            )
        modules = self.kernel.module_digests(lineage.imports, self.workspace)
        return code_param(self.parameters.notebook, lineage.fingerprint(modules))

    def save_figures_and_code(self, folder: Path) -> None:
        shutil.rmtree(folder / "plots", ignore_errors=True)
        for number, image in enumerate(self.kernel.figures(since=self.first_cell), start=1):
            (folder / "plots").mkdir(exist_ok=True)
            (folder / "plots" / f"figure{number}.png").write_bytes(image)
        if not self.in_study:
            nbformat.write(self._as_notebook(), folder / CODE_ARTIFACT)

    def _as_notebook(self) -> nbformat.NotebookNode:
        """A notebook that `coreflab rerun` can run, whatever becomes of the user's own."""
        given = self.parameters.model_dump(exclude={"search"})
        values = "".join(f"\n{name} = {value!r}" for name, value in given.items())
        first = nbformat.v4.new_code_cell(f"{PARAMETERS_HEADER}, as they were.{values}")
        first.metadata["tags"] = ["parameters"]
        cells = map(nbformat.v4.new_code_cell, self._lineage().sources())
        python = {"name": "python3", "display_name": "Python 3", "language": "python"}
        return nbformat.v4.new_notebook(cells=[first, *cells], metadata={"kernelspec": python})
