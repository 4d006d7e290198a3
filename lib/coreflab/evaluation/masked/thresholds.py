"""Choosing, on validation pairs, the score from which a pair counts as a link."""

import numpy as np

from coreflab.arrays import Floats, Indices


def most_accurate(links: Floats, non_links: Floats) -> float:
    """The threshold that decides the most pairs rightly, given the scores of each class."""
    thresholds, found, false = _sweep(links, non_links)
    return float(thresholds[np.argmax(found - false)])


def best_f1(links: Floats, non_links: Floats, *, odds: float) -> float:
    """The threshold with the best pairwise F1 when each non-link stands for `odds` of them."""
    thresholds, found, false = _sweep(links, non_links)
    return float(thresholds[np.argmax(found / (found + odds * false + len(links)))])


def weighted_f1(links: Floats, non_links: Floats, threshold: float, *, odds: float) -> float:
    """The F1 that `best_f1` maximises, at one threshold."""
    found, false = (links >= threshold).sum(), (non_links >= threshold).sum()
    return float(2 * found / (found + odds * false + len(links)))


def _sweep(links: Floats, non_links: Floats) -> tuple[Floats, Indices, Indices]:
    """Thresholds between neighbouring scores, strictest first, and what each one accepts."""
    scores = np.unique(np.concatenate([links, non_links]).astype(np.float64))
    scores = scores[np.isfinite(scores)][::-1]
    if not len(scores):
        scores = np.zeros(1)
    edges = np.concatenate([scores[:1] + 1, scores, scores[-1:] - 1])
    thresholds = (edges[:-1] + edges[1:]) / 2

    def accepted(values: Floats) -> Indices:
        return len(values) - np.searchsorted(np.sort(values).astype(np.float64), thresholds)

    return thresholds, accepted(links), accepted(non_links)
