"""Pair scores into chains, where the user's chains may be merged."""

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import UNKNOWN, BlockScores
from coreflab.clustering.chains import components

_SURE = 6  # times the threshold's odds; chosen on ECB+ dev, as was the rise below


def with_odds(probabilities: Floats, factor: Floats | float) -> Floats:
    """The probabilities whose odds are `factor` times these."""
    raised = probabilities * factor
    return raised / (raised + 1 - probabilities)


def scaled(scores: Floats, thresholds: Floats) -> Floats:
    """The scores with their odds shifted, so that the threshold falls on 0.5."""
    return with_odds(scores.clip(0, 1), (1 - thresholds) / thresholds)


def merged_chains(scores: BlockScores, thresholds: Floats, given: Indices) -> Indices:
    """Chains that hold each `given` one whole, and may hold several.

    A given link often joins two wordings, and a mean over both would hide that each has close
    matches. So the surest chains are made first, and the given ones join them. The more mentions
    have a chain, the fewer links are left to find, and the higher the threshold for the rest.
    """
    labelled = np.flatnonzero(given != UNKNOWN)
    if not len(labelled):
        return scores.chains(thresholds)
    sure, size = scores.chains(with_odds(thresholds, _SURE)), len(given)
    ties = np.column_stack([sure[labelled], size + given[labelled]])
    start = components(ties, size + given.max() + 1)[sure]
    stricter = with_odds(thresholds, 1 + len(labelled) / size)
    return scores.chains(stricter, given=start, merge_given=True)
