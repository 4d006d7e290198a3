"""Coreference metrics, as version 8.01 of the CoNLL reference scorer computes them.

In the formulas K is a key chain and R a response chain. Each gives recall; precision is the same
with key and response exchanged. A ratio with nothing to count is 0, so MUC is 0 on all singletons
even for a perfect response, and every metric is 0 on empty input.
"""

from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coreflab.arrays import Indices
from coreflab.evaluation.overlap import (
    ABSENT,
    Overlap,
    label_mentions,
    number_labels,
    warn_of_mismatches,
)

__all__ = ["Score", "Scores", "score", "score_labels"]

Chains = Iterable[Iterable[Hashable]]


@dataclass(frozen=True, slots=True)
class Score:
    """One metric, from 0 to 1."""

    recall: float
    precision: float
    f1: float

    @classmethod
    def of(cls, recalled: float, in_key: float, correct: float, in_response: float) -> Self:
        recall, precision = _ratio(recalled, in_key), _ratio(correct, in_response)
        return cls(recall, precision, _ratio(2 * recall * precision, recall + precision))


@dataclass(frozen=True, slots=True)
class Scores:
    """Every metric for one response."""

    muc: Score
    bcub: Score
    ceafe: Score
    ceafm: Score
    blanc: Score
    lea: Score

    @property
    def conll_f1(self) -> float:
        """The mean F1 of MUC, B-cubed and CEAF-e."""
        return (self.muc.f1 + self.bcub.f1 + self.ceafe.f1) / 3

    def as_dict(self) -> dict[str, Any]:
        """What `coreflab score --json` prints."""
        return {"conll_f1": self.conll_f1, **asdict(self)}

    def as_metrics(self, prefix: str = "", suffix: str = "") -> dict[str, float]:
        """Flat names for a run record: `{prefix}conll_f1{suffix}`, `{prefix}muc_recall{suffix}`."""
        flat = {f"{prefix}conll_f1{suffix}": self.conll_f1}
        for metric in fields(self):
            for part, value in asdict(getattr(self, metric.name)).items():
                flat[f"{prefix}{metric.name}_{part}{suffix}"] = value
        return flat


def score(key: Chains, response: Chains, *, singletons: bool = True) -> Scores:
    """Score chains of mentions, which may be any hashable values.

    A mention that only one side has counts against recall or precision, and a repeated one counts
    once, in its first chain; both are warned of. `singletons=False` first removes the chains of
    one mention from each side.
    """
    _, labels, repeats = label_mentions([key, response])
    warn_of_mismatches(["key", "response"], labels, repeats)
    return score_overlap(Overlap.of(*labels, singletons=singletons))


def score_labels(key: ArrayLike, response: ArrayLike, *, singletons: bool = True) -> Scores:
    """Score two (mentions,) arrays of chain labels over the same mentions."""
    labels = number_labels(key=key, response=response)
    return score_overlap(Overlap.of(*labels, singletons=singletons))


def score_overlap(overlap: Overlap, *, scopes: Indices | None = None) -> Scores:
    """Score a table. `scopes` numbers each mention's document, where no chain can leave one."""
    return Scores(
        muc=_muc(overlap),
        bcub=_bcub(overlap),
        ceafe=_ceafe(overlap),
        ceafm=_ceafm(overlap),
        blanc=_blanc(overlap, np.zeros_like(overlap.key) if scopes is None else scopes),
        lea=_lea(overlap),
    )


def _muc(o: Overlap) -> Score:
    """Vilain et al. 1995: sum (|K| - the parts that the response cuts K into) / sum (|K| - 1)."""
    kept = (o.shared - 1).sum()
    return Score.of(kept, (o.key_sizes - 1).sum(), kept, (o.response_sizes - 1).sum())


def _bcub(o: Overlap) -> Score:
    """Bagga and Baldwin 1998: sum |K & R|^2 / |K|, over the number of key mentions."""
    recalled = (o.shared**2 / o.key_sizes[o.rows]).sum()
    correct = (o.shared**2 / o.response_sizes[o.columns]).sum()
    return Score.of(recalled, o.key_sizes.sum(), correct, o.response_sizes.sum())


def _ceafe(o: Overlap) -> Score:
    """Luo 2005: sum 2 |K & R| / (|K| + |R|) in the best matching, over the number of key chains."""
    dice = o.dice
    total = dice[o.best_matching(dice)].sum()
    return Score.of(total, len(o.key_sizes), total, len(o.response_sizes))


def _ceafm(o: Overlap) -> Score:
    """Luo 2005: sum |K & R| in the best matching, over the number of key mentions."""
    total = o.shared[o.best_matching(o.shared)].sum()
    return Score.of(total, o.key_sizes.sum(), total, o.response_sizes.sum())


def _blanc(o: Overlap, scopes: Indices) -> Score:
    """Luo et al. 2014: the mean of the scores on links and on non-links, F1 included.

    Non-links are counted inside each scope. If the key has no pair of one sort, only the other
    sort is scored.
    """

    def pairs_sharing(labels: Indices) -> int:
        return _pairs(np.bincount(labels)).sum()

    in_key, in_response, in_both = o.key != ABSENT, o.response != ABSENT, o.cell != ABSENT
    links, key_links, response_links = (
        _pairs(sizes).sum() for sizes in (o.shared, o.key_sizes, o.response_sizes)
    )
    linked_by_either = pairs_sharing(o.key[in_both]) + pairs_sharing(o.response[in_both]) - links
    non_links = pairs_sharing(scopes[in_both]) - linked_by_either
    key_non_links = pairs_sharing(scopes[in_key]) - key_links
    response_non_links = pairs_sharing(scopes[in_response]) - response_links

    on_links = Score.of(links, key_links, links, response_links)
    on_non_links = Score.of(non_links, key_non_links, non_links, response_non_links)
    if not key_links or not key_non_links:
        return on_links if key_links else on_non_links
    return Score(
        (on_links.recall + on_non_links.recall) / 2,
        (on_links.precision + on_non_links.precision) / 2,
        (on_links.f1 + on_non_links.f1) / 2,
    )


def _lea(o: Overlap) -> Score:
    """Moosavi and Strube 2016: sum |K| links(K & R) / links(K), over the number of key mentions.

    A singleton has one link, to itself, which is found if it is a singleton on both sides.
    """
    key_sizes, response_sizes = o.key_sizes[o.rows], o.response_sizes[o.columns]
    found = _pairs(o.shared) + ((key_sizes == 1) & (response_sizes == 1))
    recalled, correct = (
        (sizes * found / np.maximum(_pairs(sizes), 1)).sum()
        for sizes in (key_sizes, response_sizes)
    )
    return Score.of(recalled, o.key_sizes.sum(), correct, o.response_sizes.sum())


def _pairs(sizes: Indices) -> Indices:
    return sizes * (sizes - 1) // 2


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
