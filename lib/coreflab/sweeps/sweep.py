"""A study from start to end: what is left to do, doing it, and saying how it goes."""

import sys
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from coreflab.errors import CoreflabError
from coreflab.sweeps.executor import Outcome, execute
from coreflab.sweeps.jobs import Job, plan_jobs
from coreflab.sweeps.study import Grid, read_study, select
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.records import REFERENCE, add_record, read_records
from coreflab.workspace import Workspace, is_server


@dataclass
class Sweep:
    """A checked study, and the completed run of each job that has one."""

    store: Store
    jobs: list[Job]
    done: dict[str, RunRecord]
    tags: dict[str, str]
    scheduler: str | None = None

    @classmethod
    def plan(
        cls,
        study: Path,
        *,
        overrides: Grid,
        only: Grid,
        reference: bool,
        force: bool,
        scheduler: str | None = None,
    ) -> "Sweep":
        """Check everything that can be checked without running a notebook.

        Reference runs count as done only when making reference runs, and then no others do.
        """
        workspace = Workspace.find()
        if scheduler is not None:
            _check_cluster_needs(workspace)
        runs = read_study(study, overrides=overrides)
        jobs = plan_jobs(select(runs, only) if only else runs)
        if reference and any(job.params.get("corpus", "sample") == "sample" for job in jobs):
            raise CoreflabError("Reference runs are made on real corpora, and not on the sample.")
        for name in {job.parameters.notebook for job in jobs}:
            if not (path := workspace.notebooks / f"{name}.ipynb").is_file():
                raise CoreflabError(
                    f"{path} is missing. `coreflab init {workspace.root}` restores it."
                )
        store = Store(workspace)
        if force:
            records = []
        elif reference:
            path = workspace.reference_runs
            records = read_records(path) if path.exists() else []
        else:
            records = store.own_runs()
        # Notebooks that log no model read the store or other files, and so are never up to date.
        keys = {job.key for job in jobs if "model" in job.params}
        done = {record.key: record for record in records if record.key in keys}
        tags = {"study": study.stem, REFERENCE: str(reference).lower()}
        return cls(store, jobs, done, tags, scheduler)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.key not in self.done]

    def run(self, *, parallel: int = 1) -> list[Outcome]:
        """Run what is pending, with a line on stderr for each run, and return the failures."""
        self.store.mark_abandoned_runs()
        pending, failures, started = self.pending, [], time.perf_counter()
        _say(f"{len(self.jobs)} runs: {len(self.done)} done already, {len(pending)} to run.")
        with closing(self._execute(pending, parallel)) as outcomes:
            for count, outcome in enumerate(outcomes, start=1):
                line = f"[{count}/{len(pending)}] {outcome.job}: "
                if outcome.record is None:
                    failures.append(outcome)
                    _say(f"{line}FAILED. {outcome.error}")
                    continue
                if outcome.record.is_reference:
                    add_record(outcome.record, self.store.workspace.reference_runs)
                self.done[outcome.job.key] = outcome.record
                left = (time.perf_counter() - started) / count * (len(pending) - count)
                line += f"{outcome.seconds:.0f} s"
                _say(f"{line}, about {timedelta(seconds=round(left))} left" if left else line)
        return failures

    def _execute(self, jobs: list[Job], parallel: int) -> Generator[Outcome, None, None]:
        """Notebooks that read the store wait until the others have ended."""
        for _, grouped in groupby(jobs, key=lambda job: job.parameters.reads_store):
            batch = list(grouped)
            if self.scheduler is None:
                yield from execute(batch, self.store, tags=self.tags, parallel=parallel)
            else:
                from coreflab.sweeps import cluster

                yield from cluster.execute(
                    batch, self.store, tags=self.tags, scheduler=self.scheduler
                )


def _check_cluster_needs(workspace: Workspace) -> None:
    if find_spec("distributed") is None:
        raise CoreflabError(
            "--scheduler needs Dask, which is not installed. Install coreflab with its extra "
            "`dask` (in a checkout: pip install -e '.[dask]'), or: pip install dask distributed"
        )
    if not is_server(workspace.tracking_uri):
        raise CoreflabError(
            f"A cluster's workers log to an MLflow server, and the store is "
            f"{workspace.tracking_uri}. Start a server as docs/clusters.md shows, and set "
            "MLFLOW_TRACKING_URI to its http(s) address."
        )


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
