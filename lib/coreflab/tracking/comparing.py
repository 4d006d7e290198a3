"""Testing configurations of the store against each other, across all their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from coreflab.corpus import Kind
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.predictions import BY_HEADS, Chains
from coreflab.evaluation.significance import Difference, Method, paired_contrast, unpaired_contrast
from coreflab.tracking.choosing import Only, choose
from coreflab.tracking.frame import SCORES
from coreflab.tracking.loading import kept_predictions
from coreflab.tracking.naming import assignments, describe, split
from coreflab.tracking.records import RunRecord
from coreflab.tracking.store import Store

Terms = Sequence[tuple[float, pd.DataFrame]]
"""Rows of `scored_runs`, each set with its weight."""

_SCORE_NAMES = ["conll_f1"] + [
    f"{metric}_{part}"
    for metric in ("muc", "bcub", "ceafe", "lea")
    for part in ("recall", "precision", "f1")
]


def _score_name(view: str) -> str:
    return SCORES[view.removesuffix(BY_HEADS)] + (BY_HEADS if view.endswith(BY_HEADS) else "")


class Comparer:
    """Differences in CoNLL F1 between rows of `scored_runs`.

    Rows of several configurations count as the mean of those. A test is paired if `store` has the
    predictions of all the runs. A caller that has read its `records` can save their second reading.
    """

    def __init__(self, store: Store | None = None, records: Sequence[RunRecord] = ()) -> None:
        self._store, self._given = store, records
        self._views: dict[str, dict[str, Chains]] = {}

    def scores(self, runs: pd.DataFrame, view: str, *, singletons: bool = True) -> pd.DataFrame:
        """Each run's `conll_f1`, `muc_recall` and so on: as logged, or from its predictions."""
        pattern = _score_name(view) + ("" if singletons else "_no_singletons")
        names = {pattern.replace("conll_f1", name): name for name in _SCORE_NAMES}
        scores = runs.reindex(columns=list(names)).rename(columns=names).astype(float)
        for row, run_id in runs.loc[scores.isna().any(axis=1), "run_id"].items():
            if chains := self._kept(run_id).get(view):
                found = score_overlap(chains.overlap(singletons=singletons))
                scores.loc[[row]] = [found.as_metrics()[name] for name in _SCORE_NAMES]
        if scores["conll_f1"].isna().any():
            raise self._no_predictions([(1, runs)], view)
        return scores

    def can_pair(self, terms: Terms, view: str) -> bool:
        return all(view in self._kept(run_id) for _, runs in terms for run_id in runs["run_id"])

    def lead(
        self, first: pd.DataFrame, second: pd.DataFrame, view: str, *, singletons: bool = True
    ) -> Difference:
        return self.contrast([(1, first), (-1, second)], view, singletons=singletons)

    def contrast(self, terms: Terms, view: str, *, singletons: bool = True) -> Difference:
        """The weighted sum of the terms' mean scores."""

        def by_configuration(runs: pd.DataFrame, values: Sequence[Any]) -> list[list[Any]]:
            seeds = defaultdict(list)
            for short_id, value in zip(runs["configuration_id"], values, strict=True):
                seeds[short_id].append(value)
            return list(seeds.values())

        if self.can_pair(terms, view):
            return paired_contrast(
                [
                    (weight, by_configuration(runs, [self._kept(r)[view] for r in runs["run_id"]]))
                    for weight, runs in terms
                ],
                singletons=singletons,
            )
        if not singletons:  # runs log no bounds for that score
            raise self._no_predictions(terms, view)
        scores = [
            (weight, runs, runs.filter(regex="^(entity_)?conll_f1")) for weight, runs in terms
        ]
        logged = [(w, by_configuration(runs, own.to_dict("records"))) for w, runs, own in scores]
        return unpaired_contrast(logged, _score_name(view))

    def _no_predictions(self, terms: Terms, view: str) -> CoreflabError:
        lacking = next(r for _, runs in terms for r in runs["run_id"] if view not in self._kept(r))
        return CoreflabError(
            f"Leaving out singletons needs each run's predictions, and run {lacking} kept none. "
            f"Repeat it to get them: coreflab rerun {lacking}"
        )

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
                    predictions = kept_predictions(self._records[run_id], self._store)
                    self._views[run_id] = predictions.views if predictions else {}
            except CoreflabError as error:
                warn(f"The tests of run {run_id} are unpaired. {error}")
        return self._views[run_id]


@dataclass(frozen=True)
class Side:
    name: str
    configuration_id: str
    is_reference: bool
    owner: str
    seeds: int
    score: float


@dataclass(frozen=True)
class Comparison:
    """The first side's mean CoNLL F1 minus the second's, from -1 to 1, with its 95% interval."""

    first: Side
    second: Side
    corpus: str
    split: str
    view: str
    singletons: bool
    difference: float
    low: float
    high: float
    p_value: float
    method: Method

    def __str__(self) -> str:
        task = [self.corpus, self.split, f"view {self.view}"]
        task += [] if self.singletons else ["without singletons"]
        lines = [f"CoNLL F1 on {', '.join(filter(None, task))}:"]
        for side in (self.first, self.second):
            lines.append(
                f"  {100 * side.score:5.1f}  {side.name} #{side.configuration_id} "
                f"({side.owner}, {side.seeds} seed(s))"
            )
        p_value = "p < 0.0001" if self.p_value < 0.0001 else f"p = {self.p_value:.4f}"
        lines.append(
            f"First minus second: {100 * self.difference:+.1f}, 95% interval "
            f"{100 * self.low:+.1f} to {100 * self.high:+.1f}, {p_value} ({self.method})."
        )
        return "\n".join(lines)


def compare_configurations(
    first: str,
    second: str,
    *,
    view: str | None = None,
    kind: Kind | None = None,
    singletons: bool = True,
    heads: bool = False,
    only: Only | None = None,
    store: Store | None = None,
) -> Comparison:
    """Test whether two configurations differ, over all their seeds.

    Each is a leaderboard's id, the id of one of its runs, or a model's name if that leaves no
    doubt. `view` is hard (the default), random or graph; under `unseen` it is the `kind`. `only`
    lists the values that params may have, as in `{"mentions": ["predicted"]}`. With `heads`,
    predicted mentions are matched by their heads.
    """
    store = store or Store()
    records = store.runs()
    choice = choose(
        [first, second], records, view=view, kind=kind, heads=heads, only=only, same_help=False
    )
    comparer, view = Comparer(store, records), choice.view
    found = comparer.lead(choice.seeds[0], choice.seeds[1], view, singletons=singletons)
    one, other = (
        _side(run, comparer.scores(seeds, view, singletons=singletons)["conll_f1"])
        for run, seeds in zip(choice.records, choice.seeds, strict=True)
    )
    params = choice.records[0].params
    shared = {k: v for k, v in split(params).items() if choice.records[1].params.get(k) == v}
    corpus, setting = params["corpus"], assignments(shared)
    return Comparison(one, other, corpus, setting, view, singletons, **asdict(found))


def _side(run: RunRecord, scores: pd.Series) -> Side:
    name, mean = describe(run.params), float(scores.mean())
    return Side(name, run.configuration_id, run.is_reference, run.owner, len(scores), mean)
