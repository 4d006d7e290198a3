"""The report over a store of 500 and of 5,000 runs (or of the sizes given).

The runs are synthetic: the reference runs, repeated under further seeds, in a temporary store.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from coreflab.reports import report_pages, write_report
from coreflab.tracking import RunRecord, Store, scored_runs
from coreflab.tracking.records import KEY, read_records, run_key, write_records
from coreflab.tracking.resources import measure
from coreflab.workspace import Workspace


def repeated(originals: list[RunRecord]) -> Iterator[RunRecord]:
    for number in count():
        run = originals[number % len(originals)]
        params = {**run.params, "seed": str(number)}
        tags = {**run.tags, KEY: run_key(params)}
        yield run.model_copy(update={"run_id": f"{number:032x}", "params": params, "tags": tags})


def one_size(originals: list[RunRecord], size: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        write_records(islice(repeated(originals), size), workspace.reference_runs)
        with measure() as filling:
            store = Store(workspace)
        with measure() as reading:
            runs = store.frame()
        with measure() as reporting:
            write_report(report_pages(runs, store), workspace.resolve("report"))
    if len(scored_runs(runs)) != size:
        raise SystemExit(f"The report does not see all of the {size:,} runs.")
    peak = max(reading.peak_ram_mb, reporting.peak_ram_mb) / 1000
    return [filling.seconds, reading.seconds, reporting.seconds, peak]


def main() -> None:
    sizes = [int(argument) for argument in sys.argv[1:]] or [500, 5000]
    records = read_records(Workspace.find().reference_runs)
    originals = [record for record in records if "model" in record.params and not record.is_trial]
    os.environ |= {"COREFLAB_HOME": "", "MLFLOW_TRACKING_URI": ""}
    print("| Synthetic runs | Filling a new store s | Reading s | Tables and figures s ", end="")
    print("| Peak RAM GB | Relative reading time per run |\n|---:|---:|---:|---:|---:|---:|")
    rates = []
    for size in sizes:
        figures = one_size(originals, size)
        rates.append(figures[1] / size)
        cells = " | ".join(f"{figure:.1f}" for figure in figures)
        print(f"| {size:,} | {cells} | {rates[-1] / rates[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
