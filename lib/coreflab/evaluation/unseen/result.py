"""From a model's pair scores or chains to its result under the `unseen` protocol."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.clustering.chains import AverageLink
from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, Kind
from coreflab.errors import CoreflabError
from coreflab.evaluation.predictions import Predictions
from coreflab.evaluation.significance import PairedTest, paired_test
from coreflab.evaluation.unseen.scoring import (
    Judge,
    chains_by_kind,
    conll_by_kind,
    lemma_chains,
    score_unseen,
)
from coreflab.evaluation.unseen.task import UnseenPart, UnseenTask
from coreflab.models.scorers import PairScorer

_SUMMARY = ["conll_f1", "conll_f1_low", "conll_f1_high", "muc_f1", "bcub_f1", "ceafe_f1"]
_THRESHOLDS_AT_ONCE = 30


@dataclass(frozen=True)
class UnseenResult:
    """One model's result. `response` has a chain number for each of `task.scored.mentions`."""

    task: UnseenTask
    response: Indices
    metrics: dict[str, float]

    @property
    def key(self) -> Indices:
        return self.task.scored.key

    def predictions(self) -> Predictions:
        return Predictions(chains_by_kind(self.task.scored, self.response))

    def summary(self) -> pd.DataFrame:
        """The main scores in percent, a row for each kind of mention."""
        rows = {
            kind: [100 * self.metrics[prefix + name] for name in _SUMMARY]
            for kind, prefix in METRIC_PREFIXES.items()
            if f"{prefix}conll_f1" in self.metrics
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=_SUMMARY).round(1)

    def logged(self) -> dict[str, float]:
        return dict(self.metrics)

    def paired_test(self, other: "UnseenResult", kind: Kind = "event") -> PairedTest:
        """This CoNLL F1 against another on the same mentions, exchanging topics or chains."""
        if not np.array_equal(self.key, other.key):
            raise CoreflabError("The two results are on different mentions, so they are no pair.")
        mine, theirs = (result.predictions().views.get(kind) for result in (self, other))
        if mine is None or theirs is None:
            raise CoreflabError(f"The scored part has no {kind} mentions. Choose the other kind.")
        return paired_test(mine.key, mine.response, theirs.response, units=mine.units)


def evaluate(
    model: PairScorer | Callable[[UnseenPart], ArrayLike] | ArrayLike,
    task: UnseenTask,
    *,
    validation: ArrayLike | None = None,
) -> UnseenResult:
    """Score a model on `task.scored`, and on dev for its `validation_` scores. It is one of:

    - a scorer of pairs of positions in `task.mentions`. Each topic's mentions of one kind are
      clustered by average link, down to the threshold that is best on dev;
    - a function that gives a chain label to each mention of a part;
    - those labels for `task.scored`, with the ones for dev as `validation`.
    """
    metrics: dict[str, float] = {}
    if isinstance(model, PairScorer):
        thresholds = _choose_thresholds(model, task.dev)
        metrics = {f"{METRIC_PREFIXES[kind]}threshold": cut for kind, cut in thresholds.items()}
        chains, validation = (_cluster(model, p, thresholds) for p in (task.scored, task.dev))
    elif callable(model):
        chains, validation = np.asarray(model(task.scored)), model(task.dev)
    else:
        chains = np.asarray(model)
    response = _checked(chains, task.scored)
    lemma = lemma_chains(task.scored, language=task.language)
    metrics |= score_unseen(task.scored, response, lemma=lemma)
    metrics |= conll_by_kind(task.scored, lemma, "lemma_")
    if validation is None and task.scored is task.dev:
        validation = response
    if validation is not None:
        metrics |= conll_by_kind(task.dev, _checked(validation, task.dev), "validation_")
    metrics["scored_topics"] = len(set(task.scored.topics))
    return UnseenResult(task, response, metrics)


def _checked(chains: ArrayLike, part: UnseenPart) -> Indices:
    if np.shape(chains) != (len(part.mentions),):
        raise CoreflabError(
            f"The model gave chains of shape {np.shape(chains)} for {len(part.mentions):,} "
            "mentions. Give one label for each of the part's `mentions`, in their order."
        )
    return renumbered(chains)


def _tree(scorer: PairScorer, part: UnseenPart, rows: Indices) -> AverageLink:
    def block(members: Indices) -> Floats:
        scores = scorer.block(part.rows.start + rows[members])
        if not np.isfinite(scores).all():
            raise CoreflabError("The model's scores are not all finite. Check its features.")
        return scores

    return AverageLink(block, part.topics[rows])


def _choose_thresholds(scorer: PairScorer, dev: UnseenPart) -> dict[Kind, float]:
    """A kind that dev lacks takes the other's threshold."""
    if scorer.threshold is not None:
        return dict.fromkeys(KINDS, scorer.threshold)
    best, judge = {}, Judge(dev, "conll")
    for kind in KINDS:
        rows = dev.of_kind(kind)
        tree = _tree(scorer, dev, rows)
        candidates = tree.thresholds().tolist()
        while candidates:  # try some that are spread evenly, and then look around the best
            step = math.ceil(len(candidates) / _THRESHOLDS_AT_ONCE)
            scores = [judge(rows, tree.cut(threshold)) for threshold in candidates[::step]]
            top = step * int(np.argmax(scores))
            best[kind] = float(candidates[top])
            if step == 1:
                break
            candidates = candidates[max(top - step + 1, 0) : top + step]
    if not best:
        raise CoreflabError("No dev topic has two mentions of one kind, so no threshold is found.")
    return {kind: best.get(kind, next(iter(best.values()))) for kind in KINDS}


def _cluster(scorer: PairScorer, part: UnseenPart, thresholds: dict[Kind, float]) -> Indices:
    chains = np.zeros(len(part.mentions), np.int64)
    for kind, threshold in thresholds.items():
        rows = part.of_kind(kind)
        chains[rows] = rows[_tree(scorer, part, rows).cut(threshold)]
    return chains
