"""Intervals and tests for CoNLL F1: of one response, of two, and of configurations over seeds.

Mentions are never resampled: their errors are not independent, and the metrics are defined on
whole chains. Each metric's numerators and denominators are computed once, on all the data, and
shared out among units, so a resample is a weighted sum. A chain that crosses topics gives each
topic the share of its mentions there, and a false link between topics costs what it costs in the
score without tying the two topics together.

A mean over seeds is uncertain twice over: other test topics would give another score, and so would
other seeds. The two variances are estimated apart and added, and Student's t, with Welch and
Satterthwaite's degrees of freedom, gives both the interval and the p-value. So the 95% interval
leaves out zero exactly when p < 0.05. A seed's luck on single topics enters both variances, which
errs on the side of caution.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from coreflab.arrays import Indices, dense_ranks, first_positions
from coreflab.clustering.chains import components
from coreflab.errors import CoreflabError
from coreflab.evaluation.overlap import ABSENT, Overlap, number_labels
from coreflab.evaluation.predictions import Chains

__all__ = ["Interval", "PairedTest", "confidence_interval", "paired_test"]

Unit = Literal["topics", "chains"]
Terms = NDArray[np.float64]
"""(..., 12): recalled, in key, correct and in response, for MUC, B-cubed and CEAF-e in turn."""
Method = Literal["paired over topics", "paired over chains", "unpaired", "Welch's t-test", "exact"]
Run = TypeVar("Run")
Contrast: TypeAlias = Sequence[tuple[float, Sequence[Sequence[Run]]]]
"""Weighted families of configurations, each configuration with a run for each of its seeds.

A family stands for the mean of its configurations, so `[(1, [a]), (-1, [b, c])]` is the score of
`a` minus the mean score of `b` and `c`.
"""

MIN_TOPICS = 6
"""With fewer topics a paired test cannot reach p < 0.05, whatever the scores: 2 / 2^5 = 0.06."""

_DRAWS = 1000
_EXCHANGES = 10_000
_WEIGHTS_AT_ONCE = 2_000_000  # bounds memory, however many units and resamples there are
_UPPER_QUANTILE = 0.975
_ROUNDING_ERROR = 1e-12
_LOGGED_DEGREES = 20  # runs do not log how many topics they resampled; ECB+ has 43


class Interval(NamedTuple):
    """Bounds on CoNLL F1, from 0 to 1."""

    low: float
    high: float


@dataclass(frozen=True, slots=True)
class PairedTest:
    """The first response's CoNLL F1 minus the second's, and how often chance gives as much."""

    difference: float
    p_value: float
    unit: Unit
    units: int


@dataclass(frozen=True, slots=True)
class Difference:
    """A difference of means, its 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float
    method: Method


class _Variance(NamedTuple):
    size: float
    degrees_of_freedom: float


def confidence_interval(
    key: ArrayLike,
    response: ArrayLike,
    *,
    units: ArrayLike | None = None,
    singletons: bool = True,
    level: float = 0.95,
    resamples: int = _DRAWS,
    seed: int = 0,
) -> Interval:
    """A bootstrap interval for the CoNLL F1 of two (mentions,) arrays of chain labels.

    `units` gives each mention's topic. Without it, or with fewer than `MIN_TOPICS` topics, chains
    are resampled. The interval covers the choice of test data, and not the seed of training.
    """
    labels, topics = _checked(units, key=key, response=response)
    overlap = Overlap.of(*labels, singletons=singletons)
    return bootstrap(overlap, topics, level=level, resamples=resamples, seed=seed)


def paired_test(
    key: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    units: ArrayLike | None = None,
    singletons: bool = True,
    resamples: int = _EXCHANGES,
    seed: int = 0,
) -> PairedTest:
    """A two-sided randomisation test of equal CoNLL F1; arguments as for `confidence_interval`."""
    (key, *responses), topics = _checked(units, key=key, first=first, second=second)
    one, other = (Overlap.of(key, labels, singletons=singletons) for labels in responses)
    return randomise(one, other, topics, resamples=resamples, seed=seed)


