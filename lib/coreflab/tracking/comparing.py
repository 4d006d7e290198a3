"""Two configurations of the store, tested against each other across all their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.errors import CoreflabError, suggestion
from coreflab.evaluation.comparison import Method, compare_scores, compare_seeds
from coreflab.evaluation.predictions import Chains
from coreflab.tracking.loading import load_run
from coreflab.tracking.naming import describe
from coreflab.tracking.records import RunRecord
from coreflab.tracking.store import Store

_SCORES = {
    "masked": {"hard": "conll_f1_hard", "random": "conll_f1", "graph": "conll_f1_graph"},
    "unseen": {"event": "conll_f1", "entity": "entity_conll_f1"},
}
"""Each protocol's views, the one that ranks models first."""
_TEST_DATA = ("protocol", "corpus_fingerprint", "kind", "holdout", "score_on", "topic_limit")
_MOST_LISTED = 12

Configuration = list[RunRecord]
"""The newest run of each seed."""


class _Pair(NamedTuple):
    first: Configuration
    second: Configuration

    @property
    def params(self) -> dict[str, str]:
        """Those of one run, for the params that both sides share."""
        return self.first[0].params

    def agrees_on(self, *names: str) -> bool:
        other = self.second[0].params
        return all(self.params.get(name) == other.get(name) for name in names)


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
    pair = _only_pair(first, second, store.runs())
    params = pair.params
    scores = _SCORES[params["protocol"]]
    prefix = METRIC_PREFIXES["entity"] if params.get("kind") == "entity" else ""
    logged = [
        name
        for name, metric in scores.items()
        if all(prefix + metric in run.metrics for run in pair.first + pair.second)
    ]
    view = view or next(iter(logged or scores))
    if view not in logged:
        choices = f"Choose from: {', '.join(logged)}." if logged else "They share no CoNLL F1."
        raise CoreflabError(f"These runs have not all been scored in a view {view!r}. {choices}")
    metric = prefix + scores[view]

    first_chains, second_chains = (_chains(runs, view, store) for runs in pair)
    if first_chains and second_chains:
        found = compare_seeds(first_chains, second_chains)
    else:
        first_metrics, second_metrics = ([run.metrics for run in runs] for runs in pair)
        found = compare_scores(first_metrics, second_metrics, metric)
    return Comparison(
        _side(pair.first, metric),
        _side(pair.second, metric),
        params["corpus"],
        view,
        found.difference,
        found.low,
        found.high,
        found.p_value,
        found.method,
    )


def _side(runs: Configuration, metric: str) -> Side:
    score, run = fmean(run.metrics[metric] for run in runs), runs[0]
    return Side(describe(run.params), run.configuration_id, run.is_reference, len(runs), score)


def _chains(runs: Configuration, view: str, store: Store) -> list[Chains] | None:
    """A view's chains for each seed, or `None` if a run kept none."""
    found = []
    for run in runs:
        predictions = store.predictions(run)
        if predictions is None:  # runs of release 0.1.0 have them in other files
            if not any(store.has_artifact(run, name) for name in ("pairs.csv", "response.jsonl")):
                return None
            predictions = load_run(run.run_id, store=store).predictions()
        found.append(predictions.views[view])
    return found


def _only_pair(first: str, second: str, records: Sequence[RunRecord]) -> _Pair:
    """The two configurations that the names mean.

    A model's name means that model on the other's split, and on a real corpus before the sample.
    """
    newest: dict[str, dict[str, RunRecord]] = defaultdict(dict)
    models = [r for r in records if r.params.get("protocol") in _SCORES and not r.is_trial]
    for record in models:
        newest[record.configuration_id][record.key] = record

    def named(name: str) -> list[Configuration]:
        ids = {
            run.configuration_id
            for run in models
            if name.lstrip("#") in (run.configuration_id, run.run_id, run.origin)
            or name == run.params.get("model")
        }
        if not ids:
            known = suggestion(name, {run.params.get("model", "") for run in models})
            raise CoreflabError(f"No configuration, run or model is called {name!r}. {known}")
        return [list(newest[found].values()) for found in sorted(ids)]

    pairs = [_Pair(one, other) for one in named(first) for other in named(second)]
    pairs = [pair for pair in pairs if pair.agrees_on(*_TEST_DATA, "split_seed")]
    if not pairs:
        raise CoreflabError(
            f"{first} and {second} were never scored on the same test data. Run both with the "
            "same corpus, protocol and split."
        )
    pairs = [pair for pair in pairs if pair.agrees_on("split_fingerprint")] or pairs
    pairs = [pair for pair in pairs if pair.params.get("corpus") != "sample"] or pairs
    if len(pairs) > 1:
        raise CoreflabError(_ambiguity(pairs, first, second))
    return pairs[0]


def _ambiguity(pairs: list[_Pair], first: str, second: str) -> str:
    lines = []
    for name, candidates in (
        (first, [pair.first[0] for pair in pairs]),
        (second, [pair.second[0] for pair in pairs]),
    ):
        runs = {run.configuration_id: run for run in candidates}
        if len(runs) > 1:
            lines.append(f"{name} could mean {len(runs)} configurations. Give one's id:")
            lines += [
                f"  {run.configuration_id}  {describe(run.params)} on {run.params['corpus']}"
                + (" (reference)" if run.is_reference else " (yours)")
                for run in list(runs.values())[:_MOST_LISTED]
            ]
    return "\n".join([*lines, "The leaderboards of `coreflab report` have every id."])
