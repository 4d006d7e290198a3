"""The tables, figures and claims of De Langhe et al. 2023, from runs of the `masked` protocol."""

from collections.abc import Iterator, Sequence

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import findings_parts
from coreflab.reports.cohorts import cohorts
from coreflab.reports.evidence import TESTS_NOTE, VERDICTS_NOTE, Comparer
from coreflab.reports.graph_paper import difficulty, low_data, scores, verdicts
from coreflab.reports.graph_paper.rows import budget_note, main_results, paper_rows, row_notes
from coreflab.reports.pages import Page, Part
from coreflab.tracking import RunRecord

_PAPER = "De Langhe et al. 2023"
_NOTES = (
    "Scores are CoNLL F1 in percent, in the hard view, with 85% of the links known unless stated. "
    "The side that a claim favours is a family's mean or is chosen on validation pairs. Its rival "
    "may be the best on the test pairs, which makes the claim harder to show.",
    TESTS_NOTE,
    VERDICTS_NOTE,
    "The paper's corpus is ENCORE, whose mentions are whole clauses in Dutch. A claim that fails "
    "on ECB+ is not refuted there.",
)


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for cohort in cohorts(records, "masked"):
        rows, stem = paper_rows(cohort), f"{cohort.folder}/table"
        title = f"Graph autoencoders, mention-pair models and controls: {cohort.title}"
        yield Page(f"{stem}1", title, scores.tables(cohort, rows))
        if any(row.at() for row in rows):
            yield Page(
                f"{stem}2", f"Error analysis: {cohort.title}", difficulty.parts(cohort, rows)
            )
        if any(row.by_fraction.keys() - {TRAIN_FRACTION} for row in rows):
            yield Page(f"{stem}3", f"Low data: {cohort.title}", low_data.parts(cohort, rows))


def findings(records: Sequence[RunRecord], comparer: Comparer | None = None) -> Iterator[Part]:
    """The verdicts, and one figure, for each source of runs on ECB+ events."""
    comparer = comparer or Comparer()
    on_ecb = [c for c in cohorts(records, "masked") if (c.corpus, c.kind) == ("ecbplus", "event")]
    for cohort in on_ecb:
        rows = paper_rows(cohort)
        claims = verdicts.claims(rows, main_results(cohort), comparer)
        name, title = f"findings_graph_{cohort.folder}", f"{_PAPER}, on {cohort.title}"
        yield from findings_parts(
            name, title, claims, [*_NOTES, budget_note(rows), *row_notes(rows)]
        )
        if any(len(row.by_fraction) > 1 for row in rows):
            yield low_data.overview(cohort, rows)
    if not on_ecb:
        note = "The store has no runs of the masked protocol on ECB+."
        yield from findings_parts(
            "findings_graph", _PAPER, verdicts.claims([], [], comparer), [note]
        )
