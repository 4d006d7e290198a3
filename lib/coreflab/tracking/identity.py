"""Which code a run stands for, and whether its kernel ran exactly that code.

A run's identity is its parameters, its data, the files in its `inputs`, the code of all its
notebook's cells in order, and the user's modules that those import. The run counts if the kernel
executed that notebook from top to bottom. Any other run is a draft.
"""

import ast
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from coreflab.errors import CoreflabError, warn
from coreflab.parameters import NOTEBOOKS, Parameters
from coreflab.parameters.cells import Cell
from coreflab.parameters.kernel import Kernel, current_kernel
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.workspace import Workspace

NOTEBOOK_VARIABLE = "JPY_SESSION_NAME"
"""How JupyterLab tells a kernel the path of its notebook. A study does the same."""
MODULES_VARIABLE = "COREFLAB_MODULES"
"""How a rerun tells its kernel to take the user's modules from a run's copy of them."""
SEAL = "coreflab"
"""In a numbered notebook's metadata: its `seal` as it was released."""


class Draft(Exception):
    """Why a run does not count."""


def seal(
    notebook: NotebookFile, parameters: type[Parameters], modules: Path | None = None
) -> dict[str, Any]:
    """A hash of the notebook's code and modules, with the version of the model behind them."""
    code = [
        statement
        for cell in notebook.cells
        for statement in _code(cell, parameters, sets_them=cell is notebook.parameters_cell)
    ]
    digests = sorted(_module_digests(notebook.cells, modules).values())
    version = parameters.constants.get("model_version")
    return {"code": _digest([code, digests])[:10], "model_version": version}


def code_param(
    notebook: NotebookFile, parameters: type[Parameters], modules: Path | None = None
) -> dict[str, str]:
    """What a run of this notebook adds to its params. `modules` is a folder of `copy_modules`.

    A released notebook adds nothing, since its `model_version` stands for its code. So a run stays
    done when a release rewrites the notebook without moving its results.
    """
    found, released = seal(notebook, parameters, modules), [notebook.metadata.get(SEAL)]
    if parameters.notebook in NOTEBOOKS and found not in released:
        with suppress(CoreflabError):  # in a clone, the user may have deleted it
            shipped = Workspace.shipped().notebooks / f"{parameters.notebook}.ipynb"
            released.append(NotebookFile.read(shipped).metadata.get(SEAL))
    return {} if found in released else {"code": found["code"]}


def executed_notebook(kernel: Kernel, parameters: type[Parameters]) -> NotebookFile:
    """The saved notebook that the kernel has run from its top down to here, or else `Draft`."""
    if kernel.failed:
        raise Draft(f"the cell {kernel.describe(kernel.failed[0])} failed")
    history, nearest = kernel.cells(), (0, "any saved notebook")
    now = _module_digests(history)
    for file, digest in _modules_as_imported(kernel).items():
        if now.get(file) != digest:
            raise Draft(f"{file.name} has changed since it was imported")
    for notebook in _saved_notebooks():
        followed = _follow(history, notebook, parameters)
        if len(followed) == len(history):
            _warn_of_other_modules(known=now)
            # papermill may have injected a value that is no param. Then it is code.
            injected = [c for c in followed if c not in notebook.cells]
            unlogged = [cell for cell in injected if cell.apart_from(parameters.model_fields)]
            return replace(notebook, cells=notebook.cells + unlogged)
        if len(followed) > nearest[0]:
            nearest = len(followed), notebook.name
    if (named := Path(os.environ.get(NOTEBOOK_VARIABLE, ""))).is_file():
        try:
            NotebookFile.read(named)
        except CoreflabError as error:
            raise Draft(str(error)) from None
    count, name = nearest
    raise Draft(f"the cell {kernel.describe(count + 1)} is not the next one in {name}")


def copy_modules(notebook: NotebookFile, folder: Path) -> None:
    """Copy the user's modules that the notebook imports. `folder` stands for the root."""
    root = _module_root()
    for file in _modules(notebook.cells, root):
        copy = folder / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def watch_modules() -> None:
    """From now on, note what each of the user's modules holds when a cell first imports it."""
    if kernel := current_kernel():
        _modules_as_imported(kernel)


@cache
def _modules_as_imported(kernel: Kernel) -> dict[Path, str]:
    digests = _module_digests(kernel.cells())

    def note(_result: object) -> None:
        digests.update(_module_digests(kernel.cells()[-1:]) | digests)

    kernel.shell.events.register("post_run_cell", note)
    return digests


