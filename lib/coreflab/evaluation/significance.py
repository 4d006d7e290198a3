"""A confidence interval and a paired test for CoNLL F1, by resampling topics or chains.

Mentions are never resampled: their errors are not independent, and the metrics are defined on
whole chains. Each metric's numerators and denominators are computed once, on all the data, and
shared out among units, so a resample is a weighted sum. A chain that crosses topics gives each
topic the share of its mentions there, and a false link between topics costs what it costs in the
score without tying the two topics together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtrit

from coreflab.arrays import Indices, dense_ranks, first_positions
from coreflab.clustering.chains import components
from coreflab.errors import CoreflabError
from coreflab.evaluation.overlap import ABSENT, Overlap, number_labels

__all__ = ["Interval", "PairedTest", "confidence_interval", "paired_test"]

Unit = Literal["topics", "chains"]
Terms = NDArray[np.float64]
"""(..., 12): recalled, in key, correct and in response, for MUC, B-cubed and CEAF-e in turn."""

MIN_TOPICS = 6
"""With fewer topics a paired test cannot reach p < 0.05, whatever the scores: 2 / 2^5 = 0.06."""

_DRAWS = 1000
_EXCHANGES = 10_000
_WEIGHTS_AT_ONCE = 2_000_000  # bounds memory, however many units and resamples there are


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


class Jackknife(NamedTuple):
    """The CoNLL F1 of several responses on all the data, and without each unit in turn."""

    scores: NDArray[np.float64]  # (responses,)
    left_out: NDArray[np.float64]  # (responses, units)
    unit: Unit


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


def jackknife(
    key: ArrayLike, responses: Sequence[ArrayLike], *, units: ArrayLike | None = None
) -> Jackknife:
    """Leave out each unit from all the responses at once; `units` as for `confidence_interval`."""
    named = {f"response {number}": labels for number, labels in enumerate(responses, start=1)}
    (key, *numbered), topics = _checked(units, key=key, **named)
    terms = np.array(_terms_by_unit(topics, *(Overlap.of(key, labels) for labels in numbered)))
    totals = terms.sum(axis=1)
    left_out = _conll_f1(totals[:, None] - terms)
    return Jackknife(_conll_f1(totals), left_out, "chains" if topics is None else "topics")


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
