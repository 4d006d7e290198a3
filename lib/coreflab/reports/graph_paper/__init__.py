"""The tables, figures and claims of De Langhe et al. 2023, from runs of the `masked` protocol."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports import claims, leaderboard
from coreflab.reports.graph_paper import chain_gae
from coreflab.reports.graph_paper.figures import CURVES_NOTE, curves, figure1, figure2
from coreflab.reports.graph_paper.rows import (
    budget_note,
    main_split,
    row_notes,
    untuned,
    usual_and_tuned,
    with_counterparts,
)
from coreflab.reports.graph_paper.tables import (
    published_table1,
    published_table3,
    rates,
    table1,
    table2,
    table3,
)
from coreflab.reports.graph_paper.verdicts import CLAIMS, Study
from coreflab.reports.pages import Page, Part, Plot
from coreflab.reports.queries import Cohort, cohorts
from coreflab.tracking.comparing import Comparer

__all__ = ["curves", "figure1", "figure2", "findings", "pages", "table1", "table2", "table3"]

_PAPER = "The graph paper (De Langhe et al. 2023)"
_NOTES = (
    "Scores are CoNLL F1 in percent, in the hard view, with 85% of the links known unless stated. "
    "The side that a claim favours is a family's mean or is chosen on validation pairs. Its rival "
    "may be the best on the test pairs, which makes the claim harder to show.",
    "The paper's corpus is ENCORE, whose mentions are whole clauses in Dutch. A claim that fails "
    "on ECB+ is not refuted there.",
)
# The best of each family with few links or with many, and the simplest rule.
_AT_A_GLANCE = ["chain_gae (BERT)", "pooled (BERT)", "MP (BERT, full)"]
_AT_A_GLANCE += ["GAE (RoBERTa)", "GAE (featureless)", "lemma"]


def _cohorts(runs: pd.DataFrame) -> list[Cohort]:
    return list(cohorts(runs[(runs["protocol"] == "masked") & runs["standard"]]))


def pages(runs: pd.DataFrame, comparer: Comparer) -> Iterator[Page]:
    """The pages of each cohort, and then one for chain_gae from each source of runs."""
    found = _cohorts(runs)
    for cohort in found:
        yield from _pages(usual_and_tuned(main_split(cohort.runs)), cohort)
    found = [cohort for cohort in found if "chain_gae" in set(cohort.runs["model"])]
    for owner in dict.fromkeys(cohort.runs["owner"].iloc[0] for cohort in found):
        if of_source := [c for c in found if c.runs["owner"].iloc[0] == owner]:
            main = min(of_source, key=lambda cohort: not _is_on_ecb(cohort))
            parts = list(chain_gae.parts(main, of_source, comparer))
            title = f"chain_gae on {main.title} and elsewhere"
            yield Page(f"{main.folder}/chain_gae", "Our models", title, parts)


def _pages(runs: pd.DataFrame, cohort: Cohort) -> Iterator[Page]:
    def page(number: int, title: str, parts: list[Part]) -> Page:
        return Page(f"{cohort.folder}/table{number}", _PAPER, f"{title} on {cohort.title}", parts)

    at = dict(iter(runs.groupby("train_fraction")))
    has_published = with_counterparts(runs)["published"].any()
    scores: list[Part] = [
        table1(at[fraction], f"table1_at_{100 * fraction:g}", whole=True)
        for fraction in sorted(set(runs["train_fraction"][runs["trials"] > 0]), reverse=True)
        if fraction != TRAIN_FRACTION
    ]
    if (usual := at.get(TRAIN_FRACTION)) is not None:
        scores.insert(0, table1(usual, whole=True))
        if not (usual := untuned(usual)).empty:
            scores.append(leaderboard.costs(usual, "table1_costs"))
    if scores:
        scores += [published_table1()] if has_published else []
        yield page(1, "Table 1: scores and costs", scores)
    if usual is not None and not usual.empty:
        errors = [rates(usual, rate, whole=True) for rate in ("recall", "false_positive_rate")]
        distances: list[Part] = [table2(usual, whole=True), figure1(usual)]
        yield page(2, "Table 2 and Figure 1: errors", [*distances, *errors])
    if set(untuned(runs)["train_fraction"]) - {TRAIN_FRACTION}:
        low_data = [table3(runs, view, whole=True) for view in ("hard", "random", "graph")]
        low_data += [published_table3()] if has_published else []
        yield page(3, "Table 3 and Figure 2: little data", [figure2(runs), *low_data])


def findings(runs: pd.DataFrame, comparer: Comparer) -> Iterator[Part]:
    """The verdicts, and one figure, for each source of runs on ECB+ events."""
    if not (on_ecb := list(filter(_is_on_ecb, _cohorts(runs)))):
        yield f"{_PAPER} is not tested: the store has no runs of the masked protocol on ECB+."
    for cohort in on_ecb:
        main = with_counterparts(main_split(cohort.runs))
        studies = {
            "At the paper's settings": Study(main, comparer, is_tuned=False),
            "Tuned": Study(main, comparer, is_tuned=True),
        }
        name, title = f"findings_graph_{cohort.folder}", f"{_PAPER} on {cohort.title}"
        notes = [*_NOTES, budget_note(main), *row_notes(main)]
        yield from claims.findings(name, title, CLAIMS, studies, notes)

        shown = pd.DataFrame({"label": _AT_A_GLANCE}).merge(untuned(main))
        if shown["train_fraction"].nunique() > 1:
            caption = (
                f"CoNLL F1 against the share of links known, on {cohort.title}, for six models at "
                f"their usual settings. {CURVES_NOTE} Table 3 has every model."
            )
            yield Plot(f"findings_{cohort.folder}", caption, partial(curves, shown, views=["hard"]))


def _is_on_ecb(cohort: Cohort) -> bool:
    return tuple(cohort.runs[["corpus", "kind"]].iloc[0]) == ("ecbplus", "event")
