"""A paper's claims, the differences that bear on each, and the verdict that follows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from coreflab.errors import CoreflabError
from coreflab.evaluation.significance import Difference, compare_samples
from coreflab.reports.notes import TESTS_NOTE
from coreflab.reports.pages import Part
from coreflab.reports.queries import ID, means
from coreflab.reports.tables import (
    NO_VALUE,
    PERCENT,
    Column,
    Row,
    Table,
    joined,
    markdown_text,
    number,
)
from coreflab.tracking.comparing import Comparer
from coreflab.tracking.frame import SCORES

Terms = Sequence[tuple[float, pd.DataFrame]]
"""A weighted sum of the mean scores of some runs."""

_MARKS = {"unpaired": "†", "Welch's t-test": "‡"}
_NOTES = (
    TESTS_NOTE,
    "A test that is marked ‡ is Welch's t-test over seeds or models, and says nothing of other "
    "topics. It has no interval with one seed.",
    "A difference is clear if its interval leaves out zero. A claim holds if all its differences "
    "are clearly for it. It does not hold if one is clearly against it and none leans its way. If "
    "none is clear there is no clear difference, and any other outcome is mixed.",
)


class NotRun(Exception):
    """A claim needs a result that the store lacks."""


@dataclass(frozen=True)
class Evidence:
    """Two values and their difference. It speaks for the claim where it exceeds `bound`."""

    compared: str
    first: float
    second: float
    found: Difference
    form: str = PERCENT
    bound: float = 0
    rests_on: tuple[str, ...] = ()  # how the runs fall short of the paper's models


@dataclass(frozen=True)
class Claim:
    """`test` says when it holds, and `evidence` takes the paper's own view of the runs."""

    statement: str
    test: str
    evidence: Callable[[Any], Iterable[Evidence]]


def claim(claims: list[Claim], statement: str, test: str) -> Callable[[Any], None]:
    """Add to `claims` the claim whose evidence the decorated function yields."""
    return lambda evidence: claims.append(Claim(statement, test, evidence))


def required(runs: pd.DataFrame, metric: str) -> pd.Series:
    """Each configuration's mean of a metric that a claim cannot do without."""
    if (found := means(runs, metric)).empty or found.isna().any():
        raise NotRun(f"Some runs lack {metric}")
    return found


def lead(compared: str, first: Terms, second: Terms, view: str, comparer: Comparer) -> Evidence:
    """By how much the first sum exceeds the second in CoNLL F1."""
    one, other = (
        sum(weight * required(runs, SCORES[view]).mean() for weight, runs in terms)
        for terms in (first, second)
    )
    try:
        found = comparer.contrast([*first, *((-weight, runs) for weight, runs in second)], view)
    except CoreflabError as error:
        raise NotRun(str(error)) from error
    return Evidence(
        compared, one, other, found, rests_on=limits(*(r for _, r in [*first, *second]))
    )


def gap(
    compared: str, first: pd.DataFrame, second: pd.DataFrame, metric: str, form: str
) -> Evidence:
    """The difference in any metric: over the seeds of two models, or the models of two families."""
    samples = []
    for runs in (first, second):
        of_models = required(runs, metric)
        samples.append(of_models if runs[ID].nunique() > 1 else runs[metric].dropna())
    one, other = samples
    found = compare_samples(list(one), list(other))
    return Evidence(compared, one.mean(), other.mean(), found, form, rests_on=limits(first, second))


def exact(compared: str, first: float, second: float, form: str, bound: float = 0) -> Evidence:
    """The difference of two numbers that chance has no part in."""
    found = Difference(first - second, first - second, first - second, math.nan, "exact")
    return Evidence(compared, first, second, found, form, bound)


def limits(*sides: pd.DataFrame) -> tuple[str, ...]:
    """All that the runs' column `rests_on` lists, if they have it."""
    listed = (text for runs in sides for text in runs.get("rests_on", ()) if pd.notna(text))
    return tuple(dict.fromkeys(limit for text in listed for limit in text.split("; ") if limit))


