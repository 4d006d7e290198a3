"""Stage 1 on a Dask cluster. Workers need coreflab and the encoder, but no shared folder.

Dask hands a dead worker's articles to another, and each result is cached as it arrives.
"""

import uuid
from collections.abc import Iterator, Mapping
from itertools import islice
from threading import Lock
from typing import Any

import torch

from coreflab.corpus.documents import Document
from coreflab.dask_client import cluster_with
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays
from coreflab.resolve.read.analysis import Analyser

try:
    from distributed import KilledWorker, WorkerPlugin, as_completed, get_worker
except ImportError as error:
    raise CoreflabError("`--scheduler` needs Dask: pip install 'coreflab[dask]'.") from error

_IN_FLIGHT = 256  # articles, which bounds the memory that results take on the workers


class _WorkerAnalyser(WorkerPlugin):
    """Brings the model to each worker once, also to one that joins later."""

    def __init__(self, analyser: Analyser) -> None:
        self.name, self._analyser = f"coreflab-{uuid.uuid4().hex}", analyser

    def setup(self, worker: Any) -> None:
        self._lock = Lock()
        # Dask gives a worker a thread for each of its cores, and sets OMP_NUM_THREADS=1 for it.
        self._cores = max(worker.state.nthreads, torch.get_num_threads())

    def analyse(self, document: Document) -> Arrays:
        with self._lock:  # a tokenizer serves one thread at a time, so this one takes all cores
            torch.set_num_threads(self._cores)
            return self._analyser(document).arrays()


def _analyse(plugin: str, number: int, document: Document) -> tuple[int, Arrays]:
    return number, get_worker().plugins[plugin].analyse(document)


def analyse_on_cluster(
    analyser: Analyser, documents: Mapping[int, Document], scheduler: str
) -> Iterator[tuple[int, Arrays]]:
    """Each document's number and analysis, in the order in which they are finished."""
    plugin, waiting = _WorkerAnalyser(analyser), iter(documents.items())
    with cluster_with(plugin, scheduler) as client:
        running = as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for number, document in islice(waiting, count):
                key = f"{plugin.name}-{number}"
                running.add(client.submit(_analyse, plugin.name, number, document, key=key))

        submit(_IN_FLIGHT)
        try:
            for future in running:
                yield future.result()
                future.release()
                submit(1)
        except KilledWorker as error:
            raise CoreflabError(
                "Every worker that took one of the articles died. Check their memory. The same "
                "command reads the articles that are left."
            ) from error
