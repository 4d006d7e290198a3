"""`coreflab runs export` and `coreflab runs import`."""

from pathlib import Path
from typing import Annotated

import typer

from coreflab.workspace import Workspace

app = typer.Typer(help="Move runs between stores.", no_args_is_help=True)


@app.command()
def export(file: Annotated[Path, typer.Argument(help="The JSON Lines file to write.")]) -> None:
    """Write every completed run's params, final metrics and tags; artifacts stay behind."""
    Workspace.find().require_store()
    from coreflab.tracking import Store

    print(f"Exported {Store().export_runs(file)} runs to {file}.")


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(help="A file of exported runs.")]) -> None:
    """Add a file's runs to the store. Importing twice adds nothing."""
    Workspace.find().require_store()
    from coreflab.tracking import Store
    from coreflab.tracking.records import read_records

    records = read_records(file)
    added = Store().import_runs(records)
    print(f"Imported {added} runs; {len(records) - added} were in the store already.")