def paired_contrast(contrast: Contrast[Chains], *, singletons: bool = True) -> Difference:
    """A weighted sum of mean scores, with the variance over topics from the jackknife.

    Each topic is left out of all the runs at once; with few topics, the units are chains. A
    configuration with one run adds no variance for seeds, which is right only if none changes it.
    """
    configurations = _weighted(contrast)
    runs = _on_same_mentions([run for _, seeds in configurations for run in seeds])
    method: Method
    if len(np.unique(runs[0].units)) >= MIN_TOPICS:
        method = "paired over topics"
        terms = np.array([_terms_by_topic(run, singletons) for run in runs])
        terms = terms[:, terms.any(axis=(0, 2))]  # a topic may have had nothing but singletons
    else:
        overlaps = (Overlap.of(run.key, run.response, singletons=singletons) for run in runs)
        method, terms = "paired over chains", np.array(_terms_by_unit(None, *overlaps))
    totals = terms.sum(axis=1)  # (runs, 12), from (runs, units, 12)
    run_scores = _conll_f1(totals)
    run_weights = np.array([w / len(seeds) for w, seeds in configurations for _ in seeds])
    difference = float(run_weights @ run_scores)
    left_out = run_weights @ _conll_f1(totals[:, None] - terms)
    count = len(left_out)
    if count < 2:  # one unit says nothing about the spread
        return Difference(difference, -1.0, 1.0, 1.0, method)
    variances = [_Variance((count - 1) * left_out.var(), count - 1)]
    scores = iter(run_scores)
    for weight, seeds in configurations:
        variances.append(_seed_variance(weight, [next(scores) for _ in seeds]))
    return _t_test(difference, variances, method)


def unpaired_contrast(contrast: Contrast[Mapping[str, float]], metric: str) -> Difference:
    """A weighted sum of mean scores, with the variance over topics from the logged bounds.

    Each run is its metrics, and `metric` names a CoNLL F1 that was logged with its bounds. Families
    are taken as independent, and inside one nothing is taken to cancel out. So the interval is
    wider than a paired one.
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


def compare_samples(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Welch's t-test, for what is no CoNLL F1. A side with one value leaves the interval NaN."""
    difference = float(np.mean(first) - np.mean(second))
    if min(len(first), len(second)) < 2:
        return Difference(difference, np.nan, np.nan, np.nan, "Welch's t-test")
    variances = [_seed_variance(1, first), _seed_variance(1, second)]
    return _t_test(difference, variances, "Welch's t-test")


def bootstrap(
    overlap: Overlap,
    topics: Indices | None,
    *,
    level: float = 0.95,
    resamples: int = _DRAWS,
    seed: int,
) -> Interval:
    """Draw the topics, or without them the chains, with replacement.

    Plain percentiles are too narrow on a few dozen units, so they are moved outwards by as much
    as Student's t exceeds the normal: the expanded percentile interval.
    """
    if not 0 < level < 1:
        raise CoreflabError(f"The confidence level must lie between 0 and 1, like 0.95: {level}.")
    (terms,) = _terms_by_unit(topics, overlap)
    count, rng = len(terms), np.random.default_rng(seed)
    batches = _batches(resamples, count)
    if count < 2:
        return Interval(0.0, 1.0)  # one unit says nothing about the spread
    values = []
    for size in batches:
        drawn = rng.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * count).reshape(size, count)
        values.append(_conll_f1(times @ terms))
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - level) / 2))
    low, high = np.quantile(np.concatenate(values), [tail, 1 - tail])
    return Interval(float(low), float(high))


def randomise(
    first: Overlap,
    second: Overlap,
    topics: Indices | None,
    *,
    resamples: int = _EXCHANGES,
    seed: int,
) -> PairedTest:
    """Exchange the two responses on each unit with probability one half."""
    one, other = _terms_by_unit(topics, first, second)
    one_total, other_total, change = one.sum(0), other.sum(0), other - one
    difference = float(_conll_f1(one_total) - _conll_f1(other_total))
    rng, as_large = np.random.default_rng(seed), 0
    for size in _batches(resamples, len(one)):
        moved = rng.integers(2, size=(size, len(one)), dtype=bool) @ change
        chance = _conll_f1(one_total + moved) - _conll_f1(other_total - moved)
        as_large += int((np.abs(chance) >= abs(difference) - 1e-9).sum())
    p_value = (as_large + 1) / (resamples + 1)  # the observed assignment is one of them
    return PairedTest(difference, p_value, "chains" if topics is None else "topics", len(one))


def _checked(units: ArrayLike | None, **sides: ArrayLike) -> tuple[list[Indices], Indices | None]:
    """The sides' chain numbers, and the topic numbers if there are enough to resample."""
    if units is None:
        return number_labels(**sides), None
    *labels, topics = number_labels(**sides, units=units)
    return labels, topics if topics.max(initial=0) + 1 >= MIN_TOPICS else None


def _on_same_mentions(runs: list[Chains]) -> list[Chains]:
    """Where runs differ in their spurious mentions, each gets all the others' too, as absent."""

    def agree(keys: list[Indices], units: list[Indices]) -> bool:
        return all(np.array_equal(each, arrays[0]) for arrays in (keys, units) for each in arrays)

    if agree([run.key for run in runs], [run.units for run in runs]):
        return runs
    keys = [run.key[run.key != ABSENT] for run in runs]
    if not agree(keys, [run.units[run.key != ABSENT] for run in runs]):
        raise CoreflabError(
            "These runs were scored on different mentions, chains or topics, so they cannot be "
            "paired. Compare runs of one corpus, split and view."
        )
    size = len(keys[0])
    units = np.concatenate([runs[0].units[:size], *(run.units[size:] for run in runs)])
    key, start, aligned = np.append(keys[0], np.full(len(units) - size, ABSENT)), size, []
    for run in runs:
        response, end = np.full(len(units), ABSENT), start + len(run.key) - size
        response[np.r_[:size, start:end]] = run.response
        aligned.append(Chains(key, response, units))
        start = end
    return aligned


