"""Which parameters a notebook of the workspace takes."""

from pathlib import Path
from typing import Any

from coreflab.errors import CoreflabError, suggestion
from coreflab.parameters import NOTEBOOKS, OWN_MODELS, Parameters
from coreflab.parameters.from_cell import cell_values
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.workspace import Workspace


def find_notebook(name: Any, workspace: Workspace) -> type[Parameters]:
    """The parameters of the notebook that a study calls `name`."""
    stem = Path(str(name).strip()).name.removesuffix(".ipynb")
    _refuse_removed(stem)
    if (path := workspace.notebooks / f"{stem}.ipynb").is_file():
        return parameters_of(path)
    if stem in NOTEBOOKS:
        return NOTEBOOKS[stem]  # planning says how to restore the file
    known = {*NOTEBOOKS, *(path.stem for path in workspace.notebooks.glob("*.ipynb"))}
    raise CoreflabError(f"no notebook in notebooks/ is {name!r}. {suggestion(stem, known)}")


def parameters_of(path: Path) -> type[Parameters]:
    """The library's class that the notebook uses, if any, extended with the rest of its cell.

    A numbered notebook keeps the library's defaults, so that trying a value in JupyterLab does not
    change what a study means. Any other notebook has the defaults of its cell.
    """
    _refuse_removed(path.stem)
    notebook = NotebookFile.read(path)
    if (cell := notebook.parameters_cell) is None:
        raise CoreflabError(
            f"{path} has no cell with the tag `parameters`. In JupyterLab, select the cell that "
            "sets them, and add that tag in the Property Inspector."
        )
    values = cell_values(cell)
    classes = {each.__name__: each for each in (*NOTEBOOKS.values(), *OWN_MODELS.values())}
    base = classes.get(notebook.parameters_class or "")
    if base is None:
        return Parameters.extended(values, file=path.stem)
    is_numbered = base.notebook == path.stem
    taken_from_cell = {"inputs"} if is_numbered else base.model_fields.keys()
    if computed := (cell.assignments.keys() & taken_from_cell) - values.keys():
        raise CoreflabError(
            f"{path} computes `{min(computed)}` in its parameters cell, where a study cannot read "
            "it. Write the value out, as a number or as text."
        )
    if is_numbered:
        return base.extended(base.own_values(cell))
    return base.extended(values | base.own_values(cell), file=path.stem)


def _refuse_removed(stem: str) -> None:
    if stem == "10_resolve":
        raise CoreflabError("10_resolve is gone. Its successor is 13_article_resolver.")
