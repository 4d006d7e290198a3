"""Running jobs through papermill, so that one that fails stops no other."""

import json
import logging
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coreflab.errors import CoreflabError, warn
from coreflab.parameters import CorpusParameters
from coreflab.parameters.base import IN_NO_CELL
from coreflab.progress import LOG_VARIABLE, draws_bars
from coreflab.studies.jobs import Job
from coreflab.studies.kernels import Kernels, thread_shares
from coreflab.studies.rendering import write_html
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.identity import MODULES_VARIABLE, NOTEBOOK_VARIABLE
from coreflab.tracking.records import JOB, NOTEBOOK_FILE
from coreflab.tracking.runs import TAGS_VARIABLE, create_run
from coreflab.tracking.store import STORE_ERRORS

_KERNEL_START_SECONDS = 300
_RAN_TO_ITS_END = "ran to its end"


@dataclass(frozen=True)
class Outcome:
    """A job's completed run, or else the reason that there is none."""

    job: Job
    seconds: float
    record: RunRecord | None = None
    error: str | None = None


def local_kernels(store: Store, parallel: int) -> Kernels:
    """For a sweep on this machine that runs `parallel` jobs at a time."""
    environment = {"MLFLOW_TRACKING_URI": store.uri, **thread_shares(parallel)}
    if not draws_bars():
        environment[LOG_VARIABLE] = "1"
    return Kernels(store.workspace.root, environment)


def execute(
    jobs: Sequence[Job], store: Store, kernels: Kernels, *, tags: Mapping[str, str], parallel: int
) -> Generator[Outcome, None, None]:
    """Run `parallel` jobs at a time, and yield each outcome as it comes.

    If the iteration is cut short, as by Ctrl-C, the kernels are killed and broken runs are marked.
    """
    parallel = min(parallel, len(jobs))
    tags = {**tags, "concurrent_jobs": str(parallel)}
    # Even one job runs off the main thread, where nbclient would take Ctrl-C for itself.
    with ThreadPoolExecutor(parallel) as pool:
        run = partial(run_job, store=store, kernels=kernels, echo=parallel == 1)
        try:
            futures = [pool.submit(run, job, tags={**tags, JOB: uuid.uuid4().hex}) for job in jobs]
            for future in as_completed(futures):
                yield future.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            kernels.close()
            raise


def run_job(
    job: Job, store: Store, kernels: Kernels, tags: Mapping[str, str], *, echo: bool = False
) -> Outcome:
    """Execute a job's notebook. `tags` hold the job's id, and `echo` shows its stderr."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # errors come back as outcomes
    started = time.perf_counter()
    tags = {**tags, **job.tags, NOTEBOOK_FILE: job.notebook.stem}
    try:
        with tempfile.TemporaryDirectory(prefix="coreflab-job-") as folder:
            executed = Path(folder) / job.notebook.name
            status, error = _execute(job, executed, kernels, tags, echo)
            record, error = _record(job, store, tags, executed, status, error)
    except (CoreflabError, *STORE_ERRORS) as failure:
        record, error = None, f"The run could not be recorded. {failure}"
    if record and job.has_known_key and record.key != job.key:
        names = sorted((job.params.keys() | record.params.keys()) - {"split_fingerprint"})
        changed = ", ".join(n for n in names if record.params.get(n) != job.params.get(n))
        record = None
        error = (
            f"Its {changed or 'key'} is not what the study planned, so it is stored as another "
            "run. A file was changed during the sweep, or differs on the worker."
        )
    return Outcome(job, time.perf_counter() - started, record, None if record else error)


def _execute(
    job: Job, executed: Path, kernels: Kernels, tags: Mapping[str, str], echo: bool
) -> tuple[str, str]:
    """Run papermill, and give the status and the reason for a run that is left unfinished."""
    import papermill  # which takes seconds that a dry run does not need

    # A kernel that is killed cleans up nothing, so its temporary files go in the job's folder.
    environment = {TAGS_VARIABLE: json.dumps(tags), "TMPDIR": str(executed.parent)}
    if job.modules:
        environment[MODULES_VARIABLE] = str(job.modules)
    # A copy, so that saving the notebook during the run does not make the run a draft.
    notebook = environment[NOTEBOOK_VARIABLE] = str(executed.with_suffix(".source.ipynb"))
    shutil.copyfile(job.notebook, notebook)
    reading = job.parameters.reading() if isinstance(job.parameters, CorpusParameters) else None
    values = job.parameters.model_dump(mode="json")
    for name in IN_NO_CELL:
        if not values.get(name) and name not in job.parameters.cell_defaults:
            values.pop(name, None)
    try:
        papermill.execute_notebook(
            notebook.replace("{", "{{").replace("}", "}}"),  # it is a format string
            executed,
            values,
            kernel_name="python3",
            kernel_manager_class=kernels.manager(job.notebook, reading, environment),
            start_timeout=_KERNEL_START_SECONDS,
            shutdown_kernel="immediate",  # `finish` has written all there is to write
            request_save_on_cell_execute=False,
            progress_bar=False,
            stderr_file=sys.stderr if echo else None,
        )
    except papermill.PapermillExecutionError as failure:
        is_ours = failure.ename == "CoreflabError"
        return "FAILED", failure.evalue if is_ours else f"{failure.ename}: {failure.evalue}"
    except Exception as failure:  # a dead kernel comes out of Jupyter in many shapes
        return "KILLED", f"{str(failure) or type(failure).__name__}."
    return _RAN_TO_ITS_END, "The notebook ended without finishing a run."


def _record(
    job: Job, store: Store, tags: Mapping[str, str], executed: Path, status: str, error: str
) -> tuple[RunRecord | None, str]:
    """Attach the executed notebook to the job's run, and mark the run if it is not complete."""
    needs_a_run = status == _RAN_TO_ITS_END and not job.starts_run
    status = "FAILED" if status == _RAN_TO_ITS_END else status
    run_id, record, error = store.close_job(tags[JOB], status, error)
    if run_id is None:
        run_id = create_run(store, job.params, tags)
        if needs_a_run:
            store.complete(run_id, {})
        record = store.close_job(tags[JOB], status, error).record
    try:
        if executed.exists():
            store.attach(run_id, executed)
            store.attach(run_id, write_html(executed))
    except (CoreflabError, OSError) as failure:
        warn(f"{job}: the executed notebook was not stored. {failure}")
    return record, error
