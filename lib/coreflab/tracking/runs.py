"""The run record. Every notebook logs through `start_run` and `Run.finish`, and no other way."""

import atexit
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow.exceptions import MlflowException

from coreflab.corpus import Corpus
from coreflab.errors import CoreflabError
from coreflab.parameters import Parameters
from coreflab.tracking.naming import identity_tags
from coreflab.tracking.notebook_run import NotebookRun
from coreflab.tracking.records import JOB, given_tags, run_params
from coreflab.tracking.resources import Usage, environment_tags, measure
from coreflab.tracking.store import Store

TAGS_VARIABLE = "COREFLAB_RUN_TAGS"
"""How a sweep hands a notebook the tags of its job, as JSON in the kernel's environment."""
STREAM_SECONDS = 10

_NO_SCORES = ("trainable_parameters", "threshold", "mentions", "_links", "epoch", "updates")


class Run:
    """A run under way. Files written to `folder` become its artifacts when it finishes."""

    def __init__(self, store: Store, run_id: str, notebook: NotebookRun | None = None) -> None:
        self.id = run_id
        self._store = store
        self._notebook = notebook
        self._scratch = tempfile.TemporaryDirectory(prefix="coreflab-run-")
        self._measured: dict[str, float] = {}
        self._streamed: dict[str, list[float]] = {}
        self._points_sent: dict[str, int] = {}
        self._logging_cost = Usage()
        self._finished = False
        self.folder = Path(self._scratch.name)
        atexit.register(self._abandon)

    @contextmanager
    def measure(self, phase: str) -> Iterator[None]:
        """Record `{phase}_seconds`, `{phase}_cpu_seconds` and `{phase}_peak_ram_mb` of a block.

        Models have the phases "features", "train" and "inference".
        """
        if self._notebook:
            self._notebook.kernel.check_parameters()
        self._logging_cost = Usage()
        with measure() as usage:
            yield
        usage.seconds -= self._logging_cost.seconds
        usage.cpu_seconds -= self._logging_cost.cpu_seconds
        self._measured |= {f"{phase}_{name}": value for name, value in vars(usage).items()}

    def stream(self, name: str = "loss") -> Callable[[float], None]:
        """A function that takes a curve's next value, so that the UI shows it during training.

        The values are written every few seconds, and that time is taken out of the measured phase.
        """
        if self._points_sent.get(name) and not self._finished:
            self._begin_again()
        values = self._streamed[name] = []
        last_write = time.perf_counter()

        def add(value: float) -> None:
            nonlocal last_write
            values.append(float(value))
            began, cpu_began = time.perf_counter(), time.thread_time()
            if began - last_write >= STREAM_SECONDS and not self._finished:
                with suppress(CoreflabError):  # training goes on, and the next write catches up
                    self._write_curve(name, values)
                last_write = time.perf_counter()
                self._logging_cost.seconds += last_write - began
                self._logging_cost.cpu_seconds += time.thread_time() - cpu_began

        return add

    def _begin_again(self) -> None:
        """MLflow cannot take back the points of an earlier attempt, so a new run replaces it."""
        earlier = self._store.client.get_run(self.id).data
        self._store.client.set_terminated(self.id, "KILLED")
        self.id = create_run(self._store, earlier.params, earlier.tags)
        self._points_sent.clear()

    def _write_curve(self, name: str, values: Sequence[float]) -> None:
        self._store.log_curve(self.id, name, values, start=self._points_sent.get(name, 0))
        self._points_sent[name] = len(values)

    def add_time(self, phase: str, *, seconds: float, cpu_seconds: float) -> None:
        """Charge a measured phase with work that was done before an interruption."""
        self._measured[f"{phase}_seconds"] += seconds
        self._measured[f"{phase}_cpu_seconds"] += cpu_seconds

    def finish(
        self, metrics: Mapping[str, float], *, curves: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        """Store the artifacts, the measurements, `metrics` and `curves`, and make the run count.

        Call it in a notebook's last code cell, so that an error anywhere leaves it unfinished.
        """
        if self._finished:
            raise CoreflabError(
                "This run is already in the store. Run the notebook again from its parameters."
            )
        code = self._notebook.code_that_ran() if self._notebook else {}
        if "trainable_parameters" in metrics and "train_seconds" not in self._measured:
            raise CoreflabError(
                "Nothing was trained since this run began, so these results are an earlier "
                "run's. Run the cells between the parameters and this one."
            )
        measured = dict(self._measured)
        if peaks := [v for p in ("train", "inference") if (v := measured.get(f"{p}_peak_ram_mb"))]:
            measured["peak_ram_mb"] = max(peaks)
        if "trainable_parameters" in metrics:
            sizes = (file.stat().st_size for file in self.folder.glob("*.safetensors"))
            measured["model_mb"] = sum(sizes) / 1e6
        begun = self._store.client.get_run(self.id).data
        if "search" in begun.params:
            metrics = _as_validation(metrics)
        if self._notebook:
            self._notebook.save_figures_and_code(self.folder)
        self._store.attach(self.id, self.folder)
        for name, values in {**self._streamed, **(curves or {})}.items():
            self._write_curve(name, values)
        if code and "model" in begun.params:
            self._store.amend(self.id, code, identity_tags(begun.params | code, begun.tags))
        end_time = int(time.time() * 1000)
        self._store.complete(self.id, {**measured, **metrics}, {}, end_time=end_time)
        self._finished = True
        self._scratch.cleanup()

    def _abandon(self) -> None:
        if not self._finished:
            with suppress(MlflowException):  # it may have been deleted in the meantime
                self._store.client.set_terminated(self.id, "FAILED")


def _as_validation(metrics: Mapping[str, float]) -> dict[str, float]:
    """A trial's task holds no test data, so whatever it scored is a validation score."""
    renamed = {}
    for name, value in metrics.items():
        keeps_name = name.startswith("validation_") or any(word in name for word in _NO_SCORES)
        renamed[name if keeps_name else f"validation_{name}"] = value
    return renamed


def start_run(
    parameters: Parameters, corpus: Corpus | None = None, *, split: str | None = None
) -> Run:
    """Begin a run with its parameters and tags. `split` is the fingerprint of its data split."""
    params = run_params(parameters, corpus)
    tags = {**environment_tags(), **json.loads(os.environ.get(TAGS_VARIABLE, "{}"))}
    tags |= given_tags(parameters)
    store = Store(refresh=False)
    notebook = NotebookRun.begin(parameters, store.workspace, in_study=JOB in tags)
    return Run(store, create_run(store, params, tags, split=split), notebook)


def create_run(
    store: Store, params: Mapping[str, str], tags: Mapping[str, str], *, split: str | None = None
) -> str:
    """Open a run in its experiment."""
    params = {**params, "split_fingerprint": split} if split else params
    return store.create(experiment_name(params), params, {**tags, **identity_tags(params, tags)})


def experiment_name(params: Mapping[str, str]) -> str:
    has_protocol = "protocol" in params and "corpus" in params
    return f"{params['corpus']} {params['protocol']}" if has_protocol else "exploration"
