"""`coreflab init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from coreflab.errors import warn
from coreflab.workspace import Workspace


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace to make.")],
) -> None:
    """Lay out the notebooks, the parameter files and a store. No file is overwritten."""
    workspace = Workspace(folder.expanduser().resolve())
    if kept := workspace.lay_out():
        warn(
            f"{len(kept)} file(s) differ from this release's and were kept, such as {kept[0]}. "
            "To renew one, delete it and run init again."
        )
    if workspace.uses_own_store:
        from coreflab.tracking import Store

        Store(workspace)
    print(f"The workspace is ready. Try:\n  cd {shlex.quote(str(folder))}")
    print("  coreflab run params/sample/quickstart.yaml")
