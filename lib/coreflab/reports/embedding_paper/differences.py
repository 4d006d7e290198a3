"""Differences between results, each with the best interval that the runs allow."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from coreflab.corpus.documents import METRIC_PREFIXES, Kind
from coreflab.reports.claims import NotRun
from coreflab.reports.embedding_paper.rows import label
from coreflab.reports.evidence import Comparer, Evidence
from coreflab.reports.results import Result


class Term(NamedTuple):
    """One term of a weighted sum of results' scores."""

    result: Result
    weight: float = 1


Sum = Sequence[Term]

INTERVALS_NOTE = (
    "A difference comes with its 95% interval and two-sided p-value, which are not corrected for "
    "the number of comparisons. Where all the runs kept their predictions, the test is paired "
    "over topics and also covers the seeds, if there are several. Otherwise it is marked ‡, and "
    "covers the seeds alone (Welch's t-test), so it says nothing of other topics."
)


def values(result: Result, metric: str) -> list[float]:
    """A value for each seed."""
    if not (found := result.values(metric)):
        raise NotRun(f"Not run: {label(result)} has no {metric}")
    return found


def points(result: Result, kind: Kind) -> list[float]:
    """Each seed's CoNLL F1 in percent."""
    return [100 * score for score in values(result, f"{METRIC_PREFIXES[kind]}conll_f1")]


def seed_points(terms: Sum, kind: Kind) -> list[float]:
    """The sum for each seed that all the results have."""
    weighted = [[term.weight * score for score in points(term.result, kind)] for term in terms]
    return [sum(scores) for scores in zip(*weighted, strict=False)]


def lead(subject: str, first: Sum, second: Sum, kind: Kind, comparer: Comparer) -> Evidence:
    """By how many points of CoNLL F1 the first sum exceeds the second."""
    ours, theirs = seed_points(first, kind), seed_points(second, kind)
    if not comparer.is_paired([term.result for term in (*first, *second)], kind):
        return over_seeds(subject, ours, theirs)
    families = [(term.weight, [term.result]) for term in first]
    families += [(-term.weight, [term.result]) for term in second]
    return Evidence.of_scores(subject, comparer.contrast(families, kind))


def over_seeds(
    subject: str, first: Sequence[float], second: Sequence[float], form: str = ".1f"
) -> Evidence:
    """The difference of two means over seeds. With one seed it has no interval and is not clear."""
    if min(len(first), len(second)) < 2:
        difference = fmean(first) - fmean(second)
        sentence = f"{subject}: {difference:+{form}} (one seed, so no interval)."
        return Evidence(sentence, difference, is_clear=False)
    with warnings.catch_warnings():
        # scipy mistakes a side that no seed changes, such as a published figure, for lost digits.
        warnings.filterwarnings("ignore", "Precision loss")
        found = Evidence.of_samples(subject, first, second, form)
    return replace(found, sentence=f"{found.sentence.removesuffix('.')}‡.")
