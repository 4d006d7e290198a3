"""Whether confidences mean what they say."""

import numpy as np

from coreflab.arrays import Floats

BINS = 10


def reliability(confidences: Floats, correctness: Floats, prefix: str = "") -> dict[str, float]:
    """For each tenth of the scale that has mentions, their share, confidence and correctness.

    `calibration_error` is the mean distance between the last two, weighted by the first.
    """
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    metrics: dict[str, float] = {}
    error = 0.0
    for number in np.unique(bins):
        inside = bins == number
        share = inside.mean()
        claimed, right = confidences[inside].mean(), correctness[inside].mean()
        error += share * abs(claimed - right)
        values = {"share": share, "confidence": claimed, "correct": right}
        metrics |= {f"{prefix}bin_{number}_{name}": float(value) for name, value in values.items()}
    return metrics | {f"{prefix}calibration_error": float(error)}
