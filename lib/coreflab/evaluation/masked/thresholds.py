"""Choosing, on validation pairs, the score from which a pair counts as a link."""

from typing import NamedTuple

import numpy as np

from coreflab.arrays import Floats, Indices


class _Candidates(NamedTuple):
    """Thresholds, strictest first, and how many links and non-links each one accepts."""

    thresholds: Floats
    true_positives: Indices
    false_positives: Indices


def most_accurate(links: Floats, non_links: Floats) -> float:
    """The threshold that decides the most pairs rightly, given the scores of each class."""
    candidates = _candidates(links, non_links)
    best = np.argmax(candidates.true_positives - candidates.false_positives)
    return float(candidates.thresholds[best])


def best_f1(links: Floats, non_links: Floats, *, odds: float) -> float:
    """The threshold with the best pairwise F1 when each non-link stands for `odds` of them."""
    candidates = _candidates(links, non_links)
    f1 = _f1(candidates.true_positives, odds * candidates.false_positives, len(links))
    return float(candidates.thresholds[np.argmax(f1)])


def weighted_f1(links: Floats, non_links: Floats, threshold: float, *, odds: float) -> float:
    """The F1 that `best_f1` maximises, at one threshold."""
    true_positives, false_positives = (links >= threshold).sum(), (non_links >= threshold).sum()
    return float(_f1(true_positives, odds * false_positives, len(links)))


def _f1(true_positives: Indices, false_positives: Floats, links: int) -> Floats:
    return 2 * true_positives / (true_positives + false_positives + links)


def _candidates(links: Floats, non_links: Floats) -> _Candidates:
    """One threshold between each two neighbouring scores, and one beyond either end."""
    scores = np.unique(np.concatenate([links, non_links]).astype(np.float64))
    scores = scores[np.isfinite(scores)][::-1]
    if not len(scores):
        scores = np.zeros(1)
    edges = np.concatenate([scores[:1] + 1, scores, scores[-1:] - 1])
    thresholds = (edges[:-1] + edges[1:]) / 2

    def accepted(values: Floats) -> Indices:
        return len(values) - np.searchsorted(np.sort(values).astype(np.float64), thresholds)

    return _Candidates(thresholds, accepted(links), accepted(non_links))
