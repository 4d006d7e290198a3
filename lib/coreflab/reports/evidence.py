"""Measured differences between results, and the verdict that several of them give together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.stats import ttest_ind

from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.comparison import Difference, paired_contrast, unpaired_contrast
from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.reports.claims import NotRun, Outcome
from coreflab.reports.results import VIEWS, Result
from coreflab.tracking import RunRecord

LoadPredictions = Callable[[RunRecord], Predictions | None]
Family = Sequence[Result]
"""Results that count as the mean of their scores."""

TESTS_NOTE = (
    "A difference is in points of CoNLL F1, with its 95% interval and two-sided p-value. They "
    "cover the test topics and the seeds, and are not corrected for the number of comparisons. The "
    "test is paired over topics (or chains, where topics are few). Where some runs kept no "
    "predictions it is unpaired, which is more cautious, and marked †."
)
VERDICTS_NOTE = (
    "A difference is clear if its interval leaves out zero. A claim holds if all its differences "
    "are clearly for it. It does not hold if one is clearly against it and none leans its way. If "
    "none is clear there is no clear difference, and any other outcome is mixed."
)


class Comparer:
    """Differences in CoNLL F1, which are paired wherever all the runs kept their predictions."""

    def __init__(self, load: LoadPredictions | None = None) -> None:
        self._load = load or (lambda record: None)
        self._views: dict[str, dict[str, Chains]] = {}

    def lead(self, first: Family, second: Family, view: str = "hard") -> Difference:
        return self.contrast([(1, first), (-1, second)], view)

    def contrast(self, families: Sequence[tuple[float, Family]], view: str = "hard") -> Difference:
        """The weighted sum of the families' mean scores."""

        def of_each_run(read: Callable[[RunRecord], Any]) -> list[tuple[float, list[list[Any]]]]:
            return [(w, [list(map(read, r.runs)) for r in family]) for w, family in families]

        results = [result for _, family in families for result in family]
        try:
            if self.is_paired(results, view):
                return paired_contrast(of_each_run(lambda run: self._kept(run)[view]))
            metric = results[0].logged_name(VIEWS[view])
            return unpaired_contrast(of_each_run(lambda run: run.metrics), metric)
        except CoreflabError as error:
            raise NotRun(str(error)) from error

    def is_paired(self, results: Family, view: str) -> bool:
        """Whether all the runs kept their predictions, of a view or of a kind of mention."""
        return all(view in self._kept(run) for result in results for run in result.runs)

    def _kept(self, run: RunRecord) -> dict[str, Chains]:
        if run.run_id not in self._views:
            try:
                predictions = self._load(run)
            except CoreflabError as error:
                warn(f"The tests of run {run.run_id} are unpaired. {error}")
                predictions = None
            self._views[run.run_id] = predictions.views if predictions else {}
        return self._views[run.run_id]


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _sentence(subject: str, figures: Sequence[float], p_value: float, form: str) -> str:
    difference, low, high = (f"{figure:+{form}}" for figure in figures)
    p = "< 0.001" if p_value < 0.001 else f"= {p_text(p_value)}"
    return f"{subject}: {difference} ({low} to {high}, p {p})"


@dataclass(frozen=True)
class Evidence:
    """One difference, in words. It is positive where it speaks for the claim."""

    sentence: str
    difference: float
    is_clear: bool

    @classmethod
    def of_scores(cls, subject: str, found: Difference, *, margin: float = 0) -> "Evidence":
        """With a `margin`, the claim allows the difference to be that far below zero."""
        points = [100 * figure for figure in (found.difference, found.low, found.high)]
        mark = "†" if found.method == "unpaired" else ""
        sentence = f"{_sentence(subject, points, found.p_value, '.1f')}{mark}."
        return cls(sentence, found.difference + margin, not found.low <= -margin <= found.high)

    @classmethod
    def of_samples(
        cls, subject: str, first: Sequence[float], second: Sequence[float], form: str
    ) -> "Evidence":
        """The difference of two means, by Welch's t-test."""
        if min(len(first), len(second)) < 2:
            raise NotRun(f"{subject}: a test needs two values on each side.")
        difference = sum(first) / len(first) - sum(second) / len(second)
        if len(set(first)) == len(set(second)) == 1:  # counts, which no seed changes
            return cls(f"{subject}: {difference:+{form}} (exact).", difference, difference != 0)
        test = ttest_ind(first, second, equal_var=False)
        figures = [difference, *test.confidence_interval()]
        sentence = f"{_sentence(subject, figures, test.pvalue, form)}."
        return cls(sentence, difference, test.pvalue < 0.05)


def weigh(evidence: Sequence[Evidence]) -> Outcome:
    """The verdict that `VERDICTS_NOTE` describes."""
    if not any(piece.is_clear for piece in evidence):
        verdict = "no clear difference"
    elif all(piece.is_clear and piece.difference > 0 for piece in evidence):
        verdict = "holds"
    elif all(piece.difference <= 0 for piece in evidence):
        verdict = "does not hold"
    else:
        verdict = "mixed"
    return Outcome(verdict, " ".join(piece.sentence for piece in evidence))
