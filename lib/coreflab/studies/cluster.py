"""Running jobs on a Dask cluster, whose workers see the workspace under the same path.

Dask hands a dead worker's job to another worker. A job keeps its id through that, and the id is a
tag of its runs, so the second worker can tell whether the first had finished.
"""

import os
import threading
import uuid
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from typing import Any

from distributed import KilledWorker, WorkerPlugin, as_completed, get_client, get_worker
from distributed.comm import get_address_host

from coreflab.dask_client import cluster_with
from coreflab.errors import CoreflabError
from coreflab.studies.executor import Outcome, run_job
from coreflab.studies.jobs import Job
from coreflab.studies.kernels import Kernels, thread_shares
from coreflab.tracking import Store
from coreflab.tracking.records import JOB
from coreflab.workspace import Workspace

_INHERITED = ("COREFLAB_DATA", "COREFLAB_HOME")


def execute(
    jobs: Sequence[Job], store: Store, *, tags: Mapping[str, str], scheduler: str
) -> Generator[Outcome, None, None]:
    """Run one job in each thread of the cluster's workers, and yield each outcome as it comes.

    However the iteration ends, the jobs that are left are withdrawn and their kernels killed.
    """
    sweep = _WorkerSweep(store, tags)
    with cluster_with(sweep, scheduler) as client:
        for worker, problem in client.run(sweep.check, on_error="return").items():
            if problem is not None:
                raise CoreflabError(f"The worker at {worker} cannot run this study. {problem}")
        # Priorities keep the study's order, in which one seed of everything comes first.
        ids = {f"{sweep.name}-{number}": job for number, job in enumerate(jobs)}
        futures = [
            client.submit(_run, sweep.name, job_id, job, key=job_id, priority=-number)
            for number, (job_id, job) in enumerate(ids.items())
        ]
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield future.result()
                except KilledWorker:
                    error = "Every worker that took this run died. Check their memory."
                    record = store.close_job(future.key, "KILLED", error).record
                    yield Outcome(ids[future.key], 0, record, None if record else error)
                future.release()
        finally:
            if client.status == "running":
                client.cancel(futures)


def _run(name: str, job_id: str, job: Job) -> Outcome:
    worker = get_worker()
    try:
        return worker.plugins[name].run(job, job_id)
    except CoreflabError as error:
        return Outcome(job, 0, error=f"The worker at {worker.address}: {error}")


class _WorkerSweep(WorkerPlugin):
    """One worker's part in a sweep. It keeps kernels ready for as long as it has jobs."""

    def __init__(self, store: Store, tags: Mapping[str, str]) -> None:
        self.name = f"coreflab-{uuid.uuid4().hex}"
        self._root = store.workspace.root
        self._uri, self._tags = store.uri, dict(tags)
        self._inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}

    def check(self) -> None:
        self._store()

    def _store(self) -> Store:
        workspace = Workspace(self._root)
        if not workspace.notebooks.is_dir():
            raise CoreflabError(
                f"It has no {workspace.notebooks}. Share or copy the workspace to the same path."
            )
        return Store(workspace, uri=self._uri)

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()
        self._kernels: Kernels | None = None
        self._unfinished: set[str] = set()

    def run(self, job: Job, job_id: str) -> Outcome:
        store = self._store()
        if record := store.close_job(job_id, "KILLED", "Its worker died.").record:
            return Outcome(job, 0, record)
        slots = Counter[str]()
        for address, threads in get_client().nthreads().items():
            slots[get_address_host(address)] += threads
        parallel = max(1, slots[get_address_host(get_worker().address)])
        with self._lock:
            if self._kernels is None:
                # The worker's own variables win: its machine may keep the corpora elsewhere.
                environment = {**self._inherited, **thread_shares(parallel), **os.environ}
                self._kernels = Kernels(
                    self._root, environment | {"MLFLOW_TRACKING_URI": self._uri}
                )
            kernels = self._kernels
        tags = {**self._tags, JOB: job_id, "concurrent_jobs": str(parallel)}
        return run_job(job, store, kernels, tags)

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        """Dask cancels the jobs of a runner that was killed, but cannot stop one under way."""
        if finish in ("waiting", "ready", "executing") and str(key).startswith(self.name):
            self._unfinished.add(key)
        elif finish in ("memory", "error", "cancelled", "released") and key in self._unfinished:
            self._unfinished.remove(key)
            if not self._unfinished:
                self.teardown(None)

    def teardown(self, worker: Any) -> None:
        with self._lock:
            kernels, self._kernels = self._kernels, None
        if kernels:
            kernels.close()
