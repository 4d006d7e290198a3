"""Testing configurations of the store against each other, across all their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from coreflab.errors import CoreflabError, suggestion, warn
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.significance import Difference, Method, paired_contrast, unpaired_contrast
from coreflab.tracking.frame import SCORES, VIEWS, runs_frame, scored_runs
from coreflab.tracking.loading import load_run
from coreflab.tracking.naming import describe, split
from coreflab.tracking.records import RunRecord
from coreflab.tracking.store import Store

_MOST_LISTED = 12


class Comparer:
    """Differences in CoNLL F1 between rows of `scored_runs`.

    Rows of several configurations count as the mean of those. A test is paired if `store` has the
    predictions of all the runs. A caller that has read its `records` can save their second reading.
    """

    def __init__(self, store: Store | None = None, records: Sequence[RunRecord] = ()) -> None:
        self._store, self._given = store, records
        self._views: dict[str, dict[str, Chains]] = {}

    def lead(self, first: pd.DataFrame, second: pd.DataFrame, view: str) -> Difference:
        return self.contrast([(1, first), (-1, second)], view)

    def contrast(self, terms: Sequence[tuple[float, pd.DataFrame]], view: str) -> Difference:
        """The weighted sum of the terms' mean scores."""

        def by_configuration(runs: pd.DataFrame, values: Sequence[Any]) -> list[list[Any]]:
            seeds = defaultdict(list)
            for short_id, value in zip(runs["configuration_id"], values, strict=True):
                seeds[short_id].append(value)
            return list(seeds.values())

        if all(view in self._kept(run_id) for _, runs in terms for run_id in runs["run_id"]):
            return paired_contrast(
                [
                    (weight, by_configuration(runs, [self._kept(r)[view] for r in runs["run_id"]]))
                    for weight, runs in terms
                ]
            )
        scores = [
            (weight, runs, runs.filter(regex="^(entity_)?conll_f1")) for weight, runs in terms
        ]
        logged = [(w, by_configuration(runs, own.to_dict("records"))) for w, runs, own in scores]
        return unpaired_contrast(logged, SCORES[view])

    @cached_property
    def _records(self) -> dict[str, RunRecord]:
        records = self._given or (self._store.runs() if self._store else ())
        return {record.origin: record for record in records}

    def _kept(self, run_id: str) -> dict[str, Chains]:
        """A run's chains in each view, as far as it kept them."""
        if run_id not in self._views:
            self._views[run_id] = {}
            try:
                if self._store and run_id in self._records:
                    self._views[run_id] = _load_views(self._records[run_id], self._store)
            except CoreflabError as error:
                warn(f"The tests of run {run_id} are unpaired. {error}")
        return self._views[run_id]


def _load_views(run: RunRecord, store: Store) -> dict[str, Chains]:
    if predictions := store.predictions(run):
        return predictions.views
    other_files = () if run.is_reference else ("pairs.csv", "response.jsonl")  # of release 0.1.0
    if any(store.has_artifact(run, name) for name in other_files):
        return load_run(run.run_id, store=store).predictions().views
    return {}


@dataclass(frozen=True)
class Side:
    name: str
    configuration_id: str
    is_reference: bool
    seeds: int
    score: float


@dataclass(frozen=True)
class Comparison:
    """The first side's mean CoNLL F1 minus the second's, from -1 to 1, with its 95% interval."""

    first: Side
    second: Side
    corpus: str
    view: str
    difference: float
    low: float
    high: float
    p_value: float
    method: Method

    def __str__(self) -> str:
        lines = [f"CoNLL F1 on {self.corpus}, view {self.view}:"]
        for side in (self.first, self.second):
            source = "reference" if side.is_reference else "yours"
            lines.append(
                f"  {100 * side.score:5.1f}  {side.name} #{side.configuration_id} "
                f"({source}, {side.seeds} seed(s))"
            )
        p_value = "p < 0.0001" if self.p_value < 0.0001 else f"p = {self.p_value:.4f}"
        lines.append(
            f"First minus second: {100 * self.difference:+.1f}, 95% interval "
            f"{100 * self.low:+.1f} to {100 * self.high:+.1f}, {p_value} ({self.method})."
        )
        return "\n".join(lines)


