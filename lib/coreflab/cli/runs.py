"""`coreflab runs export`, `import` and `compare`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coreflab.cli.corpus import ForceOption
from coreflab.workspace import Workspace

app = typer.Typer(help="Compare runs, and move them between stores.", no_args_is_help=True)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The JSON Lines file to write.")],
    force: ForceOption = False,
) -> None:
    """Write every completed run's params, final metrics and tags; artifacts stay behind."""
    Workspace.find().require_store()
    from coreflab.tracking import Store

    print(f"Exported {Store().export_runs(file, force=force)} runs to {file}.")


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(help="A file of exported runs.")]) -> None:
    """Add a file's runs to the store. Importing twice adds nothing."""
    Workspace.find().require_store()
    from coreflab.tracking import Store
    from coreflab.tracking.records import read_records

    records = read_records(file)
    added = Store().import_runs(records)
    print(f"Imported {added} runs; {len(records) - added} were in the store already.")


@app.command()
def compare(
    first: Annotated[str, typer.Argument(help="A leaderboard's id, a run's id or a model's name.")],
    second: Annotated[str, typer.Argument(help="Likewise.")],
    view: Annotated[
        str | None,
        typer.Option(help="hard, random or graph; under the unseen protocol, event or entity."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, from 0 to 1.")] = False,
) -> None:
    """Test two configurations across all their seeds: the difference, its interval, a p-value."""
    Workspace.find().require_store()
    from coreflab.tracking import compare_configurations

    comparison = compare_configurations(first, second, view=view)
    print(json.dumps(asdict(comparison), indent=2) if as_json else comparison)
