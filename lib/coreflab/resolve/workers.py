"""Reading and linking on a Dask cluster. Workers need coreflab, but no shared folder.

Each task carries its own input, so Dask can hand a dead worker's tasks to another.
"""

import uuid
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from threading import Lock
from typing import Any, TypeVar

import torch

from coreflab.dask_client import cluster_with
from coreflab.errors import CoreflabError

try:
    from distributed import KilledWorker, WorkerPlugin, as_completed, get_worker
except ImportError as error:
    raise CoreflabError("`--scheduler` needs Dask: pip install 'coreflab[dask]'.") from error

Result = TypeVar("Result")

_TASKS_PER_WORKER = 4  # sent at a time, which bounds the memory that inputs and results take


class _WorkerModel(WorkerPlugin):
    """Brings a model's method to each worker once, also to one that joins later."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.name, self._method = f"coreflab-{uuid.uuid4().hex}", method

    def setup(self, worker: Any) -> None:
        self._lock = Lock()
        # Dask gives a worker a thread for each of its cores, and sets OMP_NUM_THREADS=1 for it.
        self._cores = max(worker.state.nthreads, torch.get_num_threads())

    def apply(self, *arguments: object) -> Any:
        with self._lock:  # a tokenizer serves one thread at a time, so this one takes all cores
            torch.set_num_threads(self._cores)
            return self._method(*arguments)


def _apply(plugin: str, number: int, *arguments: object) -> tuple[int, Any]:
    return number, get_worker().plugins[plugin].apply(*arguments)


def on_cluster(
    method: Callable[..., Result], tasks: Iterator[tuple[int, tuple[Any, ...]]], scheduler: str
) -> Iterator[tuple[int, Result]]:
    """A task is a number and the method's arguments. Gives each number and result when it is done.

    The tasks are drawn only as the cluster has room for them.
    """
    plugin = _WorkerModel(method)
    with cluster_with(plugin, scheduler) as client:
        running = as_completed(loop=client.loop)

        def fill_up() -> None:
            room = _TASKS_PER_WORKER * max(len(client.nthreads()), 1) - running.count()
            for number, arguments in islice(tasks, max(room, 0)):
                key = f"{plugin.name}-{number}"
                with warnings.catch_warnings():
                    # Dask would have us scatter a large story, which a worker's death would lose.
                    warnings.filterwarnings("ignore", "Sending large graph")
                    running.add(client.submit(_apply, plugin.name, number, *arguments, key=key))

        fill_up()
        try:
            for future in running:
                yield future.result()
                future.release()
                fill_up()
        except KilledWorker as error:
            raise CoreflabError(
                "Every worker that took one of the articles or stories died. Check their memory. "
                "The same command goes on with the articles that have been read."
            ) from error
