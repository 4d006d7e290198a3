"""`coreflab new`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coreflab.atomic import write_text
from coreflab.errors import CoreflabError
from coreflab.workspace import Workspace

_TEMPLATES = Path(__file__).parents[1] / "templates"
_PLACEHOLDER = "my_model"
_NAME = re.compile(r"\w[\w-]{0,59}")


class Protocol(StrEnum):
    masked = "masked"
    unseen = "unseen"


def new(
    name: Annotated[str, typer.Argument(help="The model's name, such as my_model.")],
    protocol: Annotated[
        Protocol, typer.Option(help="masked: some links are known. unseen: the topics are new.")
    ],
) -> None:
    """Write a notebook and a study for a model of your own. They run as they are."""
    workspace = Workspace.find()
    workspace.require_notebooks()
    if not _NAME.fullmatch(name):
        raise CoreflabError(
            f"{name!r} cannot name a model. Use up to 60 letters, digits, `_` and `-`."
        )
    files = {
        workspace.notebooks / f"{name}.ipynb": _TEMPLATES / f"{protocol}.ipynb",
        workspace.root / "params" / f"{name}.yaml": _TEMPLATES / "study.yaml",
    }
    for path in files:
        if path.exists():
            raise CoreflabError(f"{path} exists, and would be lost. Choose another name.")
    for path, template in files.items():
        write_text(path, template.read_text(encoding="utf-8").replace(_PLACEHOLDER, name))
    print(f"Write your model in the marked cell of notebooks/{name}.ipynb. To run it:")
    print(f"  coreflab run params/{name}.yaml")
