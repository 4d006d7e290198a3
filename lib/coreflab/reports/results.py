"""From runs to results. Runs are averaged only if they differ in nothing but their seed."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.parameters import NOTEBOOKS
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Cell
from coreflab.tracking import RunRecord
from coreflab.tracking.searches import best_trials

VIEWS = {"random": "conll_f1", "hard": "conll_f1_hard", "graph": "conll_f1_graph"}
SCORES = (*VIEWS.values(), "entity_conll_f1")
CONTROLS = (
    "closure",
    "same_topic",
    "lemma",
    "lookup",
    "cosine",
    "propagated",
    "pooled",
    "random_gcn",
)
MODELS = (
    *CONTROLS,
    "mention_pair",
    "gae",
    "vgae",
    "chain_gae",
    "joint",
    "resolver",
    "article_resolver",
)
PERCENT = "%"
"""The form of a score or a rate. Any other form is one of Python's format specifications."""

_SHORT_NAMES = {"gae": "GAE", "vgae": "VGAE", "mention_pair": "MP"}
_LAYERS = {"last": "", "last4": "last 4"}
_USUAL_SPLIT = {
    "kind": ("event",),
    "holdout": ("links",),
    "train_fraction": (str(TRAIN_FRACTION),),
    "split_seed": ("0",),
    "topics": ("auto", "predicted"),
    "score_on": ("test",),
    "topic_limit": (),
    "entity_start": ("string_match", "resolver"),
}
_NOT_SETTINGS = {"corpus", "corpus_format", "chain_scope", "kind", "language", "train_fraction"}
_NOT_SETTINGS |= {"seed", "profile", "transfer", "ablations"}
_NOT_SETTINGS |= {"model", "variant", "encoder", "layers", "static", "characters"}  # in the name
_IN_CSV = ("corpus", "protocol", "profile", "train_fraction", "topics", "split_fingerprint")


def model_name(model: str, encoder: str, detail: str) -> str:
    """A row's name, such as "GAE roberta-base (last 4)". `detail` is `layers` or `variant`."""
    detail = _LAYERS.get(detail, detail)
    words = [_SHORT_NAMES.get(model, model), encoder.rpartition("/")[2], detail and f"({detail})"]
    return " ".join(filter(None, words))


def assignments(params: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in params.items()]


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text.lower())


