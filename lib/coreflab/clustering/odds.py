"""Probabilities moved by a factor on their odds."""

from coreflab.arrays import Floats


def with_odds(probabilities: Floats, factor: Floats | float) -> Floats:
    """The probabilities whose odds are `factor` times these."""
    raised = probabilities * factor
    return raised / (raised + 1 - probabilities)


def scaled(scores: Floats, thresholds: Floats) -> Floats:
    """The scores with their odds shifted, so that the threshold falls on 0.5."""
    return with_odds(scores.clip(0, 1), (1 - thresholds) / thresholds)
