"""From runs to results. Runs are averaged only if they differ in nothing but their seed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from coreflab.parameters import NOTEBOOKS
from coreflab.reports.tables import NO_VALUE
from coreflab.tracking import RunRecord

_MODELS = {"gae": "GAE", "vgae": "VGAE", "mention_pair": "MP"}
_LAYERS = {"last": "", "last4": "last 4"}
_COHORT = ("corpus", "corpus_fingerprint", "protocol", "kind", "language")
_NOT_SETTINGS = {*_COHORT, "corpus_format", "chain_scope", "seed", "train_fraction", "profile"}
_NOT_SETTINGS |= {"model", "variant", "encoder", "layers"}  # these make the name


def model_name(model: str, encoder: str, detail: str) -> str:
    """A row's name, such as "GAE roberta-base (last 4)". `detail` is `layers` or `variant`."""
    detail = _LAYERS.get(detail, detail)
    words = [_MODELS.get(model, model), encoder.rpartition("/")[2], detail and f"({detail})"]
    return " ".join(filter(None, words))


def _machine(run: RunRecord) -> str:
    return run.tags.get("hardware", "an unknown machine")


@dataclass(frozen=True)
class Result:
    """One model on one split: a run for each seed."""

    runs: tuple[RunRecord, ...]

    @property
    def params(self) -> dict[str, str]:
        return self.runs[0].params

    @property
    def model(self) -> str:
        return self.params["model"]

    @property
    def start_time(self) -> int:
        """That of the newest run."""
        return max(run.start_time for run in self.runs)

    @property
    def machines(self) -> list[str]:
        return sorted({_machine(run) for run in self.runs})

    @property
    def name(self) -> str:
        """The model, and the encoder that it really loaded."""
        detail = self.params.get("variant") or self.params.get("layers", "")
        return model_name(self.model, self.params.get("encoder", ""), detail)

    @cached_property
    def settings(self) -> dict[str, str]:
        """The other parameters that are not at their usual values."""
        notebook = NOTEBOOKS.get(self.params.get("notebook", ""))
        usual = notebook.usual(self.params) if notebook else {}
        return {
            name: self.params[name]
            for name, value in usual.items()
            if name not in _NOT_SETTINGS and self.params.get(name, str(value)) != str(value)
        }

    def values(self, metric: str) -> list[float]:
        """A value for each seed. A study of entities alone logs its scores as `entity_...`."""
        prefixed = f"entity_{metric}" if self.params.get("kind") == "entity" else metric
        found = (run.metrics.get(prefixed, run.metrics.get(metric)) for run in self.runs)
        return [value for value in found if value is not None]

    def mean(self, metric: str) -> float | None:
        return fmean(values) if (values := self.values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        """The sample standard deviation over seeds; one seed has none."""
        return stdev(values) if len(values := self.values(metric)) > 1 else None

    def cell(self, metric: str, form: str = ".3f", *, spread: bool = False) -> str:
        """The mean as text; with `spread`, also its deviation."""
        if (mean := self.mean(metric)) is None:
            return NO_VALUE
        if spread and (deviation := self.deviation(metric)) is not None:
            return f"{mean:{form}} ± {deviation:{form}}"
        return f"{mean:{form}}"

    def percent(self, metric: str) -> str:
        """The mean and its deviation as text, in percent."""
        mean, deviation = self.mean(metric), self.deviation(metric)
        if mean is None:
            return NO_VALUE
        return f"{100 * mean:.1f}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")


def group_runs(records: Iterable[RunRecord]) -> list[Result]:
    """The newest run of each key, grouped. Reference runs and one's own never share a result."""
    newest: dict[tuple[bool, str], RunRecord] = {}
    for record in records:
        identity = record.is_reference, record.key
        if (
            "model" in record.params
            and record.start_time >= newest.get(identity, record).start_time
        ):
            newest[identity] = record
    grouped = defaultdict(list)
    for record in newest.values():
        shared = frozenset(item for item in record.params.items() if item[0] != "seed")
        grouped[record.is_reference, shared].append(record)
    return [Result(tuple(runs)) for runs in grouped.values()]


