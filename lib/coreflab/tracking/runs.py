"""The run record. Every notebook logs through `start_run` and `Run.finish`, and no other way."""

import atexit
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow.exceptions import MlflowException

from coreflab.corpus import Corpus
from coreflab.errors import CoreflabError
from coreflab.parameters import Parameters
from coreflab.parameters.kernel import current_kernel
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.tracking.identity import Draft, code_param, copy_modules, executed_notebook
from coreflab.tracking.naming import identity_tags
from coreflab.tracking.records import CONFIGURATION, DRAFT, JOB, NAME, given_tags, run_params
from coreflab.tracking.resources import Usage, environment_tags, measure
from coreflab.tracking.store import Store

TAGS_VARIABLE = "COREFLAB_RUN_TAGS"
"""How a sweep hands a notebook the tags of its job, as JSON in the kernel's environment."""
STREAM_SECONDS = 10
CODE_ARTIFACT = "code.ipynb"
"""The cells behind a run that no study made, and so has no executed notebook."""
MODULES_ARTIFACT = "modules"
"""The user's modules that the notebook imported, laid out as in the workspace."""

_NO_SCORES = ("trainable_parameters", "threshold", "mentions", "_links", "epoch", "updates")


class Run:
    """A run under way. Files written to `folder` become its artifacts when it finishes."""

    def __init__(
        self, store: Store, parameters: Parameters, params: dict[str, str], tags: dict[str, str]
    ) -> None:
        self._store, self._parameters, self._params, self._tags = store, parameters, params, tags
        self._kernel = current_kernel()
        self._first_cell = self._kernel.current_number if self._kernel else 0
        self._check_parameters()
        self.id = create_run(store, params, tags)
        self._scratch = tempfile.TemporaryDirectory(prefix="coreflab-run-")
        self._measured: dict[str, float] = {}
        self._streamed: dict[str, list[float]] = {}
        self._points_sent: dict[str, int] = {}
        self._logging_cost = Usage()
        self._finished = False
        self.folder = Path(self._scratch.name)
        atexit.register(self._abandon)

    def _check_parameters(self) -> None:
        if self._kernel:
            self._kernel.check_parameters()

    @contextmanager
    def measure(self, phase: str) -> Iterator[None]:
        """Record `{phase}_seconds`, `{phase}_cpu_seconds` and `{phase}_peak_ram_mb` of a block.

        Models have the phases "features", "train" and "inference".
        """
        self._check_parameters()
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
        if self._finished or self._points_sent.get(name):
            self._begin_again()
        values = self._streamed[name] = []
        last_write = time.perf_counter()

        def add(value: float) -> None:
            nonlocal last_write
            values.append(float(value))
            began, cpu_began = time.perf_counter(), time.thread_time()
            if began - last_write >= STREAM_SECONDS:
                with suppress(CoreflabError):  # training goes on, and the next write catches up
                    self._write_curve(name, values)
                last_write = time.perf_counter()
                self._logging_cost.seconds += last_write - began
                self._logging_cost.cpu_seconds += time.thread_time() - cpu_began

        return add

    def _begin_again(self) -> None:
        """MLflow cannot take back the points of an earlier attempt, so a new run replaces it."""
        if not self._finished:
            self._store.client.set_terminated(self.id, "KILLED")
        self.id, self._finished = create_run(self._store, self._params, self._tags), False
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

        Call it in a notebook's last code cell, so that an error anywhere leaves it unfinished. If
        the kernel has not run the saved notebook from top to bottom, the run is kept as a draft.
        """
        self._check_parameters()
        try:
            notebook, why_draft = self._executed_notebook(), None
        except Draft as draft:
            notebook, why_draft = None, str(draft)
        if why_draft is None:
            self._check_is_new(metrics)
        elif self._finished:
            self._begin_again()
        if "search" in self._params:
            metrics = _as_validation(metrics)
        self._save_figures_and_code(notebook)
        self._store.attach(self.id, self.folder)
        for name, values in {**self._streamed, **(curves or {})}.items():
            self._write_curve(name, values)
        if why_draft:
            name = identity_tags(self._params, self._tags)[NAME]
            tags = {DRAFT: why_draft, NAME: f"draft: {name}", CONFIGURATION: "drafts"}
            self._store.amend(self.id, {}, tags)
        elif notebook and "model" in self._params:
            code = code_param(notebook, type(self._parameters))
            self._store.amend(self.id, code, identity_tags(self._params | code, self._tags))
        self._store.complete(self.id, {**self._costs(metrics), **metrics}, counts=not why_draft)
        self._finished = True
        shutil.rmtree(self.folder)
        self.folder.mkdir()  # for a draft that may follow
        if why_draft:
            print(
                f"This run is a draft, because {why_draft}. `coreflab ui` shows it, but no table, "
                "comparison or study counts it. To make it count, save the notebook in notebooks/, "
                "and choose Restart Kernel and Run All Cells.",
                file=sys.stderr,
            )

    def _executed_notebook(self) -> NotebookFile | None:
        """`None` in a script, where there are no cells."""
        if began_with := self._params.get("inputs_fingerprint"):
            all_exist = all(path.exists() for path in self._parameters.input_paths())
            if not all_exist or began_with != self._parameters.inputs_fingerprint():
                raise Draft("a file in `inputs` has changed since it began")
        return executed_notebook(self._kernel, type(self._parameters)) if self._kernel else None

    def _check_is_new(self, metrics: Mapping[str, float]) -> None:
        if self._finished:
            raise CoreflabError("This run is already in the store. Begin another with `start_run`.")
        if "trainable_parameters" in metrics and "train_seconds" not in self._measured:
            raise CoreflabError(
                "Nothing was trained since this run began, so these results are an earlier "
                "run's. Run the cells between the parameters and this one."
            )

    def _costs(self, metrics: Mapping[str, float]) -> dict[str, float]:
        costs = dict(self._measured)
        if peaks := [v for p in ("train", "inference") if (v := costs.get(f"{p}_peak_ram_mb"))]:
            costs["peak_ram_mb"] = max(peaks)
        if "trainable_parameters" in metrics:
            sizes = (file.stat().st_size for file in self.folder.glob("*.safetensors"))
            costs["model_mb"] = sum(sizes) / 1e6
        return costs

    def _save_figures_and_code(self, notebook: NotebookFile | None) -> None:
        """A draft has no notebook, and keeps the cells in the order in which they ran."""
        if self._kernel is None:
            return
        shutil.rmtree(plots := self.folder / "plots", ignore_errors=True)
        for number, image in enumerate(self._kernel.figures(since=self._first_cell), start=1):
            plots.mkdir(exist_ok=True)
            (plots / f"figure{number}.png").write_bytes(image)
        if notebook:
            copy_modules(notebook, self.folder / MODULES_ARTIFACT)
        if JOB not in self._tags:
            notebook = notebook or NotebookFile(CODE_ARTIFACT, self._kernel.cells(), None, {})
            notebook.write(self.folder / CODE_ARTIFACT)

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
    params = run_params(parameters, corpus) | ({"split_fingerprint": split} if split else {})
    tags = {**environment_tags(), **json.loads(os.environ.get(TAGS_VARIABLE, "{}"))}
    tags |= given_tags(parameters.model_dump())
    return Run(Store(refresh=False), parameters, params, tags)


def create_run(store: Store, params: Mapping[str, str], tags: Mapping[str, str]) -> str:
    """Open a run in the experiment of its corpus and protocol."""
    has_protocol = "protocol" in params and "corpus" in params
    experiment = f"{params['corpus']} {params['protocol']}" if has_protocol else "exploration"
    return store.create(experiment, params, {**tags, **identity_tags(params, tags)})
