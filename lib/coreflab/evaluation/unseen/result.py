"""From a model's pair scores or chains to its result under the `unseen` protocol."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import hstack, triu

from coreflab.arrays import Indices, numbered, renumbered
from coreflab.clustering.chains import indicator
from coreflab.corpus.documents import METRIC_PREFIXES, Kind
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.masked.difficulty import describe_pairs
from coreflab.evaluation.predictions import BY_HEADS, Predictions
from coreflab.evaluation.significance import PairedTest
from coreflab.evaluation.unseen.linking import ScoredPart, Scorer
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.scoring import (
    compare_chains,
    conll_by_kind,
    lemma_chains,
    score_unseen,
)
from coreflab.evaluation.unseen.task import UnseenTask

_SUMMARY = ["conll_f1", "conll_f1_low", "conll_f1_high", "muc_f1", "bcub_f1", "ceafe_f1"]
_SUMMARY += ["conll_f1_heads", "conll_f1_within", "conll_f1_across"]
_TESTS_BEFORE_A_WARNING = 3


@dataclass(frozen=True)
class UnseenResult:
    """One model's result. `response` has a chain number for each of `task.scored.mentions`."""

    task: UnseenTask
    response: Indices
    metrics: dict[str, float]
    pair_scores: pd.DataFrame | None = field(default=None, repr=False)
    """The columns `left`, `right` and `score`, with positions in `task.scored.mentions`."""

    @property
    def key(self) -> Indices:
        return self.task.scored.key

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair that is a `link` in the key, or is `accepted` into one chain.

        As under `masked`, `left` and `right` are positions in `task.mentions`. The `view` is the
        kind. The `score` is NaN where the model gave none. Of predicted mentions, only those that
        were found are here, matched by their heads.
        """
        part, linked = self.task.scored, _linked_pairs(self.key, self.response)
        left, right = linked.T
        kinds = np.array([item.mention.kind for item in part.mentions])
        pairs = describe_pairs(linked, part.mentions, language=part.language).assign(
            view=kinds[left],
            link=self.key[left] == self.key[right],
            accepted=self.response[left] == self.response[right],
        )
        if self.pair_scores is None:
            pairs["score"] = np.nan
        else:
            pairs = pairs.merge(self.pair_scores, how="left", on=["left", "right"])
        pairs[["left", "right"]] += part.rows.start
        return pairs

    def predictions(self) -> Predictions:
        """A view for each kind. Predicted mentions have a second, such as `event_heads`."""
        part = self.task.scored
        views = {str(kind): each for kind, each in part.alignments.items()}
        if part.detection:
            views |= {kind + BY_HEADS: each for kind, each in part.head_alignments.items()}
        return Predictions({name: each.chains(self.response) for name, each in views.items()})

    def summary(self) -> pd.DataFrame:
        """The main scores in percent, a row for each kind of mention."""
        rows = {
            kind: {name: self.metrics.get(prefix + name, np.nan) for name in _SUMMARY}
            for kind, prefix in METRIC_PREFIXES.items()
            if f"{prefix}conll_f1" in self.metrics
        }
        frame = pd.DataFrame.from_dict(rows, orient="index").dropna(axis=1, how="all")
        return (100 * frame).round(1)

    def logged(self) -> dict[str, float]:
        return dict(self.metrics)

    def paired_test(self, other: "UnseenResult", kind: Kind = "event") -> PairedTest:
        """This CoNLL F1 against another on the same mentions, exchanging topics or chains."""
        if not isinstance(other, UnseenResult) or not np.array_equal(self.key, other.key):
            raise CoreflabError("The two results are on different mentions, so they are no pair.")
        mine, theirs = (result.predictions().views.get(kind) for result in (self, other))
        if mine is None or theirs is None:
            raise CoreflabError(f"The scored part has no {kind} mentions. Choose the other kind.")
        return compare_chains(mine, theirs)


def evaluate(
    model: Scorer | Callable[[UnseenPart], ArrayLike] | ArrayLike,
    task: UnseenTask,
    *,
    validation: ArrayLike | None = None,
) -> UnseenResult:
    """Score a model on `task.scored`, and on dev for its `validation_` scores. It is one of:

    - a `MentionScorer`, or a `PairScorer` of positions in `task.mentions`. Each topic's mentions
      of one kind are clustered by average link, down to the threshold that is best on dev;
    - a function that gives a chain label to each mention of a part;
    - those labels for `task.scored`, with the ones for dev as `validation`.

    Call it once, when training is over. Between epochs, use `validation_score`.
    """
    metrics: dict[str, float] = {}
    part, pair_scores = task.scored, None
    if isinstance(model, Scorer):
        _warn_if_tested_often(model, task)
        dev = ScoredPart(model, task.dev)
        thresholds = dev.choose_thresholds()
        metrics = {f"{METRIC_PREFIXES[kind]}threshold": cut for kind, cut in thresholds.items()}
        scored = dev if part is task.dev else ScoredPart(model, part)
        chains, validation = scored.chains(thresholds), dev.chains(thresholds)
        linked = _linked_pairs(part.key, chains)
        pair_scores = pd.DataFrame(linked, columns=["left", "right"])
        pair_scores["score"] = scored.pair_scores(linked)
    elif callable(model):
        chains, validation = np.asarray(model(part)), model(task.dev)
    else:
        chains = np.asarray(model)
    response, lemma = _checked(chains, part), lemma_chains(part)
    metrics |= score_unseen(part, response, lemma=lemma)
    metrics |= conll_by_kind(part, lemma, "lemma_")
    if validation is None and part is task.dev:
        validation = response
    if validation is not None:
        metrics |= conll_by_kind(task.dev, _checked(validation, task.dev), "validation_")
    metrics["scored_topics"] = len(set(part.topics))
    return UnseenResult(task, response, metrics, pair_scores)


def _warn_if_tested_often(model: Scorer, task: UnseenTask) -> None:
    task.times_tested[type(model)] += task.scored is not task.dev
    if task.times_tested[type(model)] == _TESTS_BEFORE_A_WARNING:
        warn(
            f"{type(model).__name__} is being scored on the test part again and again. To choose "
            "an epoch or a setting, use `validation_score(model, task)`, which reads only dev."
        )


def _checked(chains: ArrayLike, part: UnseenPart) -> Indices:
    if np.shape(chains) != (len(part.mentions),):
        raise CoreflabError(
            f"The model gave chains of shape {np.shape(chains)} for {len(part.mentions):,} "
            "mentions. Give one label for each of the part's `mentions`, in their order."
        )
    kinds = (item.mention.kind for item in part.mentions)  # an event never joins an entity
    return numbered(zip(kinds, renumbered(chains).tolist(), strict=True))


def _linked_pairs(key: Indices, response: Indices) -> Indices:
    """The (n, 2) pairs that either side has in one chain, in ascending order."""
    membership = hstack([indicator(key), indicator(response)]).tocsr()
    linked = triu(membership @ membership.T, 1, "csr")
    linked.sort_indices()
    return np.column_stack(linked.nonzero()).astype(np.int64)
