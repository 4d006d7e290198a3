"""The user's own modules that a notebook imports. Their code is part of the notebook's."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from coreflab.provenance.cells import canonical, imported_paths
from coreflab.workspace import Workspace


def module_digests(imports: Iterable[str], workspace: Workspace) -> dict[Path, str]:
    """A hash of each module in notebooks/ or the root that `imports` lead to, directly or not."""
    digests: dict[Path, str] = {}
    roots = [workspace.notebooks, workspace.root]
    waiting = [file for path in imports for root in roots for file in _files(path, root)]
    while waiting:
        if (file := waiting.pop().resolve()) in digests:
            continue
        try:
            module = ast.parse(file.read_bytes())
        except SyntaxError:  # the notebook's own import will fail, and say why
            continue
        digests[file] = hashlib.sha256(canonical(module.body).encode()).hexdigest()
        for path in imported_paths(ast.walk(module)):
            levels_up = len(path) - len(path.lstrip("."))
            for root in [file.parents[levels_up - 1]] if levels_up else roots:
                waiting += _files(path.lstrip("."), root)
    return digests


def _files(dotted_path: str, root: Path) -> Iterator[Path]:
    """The files that importing `a.b.c` runs: each package's `__init__.py`, and the module."""
    for name in dotted_path.split("."):
        yield from filter(Path.is_file, (root / f"{name}.py", root / name / "__init__.py"))
        root /= name
