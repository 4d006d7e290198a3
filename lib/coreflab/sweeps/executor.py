"""Running jobs through papermill, so that one that fails stops no other."""

import json
import logging
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import papermill

from coreflab.errors import CoreflabError
from coreflab.sweeps.jobs import Job
from coreflab.sweeps.kernels import Kernels
from coreflab.tracking import RunRecord, Store
from coreflab.tracking.records import JOB, add_record
from coreflab.tracking.runs import TAGS_VARIABLE, create_run
from coreflab.tracking.store import STORE_ERRORS

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_KERNEL_START_SECONDS = 300


@dataclass(frozen=True)
class Outcome:
    """A job's completed run, or else the reason that there is none."""

    job: Job
    seconds: float
    record: RunRecord | None = None
    error: str | None = None


def execute(
    jobs: Sequence[Job], store: Store, *, tags: Mapping[str, str], parallel: int = 1
) -> Generator[Outcome, None, None]:
    """Run `parallel` jobs at a time, and yield each outcome as it comes.

    However the iteration ends, Ctrl-C included, no kernel is left and broken runs are marked.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # errors come back as outcomes
    parallel = max(1, min(parallel, len(jobs)))
    environment = {"MLFLOW_TRACKING_URI": store.uri}
    if store.uri.startswith("sqlite:///"):  # a relative path would move with the kernel
        database = Path(store.uri.removeprefix("sqlite:///")).absolute()
        environment["MLFLOW_TRACKING_URI"] = f"sqlite:///{database.as_posix()}"
    if parallel > 1:
        environment |= dict.fromkeys(_THREAD_VARIABLES, str(max(1, _cores() // parallel)))
    kernels = Kernels(store.workspace.root, environment)
    tags = {**tags, "concurrent_jobs": str(parallel)}
    # Even one job runs off the main thread, where nbclient would take Ctrl-C for itself.
    pool = ThreadPoolExecutor(parallel)
    try:
        futures = [pool.submit(_run, job, store, kernels, tags, parallel == 1) for job in jobs]
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        kernels.close()
        pool.shutdown()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _run(job: Job, store: Store, kernels: Kernels, tags: Mapping[str, str], echo: bool) -> Outcome:
    started = time.perf_counter()
    tags = {**tags, JOB: uuid.uuid4().hex}
    notebook = store.workspace.notebooks / f"{job.parameters.notebook}.ipynb"
    status, error = "FAILED", "The notebook ended without finishing a run."
    with tempfile.TemporaryDirectory(prefix="coreflab-job-") as folder:
        executed = Path(folder) / notebook.name
        # A kernel that is killed cleans up nothing, so its temporary files go in the job's folder.
        environment = {TAGS_VARIABLE: json.dumps(tags), "TMPDIR": folder}
        try:
            papermill.execute_notebook(
                str(notebook).replace("{", "{{").replace("}", "}}"),  # it is a format string
                executed,
                job.parameters.model_dump(),
                kernel_name="python3",
                kernel_manager_class=kernels.manager(notebook, environment),
                start_timeout=_KERNEL_START_SECONDS,
                shutdown_kernel="immediate",  # `finish` has written all there is to write
                request_save_on_cell_execute=False,
                progress_bar=False,
                stderr_file=sys.stderr if echo else None,
            )
        except papermill.PapermillExecutionError as failure:
            is_ours = failure.ename == "CoreflabError"
            error = failure.evalue if is_ours else f"{failure.ename}: {failure.evalue}"
        except Exception as failure:  # a dead kernel comes out of Jupyter in many shapes
            status, error = "KILLED", f"{str(failure) or type(failure).__name__}."

        try:
            record = _record(job, store, tags, executed, status, error)
        except (CoreflabError, *STORE_ERRORS) as failure:
            record, error = None, f"The run could not be recorded: {failure}"
    return Outcome(job, time.perf_counter() - started, record, None if record else error)


def _record(
    job: Job, store: Store, tags: Mapping[str, str], executed: Path, status: str, error: str
) -> RunRecord | None:
    """Attach the executed notebook to the job's run, and mark the run if it is not complete."""
    run_id, record = store.of_job(tags[JOB])
    run_id = run_id or create_run(store, job.params, tags)
    if record is None:
        store.client.set_tag(run_id, "error", error[:4000])
        store.client.set_terminated(run_id, status)
    elif record.is_reference:
        add_record(record, store.workspace.reference_runs)
    if executed.exists():
        store.client.log_artifact(run_id, str(executed))
    return record