def labels(results: Sequence[Result]) -> list[str]:
    """A label for each result, with whatever it takes to tell it from the others."""

    def label(result: Result, details: dict[str, str]) -> str:
        return ", ".join([result.name, *(f"{name}={value}" for name, value in details.items())])

    alike = defaultdict(list)
    for result in results:
        alike[label(result, result.settings)].append(result)
    named = []
    for result in results:
        others = alike[label(result, result.settings)]
        differing = {
            name: value[:12]
            for name, value in sorted(result.params.items())
            if name != "seed" and any(other.params.get(name) != value for other in others)
        }
        for cause in ("corpus", "train_fraction", "profile"):  # these explain the other differences
            if cause in differing and len({o.params.get(cause) for o in others}) == len(others):
                differing = {cause: result.params[cause]}
        if len(differing) > 1:
            differing.pop("split_fingerprint", None)
        named.append(label(result, result.settings | differing))
    return named


@dataclass(frozen=True)
class Cohort:
    """Results that may stand in one table: one corpus, one protocol, and one source of runs."""

    folder: str
    results: tuple[Result, ...]
    remark: str = ""  # what sets it apart from newer runs on a corpus of the same name

    @property
    def params(self) -> dict[str, str]:
        return {name: value for name, value in self.results[0].params.items() if name in _COHORT}

    @property
    def is_reference(self) -> bool:
        return self.results[0].runs[0].is_reference

    @property
    def title(self) -> str:
        kind = ", entities" if self.params.get("kind") == "entity" else ""
        source = "reference runs" if self.is_reference else "your runs"
        return f"{self.params['corpus']}{kind} ({source}{self.remark})"

    def notes(self, results: Iterable[Result]) -> list[str]:
        """What a table of these results rests on."""
        machines = Counter(
            f"{_machine(run)}, with {run.tags.get('threads', '?')} thread(s) a run and "
            f"{run.tags.get('concurrent_jobs', '1')} job(s) a study"
            for result in results
            for run in result.runs
        )
        params = self.params
        notes = [
            f"Corpus {params['corpus']} (content {params['corpus_fingerprint']}), protocol "
            f"{params['protocol']}. "
            + "".join(f"{count} runs on {machine}. " for machine, count in machines.items())
        ]
        return notes + [SAMPLE_NOTE] * (params["corpus"] == "sample")


SAMPLE_NOTE = (
    "The sample corpus is model-written and model-labelled. Its scores show that the code runs, "
    "and are not results."
)


def cohorts(records: Iterable[RunRecord], protocol: str) -> list[Cohort]:
    """The results of one protocol, reference runs first. A corpus's newest content comes first."""
    grouped = defaultdict(list)
    for result in group_runs(r for r in records if r.params.get("protocol") == protocol):
        shared = tuple(result.params.get(name, "") for name in _COHORT)
        grouped[not result.runs[0].is_reference, shared].append(result)
    by_folder = defaultdict(list)
    for (is_own, _), results in sorted(grouped.items(), key=lambda item: item[0]):
        params = results[0].params
        folder = re.sub(r"[^\w-]+", "_", params["corpus"].lower())
        folder += "-entities" * (params.get("kind") == "entity") + "-own" * is_own
        by_folder[folder].append(tuple(results))
    found = []
    for folder, versions in by_folder.items():
        versions.sort(key=lambda results: -max(result.start_time for result in results))
        found.append(Cohort(folder, versions[0]))
        for number, version in enumerate(versions[1:], start=2):
            remark = _difference(version[0].params, versions[0][0].params)
            found.append(Cohort(f"{folder}-{number}", version, remark))
    return found


def _difference(params: Mapping[str, str], newest: Mapping[str, str]) -> str:
    return "".join(
        f", on the earlier content {params[name][:8]}"
        if name == "corpus_fingerprint"
        else f", {name}={params.get(name, 'none')}"
        for name in _COHORT
        if params.get(name) != newest.get(name)
    )
