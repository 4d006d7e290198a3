"""The tables, figures and claims of De Langhe et al. 2023, from runs of the `masked` protocol."""

from collections.abc import Iterator, Sequence

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import claims_table
from coreflab.reports.graph_paper import difficulty, low_data, scores, verdicts
from coreflab.reports.graph_paper.rows import VIEWS, caveats, paper_rows, varied_results
from coreflab.reports.pages import Page, Plot
from coreflab.reports.results import Cohort, cohorts
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for cohort in cohorts(records, "masked"):
        for name, title, parts in _parts(cohort):
            yield Page(f"{cohort.folder}/{name}", f"{title}: {cohort.title}", parts)


def _parts(cohort: Cohort) -> Iterator[tuple[str, str, list[Table | Plot]]]:
    rows = paper_rows(cohort)
    yield (
        "table1",
        "Graph autoencoders, mention-pair models and controls",
        [scores.table1(cohort, rows)],
    )
    if any(row.result for row in rows):
        yield (
            "table2",
            "Error analysis",
            [
                difficulty.table2(cohort, rows),
                difficulty.figure1(cohort, rows),
                *difficulty.error_tables(cohort, rows),
                difficulty.intervals(cohort, rows),
            ],
        )
    if any(row.by_fraction.keys() - {TRAIN_FRACTION} for row in rows):
        yield (
            "table3",
            "Low data",
            [
                low_data.figure2(cohort, rows),
                low_data.against_controls(rows),
                *(low_data.table3(cohort, rows, view) for view in VIEWS),
                *[low_data.published_table3()] * any(row.published for row in rows),
            ],
        )
    if variations := scores.variations(cohort):
        yield "variations", "Other settings", [variations]


def findings(records: Sequence[RunRecord]) -> Iterator[Table]:
    """A table of verdicts for each source of runs on ECB+ events."""
    title = "De Langhe et al. 2023"
    on_ecb = [
        cohort
        for cohort in cohorts(records, "masked")
        if (cohort.params["corpus"], cohort.params["kind"]) == ("ecbplus", "event")
    ]
    for cohort in on_ecb:
        rows = paper_rows(cohort)
        notes = [
            "Scores are CoNLL F1 in the hard view, with 85% of the links known unless stated. They "
            "are means over the seeds that Tables 1 and 3 count. A verdict compares means, and is "
            "no test of significance.",
            "Verdicts rest on the models of Table 1. Other settings are quoted where they bear on "
            "a claim; the best of them is the best on the test pairs, which flatters it.",
            "The paper's corpus is ENCORE, whose mentions are whole clauses in Dutch. A claim "
            "that fails on ECB+ is not refuted there.",
            *caveats(rows),
            *cohort.notes(result for row in rows for result in row.by_fraction.values()),
        ]
        name = f"findings_graph_{cohort.folder}"
        claims = verdicts.claims(rows, varied_results(cohort))
        yield claims_table(name, f"{title}, on {cohort.title}", claims, notes)
    if not on_ecb:
        note = "The store has no runs of the masked protocol on ECB+."
        yield claims_table("findings_graph", title, verdicts.claims([]), [note])