@dataclass(frozen=True)
class Result:
    """One configuration: a run for each seed. Without runs it is false, and reads "not run"."""

    runs: tuple[RunRecord, ...] = ()
    trials: int = 0  # in the search that chose these settings, if one did

    def __bool__(self) -> bool:
        return bool(self.runs)

    @property
    def params(self) -> dict[str, str]:
        return self.runs[0].params if self.runs else {}

    @property
    def model(self) -> str:
        return self.params.get("model", "")

    @property
    def profile(self) -> str:
        return self.params.get("profile", "")

    @property
    def fraction(self) -> float:
        """The share of links that was known; 0 if what the run logged is no number."""
        try:
            return float(self.params.get("train_fraction", TRAIN_FRACTION))
        except ValueError:
            return 0

    @property
    def version(self) -> int:
        version = self.params.get("model_version", "")
        return int(version) if version.isdecimal() else 0

    @property
    def is_reference(self) -> bool:
        return self.runs[0].is_reference

    @property
    def start_time(self) -> int:
        """That of the newest run."""
        return max(run.start_time for run in self.runs)

    @property
    def machines(self) -> list[str]:
        return sorted({run.tags.get("hardware", "an unknown machine") for run in self.runs})

    @cached_property
    def settings(self) -> dict[str, str]:
        """The parameters that are not at their usual values, other than those in the name."""
        try:
            usual = NOTEBOOKS[self.params["notebook"]].usual(self.params)
        except KeyError:  # the notebook or the profile is not the library's
            return {}
        return {
            name: self.params[name]
            for name, value in usual.items()
            if name not in _NOT_SETTINGS and self.params.get(name, str(value)) != str(value)
        }

    @property
    def own_settings(self) -> dict[str, str]:
        """The settings that change the model, and not its split."""
        return {name: value for name, value in self.settings.items() if name not in self.split}

    @property
    def is_standard(self) -> bool:
        """Whether a notebook of the library made it, unedited. No other fills a paper's row."""
        is_ours = self.params.get("notebook") in NOTEBOOKS and self.model in MODELS
        return is_ours and bool(self.profile) and "code" not in self.params

    @property
    def split(self) -> dict[str, str]:
        """How its data and task depart from the protocol's usual ones."""
        found = {name: self.params[name] for name in _USUAL_SPLIT if name in self.params}
        return {name: value for name, value in found.items() if value not in _USUAL_SPLIT[name]}

    @property
    def embeddings(self) -> str:
        """Those that a joint model really had."""
        parts = [self.params.get(name, "none").split("/")[-1] for name in ("static", "encoder")]
        if self.params.get("characters") == "True":
            parts.append("characters")
        return " + ".join(part for part in parts if part != "none") or "no embedding"

    @property
    def name(self) -> str:
        """The model, and the encoder that it really loaded."""
        if self.model == "joint" and "static" in self.params:
            return f"joint {self.embeddings}"
        detail = self.params.get("variant") or self.params.get("layers", "")
        return model_name(self.model, self.params.get("encoder", ""), detail)

    @property
    def label(self) -> str:
        """The name, and whatever sets it apart from the library's model of that name."""
        details = self.own_settings
        if self.model in MODELS and "code" in self.params:
            details = {"code": self.params["code"], **details}
        return ", ".join(
            [f"{self.name}, tuned" if self.trials else self.name, *assignments(details)]
        )

    def logged_name(self, metric: str) -> str:
        """A study of entities alone logs its scores as `entity_...`."""
        is_prefixed = (
            self.params.get("kind") == "entity" and f"entity_{metric}" in self.runs[0].metrics
        )
        return f"entity_{metric}" if is_prefixed else metric

    def values(self, metric: str) -> list[float]:
        """A value for each seed that has one."""
        found = (run.metrics.get(self.logged_name(metric), math.nan) for run in self.runs)
        return [value for value in found if math.isfinite(value)]

    def mean(self, metric: str) -> float | None:
        return fmean(values) if (values := self.values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        """The sample standard deviation over seeds; one seed has none."""
        return stdev(values) if len(values := self.values(metric)) > 1 else None

    def text(self, metric: str, form: str = PERCENT, *, spread: bool = False) -> str:
        """The mean; with `spread`, also its deviation."""
        mean, deviation = self.mean(metric), self.deviation(metric)
        if mean is None:
            return NO_VALUE if self.runs else NOT_RUN
        figures = [mean, deviation] if spread and deviation is not None else [mean]
        return " ± ".join(f"{100 * x:.1f}" if form == PERCENT else f"{x:{form}}" for x in figures)

    def cell(self, metric: str, form: str = PERCENT, *, field: str = "") -> Cell:
        """The mean, which the CSV file has under `field` or else under the metric's name."""
        return Cell(self.text(metric, form), {field or metric: self.mean(metric)})

    def score(self, metric: str, *, prefix: str = "") -> Cell:
        """The mean and its deviation in percent. The CSV file has them from 0 to 1."""
        field = prefix + metric
        numbers = {field: self.mean(metric), f"{field}_sd": self.deviation(metric)}
        return Cell(self.text(metric, spread=True), numbers)

    def heading(self, label: str, profile: str = "") -> dict[str, str]:
        """The cells that say whose row it is. In the CSV file they also say what it rests on."""
        basis: dict[str, object] = {"status": "run" if self else NOT_RUN, "seeds": len(self.runs)}
        basis |= {name: self.params.get(name) for name in _IN_CSV}
        return {
            "Model": Cell(label, {"model": label}),
            "Profile": Cell(self.profile or profile, {}),
            "Seeds": Cell(str(len(self.runs)), basis | {"machines": "; ".join(self.machines)}),
        }


def group_runs(records: Iterable[RunRecord]) -> list[Result]:
    """The newest run of each key, grouped. Reference runs and one's own never share a result.

    The trials of searches are no results, but they tell which results are tuned.
    """
    records = sorted(records, key=lambda record: record.start_time)
    newest = {(r.is_reference, r.key): r for r in records if "model" in r.params and not r.is_trial}
    grouped = defaultdict(list)
    for record in newest.values():
        shared = frozenset(item for item in record.params.items() if item[0] != "seed")
        grouped[record.is_reference, shared].append(record)
    winners = best_trials(records)
    return [
        Result(tuple(runs), sum(best.trials for best in winners if best.is_run_by(runs[0])))
        for runs in grouped.values()
    ]


def why_untabled(record: RunRecord) -> str | None:
    """What keeps a run that is no trial out of the tables, if anything does."""
    if missing := [name for name in ("model", "corpus") if not record.params.get(name)]:
        return f"it has no parameter {missing[0]}"
    if record.params.get("protocol") not in ("masked", "unseen"):
        return "its parameter protocol is neither masked nor unseen"
    if not any(map(Result((record,)).values, SCORES)):
        return "it logged no CoNLL F1 that is a number"
    return None


def tabled_results(records: Iterable[RunRecord], protocol: str) -> list[Result]:
    usable = (record for record in records if record.is_trial or not why_untabled(record))
    return group_runs(record for record in usable if record.params.get("protocol") == protocol)


def labels(results: Sequence[Result]) -> list[str]:
    """A label for each result that tells it from the others of its source and profile."""
    several_splits = any(result.split != results[0].split for result in results)
    stems = [", ".join([r.label, *assignments(r.split if several_splits else {})]) for r in results]
    alike = defaultdict(list)
    for stem, result in zip(stems, results, strict=True):
        alike[stem, result.is_reference, result.profile].append(result.params)
    named = []
    for stem, result in zip(stems, results, strict=True):
        others = alike[stem, result.is_reference, result.profile]
        differing = {
            name: value
            for name, value in sorted(result.params.items())
            if name != "seed" and any(other.get(name) != value for other in others)
        }
        causes = {k: v for k, v in differing.items() if not k.endswith("_fingerprint")}
        named.append(", ".join([stem, *assignments(causes or differing)]))
    return named