def _follow(
    history: list[Cell], notebook: NotebookFile, parameters: type[Parameters]
) -> list[Cell]:
    """The notebook's cell for each one that ran, as far as they agree.

    Empty cells and the one that papermill injects stand for themselves.
    """
    waiting = [cell for cell in notebook.cells if cell.statements]
    followed: list[Cell] = []
    for cell in history:
        expected = waiting[0] if waiting else Cell("")
        sets_them = expected is notebook.parameters_cell
        ran, saved = (_code(c, parameters, sets_them=sets_them) for c in (cell, expected))
        is_injected = cell.has_bare_header and cell.only_assigns(cell.assignments)
        if waiting and cell.statements and ran == saved:
            followed.append(waiting.pop(0))
        elif not cell.statements or is_injected:
            followed.append(cell)
        else:
            break
    return followed


def _saved_notebooks() -> Iterator[NotebookFile]:
    """Where a kernel's notebook may be. papermill does not say, except on its command line."""
    named = [os.environ.get(NOTEBOOK_VARIABLE, "")]
    with suppress(psutil.Error):
        named += psutil.Process(os.getppid()).cmdline()
    paths = [Path(name) for name in named if name.endswith(".ipynb")]
    for folder in (Workspace.find().notebooks, Path.cwd(), Workspace.shipped().notebooks):
        paths += sorted(folder.glob("*.ipynb"))
    for path in dict.fromkeys(paths):
        with suppress(CoreflabError):
            yield NotebookFile.read(path)


def _warn_of_other_modules(known: Iterable[Path]) -> None:
    """Those of the user's that were found through a changed `sys.path`."""
    root = Workspace.find().root
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in ("coreflab", "__main__", "__mp_main__"):
            file = Path(getattr(module, "__file__", None) or "/").resolve()
            is_installed = file.is_relative_to(sys.prefix) or "site-packages" in file.parts
            if file.is_relative_to(root) and not is_installed and file not in known:
                warn(
                    f"{file} is no part of the run's identity, so a study will not notice when it "
                    "changes. Move it into notebooks/."
                )


def _code(cell: Cell, parameters: type[Parameters], *, sets_them: bool) -> list[Any]:
    """A cell's statements. The values in the parameters cell are params, and so are no code."""
    return _canonical(cell.apart_from(parameters.model_fields if sets_them else ()))


def _canonical(node: Any) -> Any:
    """Code without comments, docstrings and layout. Unlike `ast.dump`, alike in every Python."""
    if isinstance(node, list):
        is_prose = [isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant) for n in node]
        return [_canonical(n) for n, prose in zip(node, is_prose, strict=True) if not prose]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _canonical(value) for name, value in ast.iter_fields(node)}
    return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _module_root() -> Path:
    return Path(os.environ.get(MODULES_VARIABLE) or Workspace.find().root)


def _module_digests(cells: list[Cell], root: Path | None = None) -> dict[Path, str]:
    modules = _modules(cells, root or _module_root())
    return {file.resolve(): _digest(_canonical(module.body)) for file, module in modules.items()}


def _modules(cells: list[Cell], root: Path) -> dict[Path, ast.Module]:
    """Each module in notebooks/ or the root that the cells import, directly or not."""
    workspace = Workspace(root)
    modules: dict[Path, ast.Module] = {}
    nodes = [node for cell in cells for node in cell.nodes()]
    waiting = list(_imported_files(nodes, workspace.notebooks, workspace))
    while waiting:
        file = Path(os.path.normpath(waiting.pop()))
        if file not in modules and file.is_relative_to(root):
            with suppress(SyntaxError):  # the notebook's own import will fail, and say why
                modules[file] = ast.parse(file.read_bytes())
                waiting += _imported_files(ast.walk(modules[file]), file.parent, workspace)
    return modules


def _imported_files(nodes: Iterable[ast.AST], folder: Path, workspace: Workspace) -> Iterator[Path]:
    """What the imports of code in `folder` run: each module, and each package's `__init__.py`."""
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
        roots = [folder.joinpath(*[".."] * (level - 1))]
        for root in roots if level else [workspace.notebooks, workspace.root]:
            for alias in node.names:
                path = root
                for name in f"{package}.{alias.name}".strip(".").split("."):
                    path /= name
                    yield from filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
