"""A study from start to end: what is left to do, doing it, and saying how it goes."""

import sys
import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

from coreflab.errors import CoreflabError
from coreflab.studies.executor import Outcome, execute, local_kernels
from coreflab.studies.jobs import Job, Planner, plan_jobs
from coreflab.studies.kernels import Kernels
from coreflab.studies.search import Search
from coreflab.studies.study import Grid, load_study
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.records import REFERENCE, read_records
from coreflab.tracking.reference import keep_as_reference
from coreflab.workspace import Workspace, hide_passwords, is_server


@dataclass
class Sweep:
    """A checked study, and the completed run of each job that has one.

    `jobs` grows as the searches propose trials, and then their winners. `earlier` has the runs by
    which such a job may be done already.
    """

    store: Store
    jobs: list[Job]
    done: dict[str, RunRecord]
    tags: dict[str, str]
    scheduler: str | None = None
    searches: list[Search] = field(default_factory=list)
    earlier: dict[str, RunRecord] = field(default_factory=dict)

    @classmethod
    def plan(
        cls,
        study: Path,
        *,
        overrides: Grid | None = None,
        only: Grid | None = None,
        reference: bool = False,
        force: bool = False,
        scheduler: str | None = None,
    ) -> "Sweep":
        """Check everything that can be checked without running a notebook.

        Reference runs count as done only when making reference runs, and then no others do.
        """
        workspace = Workspace.find()
        if scheduler is not None:
            _check_cluster_needs(workspace)
        planned, planner = load_study(study, overrides=overrides), Planner(workspace)
        planned = planned.only(only) if only else planned
        jobs = plan_jobs(planned.runs, planner)
        searches = {s.id: s for s in (Search(search, planner) for search in planned.searches)}
        trials = [job for search in searches.values() for job in search.advance({}, ())]
        if reference and any(j.params.get("corpus", "sample") == "sample" for j in jobs + trials):
            raise CoreflabError("Reference runs are made on real corpora, and not on the sample.")
        store = Store(workspace)
        if force:
            records = []
        elif reference:
            path = workspace.reference_runs
            records = read_records(path) if path.exists() else []
        else:
            records = store.own_runs()
        tags = {"study": study.stem, REFERENCE: str(reference).lower()}
        earlier = {record.key: record for record in records}
        sweep = cls(store, jobs, {}, tags, scheduler, list(searches.values()), earlier)
        sweep._advance(failed=set())
        return sweep

    def _advance(self, failed: set[str]) -> None:
        """Add the jobs that the searches can propose by now, and note those that are done."""
        jobs = {job.key: job for job in self.jobs}
        for search in self.searches:
            for job in search.advance(self.earlier | self.done, failed):
                jobs.setdefault(job.key, job)
        self.jobs = list(jobs.values())
        for key, job in jobs.items():
            if job.has_known_key and key in self.earlier:
                self.done.setdefault(key, self.earlier[key])

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.key not in self.done]

    def run(self, *, parallel: int = 1) -> list[Outcome]:
        """Run what is pending, with a line on stderr for each run, and return the failures."""
        self.store.mark_abandoned_runs()
        failures: dict[str, Outcome] = {}
        if not self.searches:  # which may propose more
            parallel = min(parallel, len(self.pending))
        with closing(local_kernels(self.store, parallel or 1)) as kernels:
            while waiting := [job for job in self.pending if job.key not in failures]:
                # Notebooks that read the store wait until the others have ended.
                batch = [job for job in waiting if not job.parameters.reads_store] or waiting
                _say(f"{len(self.jobs)} runs: {len(self.done)} done already, {len(batch)} to run.")
                failures |= {each.job.key: each for each in self._run(batch, kernels, parallel)}
                self._advance(failed=set(failures))
        if self.jobs and not failures and not self.pending:
            _say(f"All {len(self.jobs)} runs are done.")
        for search in self.searches:
            _say(str(search))
        return list(failures.values())

    def _run(self, jobs: list[Job], kernels: Kernels, parallel: int) -> list[Outcome]:
        failures, started = [], time.perf_counter()
        with closing(self._execute(jobs, kernels, parallel)) as outcomes:
            for count, outcome in enumerate(outcomes, start=1):
                line = f"[{count}/{len(jobs)}] {outcome.job}: "
                if outcome.job.is_trial:
                    with suppress(CoreflabError):  # the next trial, or sweep, tries again
                        self.store.group_trials()
                if outcome.record is None:
                    failures.append(outcome)
                    _say(f"{line}FAILED. {outcome.error}")
                    continue
                if outcome.record.is_reference:
                    keep_as_reference(outcome.record, self.store)
                self.done[outcome.job.key] = outcome.record
                left = (time.perf_counter() - started) / count * (len(jobs) - count)
                line += f"{outcome.seconds:.0f} s"
                _say(f"{line}, about {timedelta(seconds=round(left))} left" if left else line)
        return failures

    def _execute(
        self, jobs: list[Job], kernels: Kernels, parallel: int
    ) -> Generator[Outcome, None, None]:
        if self.scheduler is None:
            return execute(jobs, self.store, kernels, tags=self.tags, parallel=parallel)
        from coreflab.studies import cluster

        return cluster.execute(jobs, self.store, tags=self.tags, scheduler=self.scheduler)


def _check_cluster_needs(workspace: Workspace) -> None:
    if find_spec("distributed") is None:
        raise CoreflabError(
            "--scheduler needs Dask, which is not installed. Install coreflab with its extra "
            "`dask` (in a checkout: pip install -e '.[dask]'), or: pip install dask distributed"
        )
    if not is_server(workspace.tracking_uri):
        raise CoreflabError(
            f"A cluster's workers log to an MLflow server, and the store is "
            f"{hide_passwords(workspace.tracking_uri)}. Start a server as docs/clusters.md shows, "
            "and set MLFLOW_TRACKING_URI to its http(s) address."
        )


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
