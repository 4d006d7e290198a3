"""The difference in CoNLL F1 between two configurations, across all their seeds.

A mean over seeds is uncertain twice over: other test topics would give another score, and so would
other seeds. The two variances are estimated apart and added, and Student's t, with Welch and
Satterthwaite's degrees of freedom, gives both the interval and the p-value. So the 95% interval
leaves out zero exactly when p < 0.05. A seed's luck on single topics enters both variances, which
errs on the side of caution.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from coreflab.errors import CoreflabError
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.significance import jackknife

__all__ = ["Difference", "compare_scores", "compare_seeds"]

Method = Literal["paired over topics", "paired over chains", "unpaired"]
Metrics = Mapping[str, float]
Run = TypeVar("Run")
Contrast: TypeAlias = Sequence[tuple[float, Sequence[Sequence[Run]]]]
"""Weighted families of configurations, each configuration with a run for each of its seeds.

A family stands for the mean of its configurations, so `[(1, [a]), (-1, [b, c])]` is the score of
`a` minus the mean score of `b` and `c`.
"""

_UPPER_QUANTILE = 0.975
_ROUNDING_ERROR = 1e-12
_LOGGED_DEGREES = 20  # runs do not log how many topics they resampled; ECB+ has 43


@dataclass(frozen=True, slots=True)
class Difference:
    """A difference of mean CoNLL F1 (from -1 to 1), its 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float
    method: Method


class _Variance(NamedTuple):
    size: float
    degrees_of_freedom: float


def compare_seeds(first: Sequence[Chains], second: Sequence[Chains]) -> Difference:
    """The mean CoNLL F1 of the first runs minus that of the second, paired over topics.

    Each side holds one view's chains for each of its seeds. With few topics the units are chains.
    A side with one run adds no variance for seeds, which is right only if no seed changes it.
    """
    return paired_contrast([(1, [first]), (-1, [second])])


def compare_scores(
    first: Sequence[Metrics], second: Sequence[Metrics], metric: str = "conll_f1"
) -> Difference:
    """As `compare_seeds`, for runs that kept no predictions, from each run's logged metrics.

    `metric` names a CoNLL F1 that was logged with its bounds, such as `conll_f1_hard`. Topics that
    are hard for both sides cannot cancel out here, so the interval is wider than a paired one.
    """
    return unpaired_contrast([(1, [first]), (-1, [second])], metric)


def paired_contrast(contrast: Contrast[Chains]) -> Difference:
    """A weighted sum of mean scores, with the variance over topics from the jackknife."""
    configurations = _weighted(contrast)
    runs = [run for _, seeds in configurations for run in seeds]
    key, units = runs[0].key, runs[0].units
    if not all(np.array_equal(run.key, key) and np.array_equal(run.units, units) for run in runs):
        raise CoreflabError(
            "These runs were scored on different mentions, chains or topics, so they cannot be "
            "paired. Compare runs of one corpus, split and view."
        )
    found = jackknife(key, [run.response for run in runs], units=units)
    method: Method = "paired over topics" if found.unit == "topics" else "paired over chains"
    run_weights = np.array([w / len(seeds) for w, seeds in configurations for _ in seeds])
    difference, left_out = float(run_weights @ found.scores), run_weights @ found.left_out
    count = len(left_out)
    if count < 2:  # one unit says nothing about the spread
        return Difference(difference, -1.0, 1.0, 1.0, method)
    variances = [_Variance((count - 1) * left_out.var(), count - 1)]
    scores = iter(found.scores)
    for weight, seeds in configurations:
        variances.append(_seed_variance(weight, [next(scores) for _ in seeds]))
    return _t_test(difference, variances, method)


def unpaired_contrast(contrast: Contrast[Metrics], metric: str) -> Difference:
    """A weighted sum of mean scores, with the variance over topics from the logged bounds.

    Families are taken as independent. Inside a family nothing is taken to cancel out.
    """
    low, high = (metric.replace("conll_f1", f"conll_f1_{end}") for end in ("low", "high"))
    difference, variances = 0.0, []
    for weight, seeds in _weighted(contrast):
        for name in (metric, low, high):
            if "conll_f1" not in name or not all(np.isfinite(r.get(name, np.nan)) for r in seeds):
                raise CoreflabError(
                    f"A run has no CoNLL F1 or bound named {name}. Choose a score that all the "
                    "runs logged with its interval."
                )
        scores = [run[metric] for run in seeds]
        difference += weight * float(np.mean(scores))
        variances.append(_seed_variance(weight, scores))
    for weight, family in contrast:
        width = np.mean([np.mean([run[high] - run[low] for run in seeds]) for seeds in family])
        standard_error = width / 2 / ndtri(_UPPER_QUANTILE)
        variances.append(_Variance((weight * standard_error) ** 2, _LOGGED_DEGREES))
    return _t_test(difference, variances, "unpaired")


def _weighted(contrast: Contrast[Run]) -> list[tuple[float, Sequence[Run]]]:
    """Each configuration's runs, with its share of its family's weight."""
    if not all(family and all(family) for _, family in contrast):
        raise CoreflabError("One side of the comparison has no runs. Give each at least one.")
    return [(weight / len(family), seeds) for weight, family in contrast for seeds in family]


def _seed_variance(weight: float, scores: Sequence[float]) -> _Variance:
    if len(scores) == 1:
        return _Variance(0.0, 1)
    return _Variance(weight**2 * float(np.var(scores, ddof=1)) / len(scores), len(scores) - 1)


def _t_test(difference: float, variances: Sequence[_Variance], method: Method) -> Difference:
    total = sum(variance.size for variance in variances)
    if np.sqrt(total) < _ROUNDING_ERROR:
        if abs(difference) < _ROUNDING_ERROR:
            return Difference(0.0, 0.0, 0.0, 1.0, method)
        return Difference(difference, difference, difference, 0.0, method)
    degrees = total**2 / sum(v.size**2 / v.degrees_of_freedom for v in variances)
    margin = float(stdtrit(degrees, _UPPER_QUANTILE) * np.sqrt(total))
    p_value = float(2 * stdtr(degrees, -abs(difference) / np.sqrt(total)))
    return Difference(difference, difference - margin, difference + margin, p_value, method)