def compare_configurations(
    first: str, second: str, *, view: str | None = None, store: Store | None = None
) -> Comparison:
    """Test whether two configurations differ, over all their seeds.

    Each is a leaderboard's id, the id of one of its runs, or a model's name if that leaves no
    doubt. `view` is hard (the default), random or graph; under `unseen` it is event or entity.
    """
    store = store or Store()
    records = [r for r in store.runs() if r.params.get("protocol") in VIEWS and not r.is_trial]
    pair = _only_pair(first, second, records)
    ids = [run.configuration_id for run in pair]
    runs = scored_runs(runs_frame([r for r in records if r.configuration_id in ids]))
    one, other = (runs[runs["configuration_id"] == short_id] for short_id in ids)

    views = VIEWS[pair[0].params["protocol"]]
    logged = [name for name, score in views.items() if runs[score].notna().all()]
    view = view or next(iter(logged or views))
    if view not in logged:
        choices = f"Choose from: {', '.join(logged)}." if logged else "They share no CoNLL F1."
        raise CoreflabError(f"These runs have not all been scored in a view {view!r}. {choices}")
    found = Comparer(store, records).lead(one, other, view)
    sides = _side(pair[0], one[views[view]]), _side(pair[1], other[views[view]])
    return Comparison(*sides, pair[0].params["corpus"], view, **asdict(found))


def _side(run: RunRecord, scores: pd.Series) -> Side:
    name, mean = describe(run.params), float(scores.mean())
    return Side(name, run.configuration_id, run.is_reference, len(scores), mean)


def _only_pair(first: str, second: str, records: list[RunRecord]) -> tuple[RunRecord, RunRecord]:
    """A run of each of the two configurations that the names mean.

    A model's name means that model on the other's split, and on a real corpus before the sample.
    """
    ones, others = ([(_test_data(r), r) for r in _named(name, records)] for name in (first, second))
    pairs = [(one, other) for (data, one), (its, other) in product(ones, others) if data == its]
    if not pairs:
        raise CoreflabError(
            f"{first} and {second} were never scored on the same test data. Run both with the "
            "same corpus, protocol and split."
        )
    fingerprints = ({run.params.get("split_fingerprint") for run in pair} for pair in pairs)
    pairs = [p for p, found in zip(pairs, fingerprints, strict=True) if len(found) == 1] or pairs
    pairs = [pair for pair in pairs if pair[0].params.get("corpus") != "sample"] or pairs
    if len(pairs) > 1:
        raise CoreflabError(_ambiguity(pairs, first, second))
    return pairs[0]


def _named(name: str, records: list[RunRecord]) -> list[RunRecord]:
    """A run of each configuration that `name` could mean."""
    found = {
        run.configuration_id: run
        for run in records
        if name.lstrip("#") in (run.configuration_id, run.run_id, run.origin)
        or name == run.params.get("model")
    }
    if not found:
        known = suggestion(name, {run.params.get("model", "") for run in records})
        raise CoreflabError(f"No configuration, run or model is called {name!r}. {known}")
    return [found[short_id] for short_id in sorted(found)]


def _test_data(run: RunRecord) -> dict[str, str | None]:
    """What decides the scored mentions and their key. Models may be given more or less besides."""
    given = ("train_fraction", "topics", "entity_start")
    task = {name: value for name, value in split(run.params).items() if name not in given}
    return {name: run.params.get(name) for name in ("protocol", "corpus_fingerprint")} | task


def _ambiguity(pairs: list[tuple[RunRecord, RunRecord]], first: str, second: str) -> str:
    lines = []
    for name, candidates in zip((first, second), zip(*pairs, strict=True), strict=True):
        runs = {run.configuration_id: run for run in candidates}
        if len(runs) > 1:
            lines.append(f"{name} could mean {len(runs)} configurations. Give one's id:")
            lines += [
                f"  {run.configuration_id}  {describe(run.params)} on {run.params['corpus']}"
                + (" (reference)" if run.is_reference else " (yours)")
                for run in list(runs.values())[:_MOST_LISTED]
            ]
    return "\n".join([*lines, "The leaderboards of `coreflab report` have every id."])
