"""Repeating a finished run, with the parameters and the code that it had."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from coreflab.errors import CoreflabError, warn
from coreflab.studies.jobs import Job, Planner
from coreflab.studies.notebooks import parameters_of
from coreflab.studies.sweep import Sweep
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.loading import given_values
from coreflab.tracking.records import NOTEBOOK_FILE, OWNER, REFERENCE, SEARCH_METRIC, SEARCH_NAME
from coreflab.tracking.runs import CODE_ARTIFACT, MODULES_ARTIFACT
from coreflab.workspace import Workspace


def rerun(old: RunRecord, store: Store, *, overrides: dict[str, Any]) -> RunRecord:
    """Make the run again, as one of the user's own. Whatever must differ is named in a warning."""
    job = _plan(old, store, overrides)
    names = (old.params.keys() | job.params.keys()) - {"split_fingerprint", *overrides}
    if changed := sorted(name for name in names if old.params.get(name) != job.params.get(name)):
        warn(f"The new run differs from the old one in its {', '.join(changed)}.")
    elif job.is_trial:
        job = replace(job, tags={tag: old.tags[tag] for tag in (SEARCH_NAME, SEARCH_METRIC)})
    if OWNER in old.tags:
        print(f"Running the code that came from {old.owner}.", file=sys.stderr)
    sweep = Sweep(store, [job], done={}, tags={"rerun_of": old.origin, REFERENCE: "false"})
    if failures := sweep.run():
        raise CoreflabError(f"The run failed: {failures[0].error}")
    return sweep.done[job.key]


def _plan(old: RunRecord, store: Store, overrides: dict[str, Any]) -> Job:
    """A job for the first notebook and modules that have the run's code, or else for the first.

    The workspace's modules come before the run's copy, since they may read files beside them.
    """
    planner, jobs, problem = Planner(store.workspace), [], None
    sources: list[Path | None] = [None]
    if store.has_artifact(old, MODULES_ARTIFACT):
        sources.append(store.artifact(old, MODULES_ARTIFACT))
    for path, modules in product(_notebooks(old, store), sources):
        try:
            parameters = parameters_of(path)
            values = parameters.checked(given_values(old, parameters) | overrides)
            job = planner.job(values, path, modules)
        except CoreflabError as error:
            problem = problem or error
            continue
        if job.params.get("code") == old.params.get("code"):
            return job
        if modules == sources[-1]:
            jobs.append(job)
    if jobs:
        return jobs[0]
    if problem:
        raise CoreflabError(f"{problem} `--set NAME=VALUE` gives a parameter another value.")
    raise CoreflabError(
        f"Run {old.origin} needs notebooks/{_stem(old)}.ipynb, which this workspace lacks, and "
        "the run has no copy of it."
    )


def _stem(old: RunRecord) -> str:
    return Path(old.tags.get(NOTEBOOK_FILE) or old.params.get("notebook", "unknown")).name


def _notebooks(old: RunRecord, store: Store) -> Iterator[Path]:
    """The run's own copy of its notebook, the workspace's, and the one that coreflab ships."""
    name = f"{_stem(old)}.ipynb"
    for artifact in (name, CODE_ARTIFACT):
        if store.has_artifact(old, artifact):
            copy = store.artifact(old, artifact)
            yield Path(shutil.move(copy, copy.with_name(name)))
    workspaces = store.workspace, Workspace.shipped()
    yield from filter(Path.is_file, (workspace.notebooks / name for workspace in workspaces))
