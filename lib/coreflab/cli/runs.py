"""`coreflab runs compare`, `table`, `export` and `import`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal
from zipfile import is_zipfile

import typer

from coreflab.cli.corpus import ForceOption
from coreflab.cli.terminal import print_table
from coreflab.errors import CoreflabError
from coreflab.workspace import Workspace

app = typer.Typer(help="Compare runs, and share them.", no_args_is_help=True)

_NAME_HELP = "a leaderboard's id, a run's id, or a model's name, alone or as OWNER/MODEL."
ViewOption = Annotated[
    str | None, typer.Option(help="Under the masked protocol: hard, random or graph.")
]
KindOption = Annotated[
    Literal["event", "entity"] | None, typer.Option(help="The kind of mention; events by default.")
]
SingletonsOption = Annotated[
    bool, typer.Option(help="Whether chains of one mention count, in the key and the response.")
]
HeadsOption = Annotated[
    bool, typer.Option("--heads", help="Match predicted mentions by head, and not by exact span.")
]
OnlyOption = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Take the runs that match, as in topics=none."),
]


@app.command()
def compare(
    first: Annotated[str, typer.Argument(help=f"A configuration: {_NAME_HELP}")],
    second: Annotated[str, typer.Argument(help="Likewise.")],
    view: ViewOption = None,
    kind: KindOption = None,
    singletons: SingletonsOption = True,
    heads: HeadsOption = False,
    only: OnlyOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, from 0 to 1.")] = False,
) -> None:
    """Test two configurations across all their seeds: the difference, its interval, a p-value."""
    Workspace.find().require_store()
    from coreflab.studies.study import parse_assignments
    from coreflab.tracking import compare_configurations

    values = parse_assignments(only or [], "--only")
    comparison = compare_configurations(
        first, second, view=view, kind=kind, singletons=singletons, heads=heads, only=values
    )
    print(json.dumps(asdict(comparison), indent=2) if as_json else comparison)


@app.command()
def table(
    names: Annotated[list[str], typer.Argument(help=f"For each row, {_NAME_HELP}")],
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="Write .md, .csv, .tex, or a figure as .pdf or .png."),
    ] = None,
    view: ViewOption = None,
    kind: KindOption = None,
    singletons: SingletonsOption = True,
    heads: HeadsOption = False,
    only: OnlyOption = None,
    force: ForceOption = False,
) -> None:
    """Print a paper's table: MUC, B-cubed, CEAF-e, LEA and CoNLL F1, tested against row one."""
    Workspace.find().require_store()
    from coreflab.reports.field_table import SUFFIXES, FieldTable
    from coreflab.studies.study import parse_assignments
    from coreflab.tracking import Comparer, Store
    from coreflab.tracking.choosing import choose

    for path in outputs or []:
        if path.suffix not in SUFFIXES:
            raise CoreflabError(f"Cannot write {path}. End its name in {', '.join(SUFFIXES)}.")
    store = Store()
    records, values = store.runs(), parse_assignments(only or [], "--only")
    choice = choose(names, records, view=view, kind=kind, heads=heads, only=values)
    found = FieldTable.of(choice, Comparer(store, records), singletons=singletons)
    found.write(outputs or [], force=force)
    print_table(found.table, is_wide=True)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="A .zip archive, or a JSON Lines file.")],
    names: Annotated[
        list[str] | None, typer.Argument(help=f"For a .zip, just these: each {_NAME_HELP}")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="For a .zip: what the receiver's tables will call you.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write your own runs to a .zip, with their predictions, notebooks and modules.

    Any other file gets the params, final metrics and tags of every run in the store.
    """
    Workspace.find().require_store()
    from coreflab.tracking import Store
    from coreflab.tracking.archive import export_archive

    if file.suffix.lower() == ".zip":
        count = export_archive(file, Store(), names or [], name=name, force=force)
    elif names or name:
        raise CoreflabError(f"{file} would get every run, without a name. End its name in .zip.")
    else:
        count = Store().export_runs(file, force=force)
    print(f"Exported {count} runs to {file}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file of `coreflab runs export`.")],
    name: Annotated[
        str | None, typer.Option(help="For a .zip: what your tables will call its sender.")
    ] = None,
) -> None:
    """Add a file's runs to the store. Nothing is executed, and importing twice adds nothing."""
    Workspace.find().require_store()
    from coreflab.tracking import Store
    from coreflab.tracking.archive import import_archive
    from coreflab.tracking.records import read_records

    if file.suffix.lower() == ".zip" or (file.is_file() and is_zipfile(file)):
        found = import_archive(file, Store(), name=name)
        print(f"Imported {found.added} runs; {found.present} were in the store already.")
        print(f"Tables call their owner {found.owner}. To change that, import with `--name`.")
    elif name:
        raise CoreflabError(f"{file} is no .zip, so its runs have no sender. Leave out `--name`.")
    else:
        records = read_records(file)
        added = Store().import_runs(records)
        print(f"Imported {added} runs; {len(records) - added} were in the store already.")