def _batches(resamples: int, units: int) -> list[int]:
    if resamples < 1:
        raise CoreflabError(f"The number of resamples must be at least 1: {resamples}.")
    size = max(_WEIGHTS_AT_ONCE // max(units, 1), 1)
    return [min(size, resamples - done) for done in range(0, resamples, size)]


def _terms_by_unit(topics: Indices | None, *overlaps: Overlap) -> list[Terms]:
    """Each response's (units, 12) terms, over the units that hold a scored mention."""
    scored = np.any([(o.key != ABSENT) | (o.response != ABSENT) for o in overlaps], axis=0)
    units = _chain_units(*overlaps) if topics is None else topics
    units = dense_ranks(units[scored])
    return [
        np.column_stack([np.bincount(units, term[scored]) for term in _terms_by_mention(o)])
        for o in overlaps
    ]


def _terms_by_mention(o: Overlap) -> list[NDArray[np.float64]]:
    """Twelve (mentions,) arrays: what a cell or a chain adds to `Terms`, split evenly inside it."""

    def spread(totals: NDArray[np.number], sizes: Indices, owner: Indices) -> NDArray[np.float64]:
        return np.append(totals / sizes, 0.0)[owner]  # ABSENT indexes the last

    dice, matched = o.dice, np.zeros(len(o.shared))
    cells = o.best_matching(dice)
    matched[cells] = dice[cells]
    keys, responses, squares = o.key_sizes, o.response_sizes, o.shared**2
    muc = o.shared - 1, keys - 1, o.shared - 1, responses - 1
    bcub = squares / keys[o.rows], keys, squares / responses[o.columns], responses
    ceafe = matched, np.ones_like(keys), matched, np.ones_like(responses)
    return [
        term
        for recalled, in_key, correct, in_response in (muc, bcub, ceafe)
        for term in (
            spread(recalled, o.shared, o.cell),
            spread(in_key, keys, o.key),
            spread(correct, o.shared, o.cell),
            spread(in_response, responses, o.response),
        )
    ]


def _chain_units(*overlaps: Overlap) -> Indices:
    """A unit for each mention: its key chain, together with those that a response merged it with.

    A merger is one mistake, and counting it once for each chain would overstate the evidence.
    Only the response chain with the most of a key chain's mentions joins it to others, so that
    stray mentions do not string the whole corpus together.
    """
    key = overlaps[0].key
    mentions = np.arange(len(key))
    in_key = key != ABSENT
    first_in_key_chain = _first_member(key)
    links = [np.column_stack([mentions, first_in_key_chain])]
    for o in overlaps:
        largest_first = np.lexsort((-o.shared, o.rows))
        main_cells = largest_first[first_positions(o.rows[largest_first])]
        joins = np.isin(o.cell, main_cells) | ~in_key
        links.append(
            np.column_stack([mentions, _first_member(np.where(joins, o.response, ABSENT))])
        )
    units = components(np.concatenate(links), len(key))
    # A response that lumps much of the corpus together would leave too little to resample.
    lumped = np.bincount(units)[units] * MIN_TOPICS > len(key)
    return np.where(lumped, len(key) + first_in_key_chain, units)


def _first_member(labels: Indices) -> Indices:
    """The first mention of each mention's chain; an absent mention stands for itself."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.where(labels == ABSENT, np.arange(len(labels)), first[inverse])


def _conll_f1(terms: Terms) -> NDArray[np.float64]:
    def ratio(part: Terms, whole: Terms) -> Terms:
        return np.divide(part, whole, out=np.zeros(part.shape), where=whole > 1e-9)

    recalled, in_key, correct, in_response = (terms[..., part::4] for part in range(4))
    recall, precision = ratio(recalled, in_key), ratio(correct, in_response)
    # Where chains cross units, a resample can hold a cell's share without all of its chain's.
    return ratio(2 * recall * precision, recall + precision).mean(-1).clip(0, 1)


@lru_cache(maxsize=512)  # a report compares each run with several others
def _terms_by_topic(run: Chains, singletons: bool) -> Terms:
    """For every topic, also one without a scored mention, so that all runs have the same rows."""
    overlap = Overlap.of(run.key, run.response, singletons=singletons)
    topics = dense_ranks(run.units)
    return np.column_stack([np.bincount(topics, term) for term in _terms_by_mention(overlap)])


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
