"""A study from start to end: what is left to do, doing it, and saying how it goes."""

import sys
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from coreflab.errors import CoreflabError
from coreflab.sweeps.executor import Outcome, execute
from coreflab.sweeps.jobs import Job, plan_jobs
from coreflab.sweeps.study import Grid, read_study, select
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.records import REFERENCE, read_records


@dataclass
class Sweep:
    """A checked study, and the completed run of each job that has one."""

    store: Store
    jobs: list[Job]
    done: dict[str, RunRecord]
    tags: dict[str, str]

    @classmethod
    def plan(
        cls, study: Path, *, overrides: Grid, only: Grid, reference: bool, force: bool
    ) -> "Sweep":
        """Check everything that can be checked without running a notebook.

        Reference runs count as done only when making reference runs, and then no others do.
        """
        runs = read_study(study, overrides=overrides)
        jobs = plan_jobs(select(runs, only) if only else runs)
        if reference and any(job.params.get("corpus", "sample") == "sample" for job in jobs):
            raise CoreflabError("Reference runs are made on real corpora, and not on the sample.")
        store = Store()
        for name in {job.parameters.notebook for job in jobs}:
            if not (path := store.workspace.notebooks / f"{name}.ipynb").is_file():
                raise CoreflabError(f"{path} is missing. Run the command inside a checkout.")
        if force:
            records = []
        elif reference:
            path = store.workspace.reference_runs
            records = read_records(path) if path.exists() else []
        else:
            records = [record for record in store.runs() if not record.is_reference]
        # Notebooks that log no model read the store or other files, and so are never up to date.
        keys = {job.key for job in jobs if "model" in job.params}
        done = {record.key: record for record in records if record.key in keys}
        return cls(store, jobs, done, {"study": study.stem, REFERENCE: str(reference).lower()})

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.key not in self.done]

    def run(self, *, parallel: int = 1) -> list[Outcome]:
        """Run what is pending, with a line on stderr for each run, and return the failures."""
        self.store.mark_abandoned_runs()
        pending, failures, started = self.pending, [], time.perf_counter()
        _say(f"{len(self.jobs)} runs: {len(self.done)} done already, {len(pending)} to run.")
        outcomes = execute(pending, self.store, tags=self.tags, parallel=parallel)
        with closing(outcomes):
            for count, outcome in enumerate(outcomes, start=1):
                line = f"[{count}/{len(pending)}] {outcome.job}: "
                if outcome.record is None:
                    failures.append(outcome)
                    _say(f"{line}FAILED. {outcome.error}")
                    continue
                self.done[outcome.job.key] = outcome.record
                left = (time.perf_counter() - started) / count * (len(pending) - count)
                line += f"{outcome.seconds:.0f} s"
                _say(f"{line}, about {timedelta(seconds=round(left))} left" if left else line)
        return failures


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
