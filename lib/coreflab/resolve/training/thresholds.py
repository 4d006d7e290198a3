"""Choosing on dev the thresholds down to which chains merge."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import KINDS, Kind

Judge = Callable[[Indices, Indices], float]
"""Scores the chains (second) of the mentions of one kind at some rows (first); higher is better."""

_CANDIDATES = np.array([*range(4, 92, 3), 93, 95, 96, 97, 98, 99]) / 100
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9


@dataclass(frozen=True)
class Choice:
    """Each kind's best threshold on dev, and its score there."""

    thresholds: dict[Kind, float]
    scores: dict[Kind, float]
    curves: dict[Kind, dict[float, float]]

    def metrics(self, prefix: str) -> dict[str, float]:
        """Flat names for a run record."""
        return {
            f"{prefix}{kind}_{name}": values[kind]
            for name, values in (("threshold", self.thresholds), ("dev_score", self.scores))
            for kind in self.scores
        }


def best_thresholds(
    cluster: Callable[[float], Indices], is_event: np.ndarray, judge: Judge
) -> Choice:
    """The curve over thresholds is flat and rough, so it is smoothed before its top is taken.

    A kind that dev lacks takes the other's threshold.
    """
    rows = {kind: np.flatnonzero(is_event == (kind == "event")) for kind in KINDS}
    curves: dict[Kind, dict[float, float]] = {kind: {} for kind in KINDS if len(rows[kind])}
    for threshold in _CANDIDATES.tolist():
        chains = cluster(threshold)
        for kind, curve in curves.items():
            curve[threshold] = judge(rows[kind], chains[rows[kind]])
    best = {}
    for kind, curve in curves.items():
        smooth = np.convolve(np.pad(list(curve.values()), 2, "edge"), _SMOOTHING, "valid")
        tops = _CANDIDATES[np.isclose(smooth, smooth.max())]
        best[kind] = float(tops[len(tops) // 2])
    thresholds = {kind: best.get(kind, next(iter(best.values()))) for kind in KINDS}
    return Choice(thresholds, {kind: curves[kind][best[kind]] for kind in best}, curves)
