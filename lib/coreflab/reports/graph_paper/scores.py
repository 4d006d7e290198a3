"""Table 1: the scores at the paper's settings and tuned, the costs, and the published figures."""

import re
from decimal import Decimal

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.cohorts import SCORES_NOTE, VIEWS_NOTE, Cohort, cost_cells, costs_table
from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import Row, budget_note, row_notes
from coreflab.reports.results import VIEWS
from coreflab.reports.tables import Cell, Table, csv_only

_PUBLISHED = {
    "CoNLL F1": "conll_f1",
    "Train s": "train_seconds",
    "Inference s": "inference_seconds",
    "Parameters": "parameters",
    "Size MB": "model_mb",
}


def tables(cohort: Cohort, rows: list[Row]) -> list[Table]:
    """The scores with all the training links, and at each other share where models were tuned."""
    fractions = sorted({TRAIN_FRACTION, *(f for row in rows for f in row.tuned)}, reverse=True)
    found = [_scores(cohort, rows, fraction) for fraction in fractions]
    if measured := [(row.heading(), row.at()) for row in rows if row.at()]:
        found.append(costs_table("table1_costs", f"Table 1: costs on {cohort.title}", measured))
    if any(row.published for row in rows):
        theirs = [{"Model": r.label} | _published_cells(r.published) for r in rows if r.published]
        title = "Table 1: the published figures, beside the names of our counterparts"
        found.append(Table("table1_published", title, theirs, [published.NOTE]))
    return found


def _published_cells(model: published.Published) -> dict[str, str]:
    cells: dict[str, str] = {
        "Published model": Cell(model.name, {"published_encore_model": model.name})
    }
    for heading, field in _PUBLISHED.items():
        text = figure = getattr(model.table1, field)
        if field == "conll_f1":
            text = re.sub(r"[\d.]+", lambda number: str(Decimal(number[0]).scaleb(2)), figure)
        cells[heading] = Cell(text, {f"published_encore_{field}": figure})
    return cells


def _scores(cohort: Cohort, rows: list[Row], fraction: float) -> Table:
    shown = []
    for row in rows:
        result, tuned = row.at(fraction), row.at(fraction, tuned=True)
        cells = row.heading(fraction) | {v.title(): result.score(m) for v, m in VIEWS.items()}
        hidden = cost_cells(result)
        if tuned:
            cells |= {
                f"Tuned {v}": tuned.score(VIEWS[v], prefix="tuned_") for v in ("hard", "graph")
            }
            cells["Trials"] = Cell(str(tuned.trials), {"trials": tuned.trials})
            hidden["Tuned random"] = tuned.score(VIEWS["random"], prefix="tuned_")
        if row.published and fraction == TRAIN_FRACTION:
            theirs = _published_cells(row.published)
            cells["Published (ENCORE)"] = theirs.pop("CoNLL F1")
            hidden |= {f"Published {heading}": cell for heading, cell in theirs.items()}
        shown.append(cells | csv_only(hidden))
    headings = max(shown, key=len)  # so that the tuned scores come before the published ones
    shown = [{heading: Cell("", {}) for heading in headings} | cells for cells in shown]

    notes = [
        f"{SCORES_NOTE} {VIEWS_NOTE}",
        "The rows from closure to random_gcn are controls, which are not trained.",
        f"The first three scores are at the paper's settings, unless a label names others. "
        f"{budget_note(rows)}",
    ]
    if any("Published (ENCORE)" in cells for cells in shown):
        notes.append(published.NOTE)
    if some := next(filter(None, (row.at(fraction) for row in rows)), None):
        notes.append(
            f"The split has {some.text('mentions', ',.0f')} mentions, with "
            f"{some.text('train_links', ',.0f')} training, "
            f"{some.text('validation_links', ',.0f')} validation and "
            f"{some.text('test_links', ',.0f')} test links."
        )
    name = "table1" if fraction == TRAIN_FRACTION else f"table1_at_{100 * fraction:g}"
    title = f"Table 1: scores with {100 * fraction:g}% of the links known, on {cohort.title}"
    return Table(name, title, shown, [*notes, *row_notes(rows)])