def verdict(evidence: Sequence[Evidence]) -> str:
    clear = [piece.found.low > piece.bound or piece.found.high < piece.bound for piece in evidence]
    in_favour = [piece.found.difference > piece.bound for piece in evidence]
    if not any(clear):
        return "no clear difference"
    if all(clear) and all(in_favour):
        return "holds"
    return "mixed" if any(in_favour) else "does not hold"


def findings(
    name: str, title: str, claims: Sequence[Claim], studies: Mapping[str, Any], notes: Sequence[str]
) -> Iterator[Part]:
    """The verdicts at a glance, then a paragraph and a table for each claim, and the notes.

    Each claim is tested on each of `studies`, whose keys are their headings.
    """
    verdicts: list[dict[str, str]] = []
    details: list[Part] = []
    for place, tested in enumerate(claims, start=1):
        verdicts.append({"Claim": tested.statement})
        sentences, rows, rests_on = [markdown_text(tested.test)], [], []
        for heading, study in studies.items():
            try:
                evidence = list(tested.evidence(study))
                outcome, cause = verdict(evidence), ""
            except NotRun as missing:
                evidence, outcome, cause = [], "not tested", f" {str(missing).rstrip('.')}."
            verdicts[-1][heading] = outcome
            sentences.append(f"{heading}: **{outcome}**. {markdown_text(cause)}".strip())
            rows += [{"study": heading, **asdict(e), **asdict(e.found)} for e in evidence]
            rests_on += [limit for piece in evidence for limit in piece.rests_on]
        if rests_on:
            stand_ins = list(dict.fromkeys(limit for limit in rests_on if " for " in limit))
            others = sorted({*rests_on} - {*stand_ins})
            verdicts[-1]["Rests on"] = ", ".join(["stand-ins", *others] if stand_ins else others)
            sentences.append(markdown_text(f"This rests on {', '.join(stand_ins + others)}."))
        details += [f"### {markdown_text(tested.statement)}", " ".join(sentences)]
        if rows:
            data = pd.DataFrame(rows).drop(columns=["found", "rests_on"])
            columns = ({"Models": "study"} if len(studies) > 1 else {}) | _EVIDENCE
            details.append(Table(f"{name}_{place}", tested.statement, data, columns, titled=False))
    yield Table(name, title, pd.DataFrame(verdicts))
    yield from details
    yield "### How to read these"
    yield "\n".join(f"- {markdown_text(note)}" for note in [*notes, *_NOTES])


def leads(
    pairs: Iterable[tuple[pd.DataFrame, pd.DataFrame]], view: str, comparer: Comparer
) -> pd.DataFrame:
    """A row for each pair, with the first's lead in columns such as `difference_hard`."""
    rows = []
    for first, second in pairs:
        try:
            is_itself = set(first[ID]) == set(second[ID])
            rows.append({} if is_itself else asdict(comparer.lead(first, second, view)))
        except CoreflabError:  # a side was not run, or not scored in this view
            rows.append({})
    return pd.DataFrame(rows).add_suffix(f"_{view}")


def lead_column(suffix: str) -> Column:
    """A difference of `leads` with its interval."""
    difference = number(f"difference{suffix}", "+%")
    interval = joined(f"low{suffix}", "to", f"high{suffix}", "+%")

    def cell(row: Row) -> str:
        is_known = pd.notna(row.get(f"low{suffix}"))
        return f"{difference(row)} ({interval(row)})" if is_known else difference(row)

    return cell


def p_column(suffix: str = "") -> Column:
    """A p-value, with the mark of its test."""

    def cell(row: Row) -> str:
        if pd.isna(p_value := row.get(f"p_value{suffix}", math.nan)):
            return NO_VALUE
        text = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
        return text + _MARKS.get(row[f"method{suffix}"], "")

    return cell


def _interval(row: Row) -> str:
    is_exact = row["low"] == row["high"]
    return "exact" if is_exact else joined("low", "to", "high", f"+{row['form']}")(row)


_EVIDENCE: dict[str, Column | str] = {
    "Compared": "compared",
    "First": lambda row: number("first", row["form"])(row),
    "Second": lambda row: number("second", row["form"])(row),
    "Difference": lambda row: number("difference", f"+{row['form']}")(row),
    "95% interval": _interval,
    "p": lambda row: NO_VALUE if row["low"] == row["high"] else p_column()(row),
}
