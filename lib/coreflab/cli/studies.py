"""`coreflab run`, `coreflab rerun` and `coreflab report`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from coreflab.cli.corpus import ForceOption
from coreflab.cli.terminal import print_table
from coreflab.errors import CoreflabError
from coreflab.workspace import Workspace

_MAIN_SCORE = re.compile(r"(validation_)?(entity_)?conll_f1(_hard|_graph)?")


def run(
    study: Annotated[Path, typer.Argument(help="A study file, such as those in params/.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a parameter; [A,B] is a grid."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Keep the runs that match; [A,B] is either."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Notebooks to run side by side.")] = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask cluster; see docs/clusters.md."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Repeat finished runs too.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would run and what is done.")
    ] = False,
    reference: Annotated[
        bool,
        typer.Option("--reference", help="For maintainers: add to mlruns/reference.jsonl."),
    ] = False,
) -> None:
    """Run a study's notebooks through papermill, skipping finished runs, and print its table.

    All runs of one seed come before any of the next. Notebooks that read the store come last.

    A run that fails stops no other.
    """
    if scheduler is not None and jobs > 1:
        raise CoreflabError("A cluster runs a notebook in each worker thread. Leave out --jobs.")
    Workspace.find().require_notebooks()
    from coreflab.studies.study import parse_assignments
    from coreflab.studies.sweep import Sweep

    sweep = Sweep.plan(
        study,
        overrides=parse_assignments(overrides or [], "--set"),
        only=parse_assignments(only or [], "--only"),
        reference=reference,
        force=force,
        scheduler=scheduler,
    )
    if dry_run:
        for job in sweep.jobs:
            print("done  " if job.key in sweep.done else "to run", job)
        for search in sweep.searches:
            if search.best is None:
                print(f"later  {search.trials_left} trials and the winner of the {search.name}")
        return
    # With --force the same command would begin again, and without it the older runs count as done.
    again = "`--force` with `--only`" if force else "The same command"
    try:
        failures = sweep.run(parallel=jobs)
    except KeyboardInterrupt:
        left = "".join(f"\n  {job}" for job in sweep.pending) if force else ""
        print(f"\nInterrupted. {again} runs what is left.{left}", file=sys.stderr)
        raise typer.Exit(130) from None
    from coreflab.reports.leaderboard import summary
    from coreflab.tracking.frame import runs_frame, scored_runs

    done = [sweep.done[job.key] for job in sweep.jobs if job.key in sweep.done]
    if not (runs := scored_runs(runs_frame(done))).empty:
        print_table(summary(runs))
    if failures:
        raise CoreflabError(
            f"{len(failures)} of {len(sweep.jobs)} runs failed; `coreflab ui` has their notebooks. "
            f"{again} tries them again. The first: {failures[0].error}"
        )


def rerun(
    run_id: Annotated[str, typer.Argument(help="From the UI, or from mlruns/reference.jsonl.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Such as the path of a corpus that moved."),
    ] = None,
) -> None:
    """Repeat a run with its parameters and its code, and print the old and the new scores."""
    Workspace.find().require_notebooks()
    import pandas as pd

    from coreflab.reports.tables import Table
    from coreflab.studies.rerun import rerun as repeat
    from coreflab.studies.study import parse_assignments
    from coreflab.tracking import Store

    given = parse_assignments(overrides or [], "--set")
    values = {name: found[0] if len(found) == 1 else found for name, found in given.items()}
    store = Store()
    old = store.run(run_id.strip())
    new = repeat(old, store, overrides=values)
    shared = [name for name in sorted(old.metrics) if name in new.metrics]
    scores = [name for name in shared if _MAIN_SCORE.fullmatch(name)]
    scale = 100 if scores else 1
    rows = [
        {
            "Score": name,
            "Old": f"{scale * old.metrics[name]:.2f}",
            "New": f"{scale * new.metrics[name]:.2f}",
            "Difference": f"{scale * (new.metrics[name] - old.metrics[name]):+.2f}",
        }
        for name in scores or shared
    ]
    notes = [f"The old run is {old.origin}, and the new one {new.run_id}."]
    title = "Scores in percent" if scores else "Metrics"
    print_table(Table("rerun", title, pd.DataFrame(rows), notes=notes))


def report(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The folder to write; report/ in the workspace."),
    ] = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Use the project's reference runs alone.")
    ] = False,
    force: ForceOption = False,
    pages_only: Annotated[
        bool, typer.Option("--pages-only", help="Write Markdown and PNG, and no CSV, LaTeX or PDF.")
    ] = False,
) -> None:
    """Build every table and figure from the store."""
    Workspace.find().require_store()
    from coreflab.reports import report_pages, write_report
    from coreflab.reports.build import holds_report
    from coreflab.tracking import Store

    folder = output or Workspace.find().resolve("report")
    holds_report(folder, force=force)  # refused before the work, if at all
    store = Store()
    runs = store.frame()
    pages = report_pages(runs[runs["reference"]] if reference else runs, store)
    print(write_report(pages, folder, exports=not pages_only, force=force))
