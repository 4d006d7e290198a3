"""Table 2 and Figure 1, and which sorts of pair each model gets wrong."""

import pandas as pd
import seaborn as sns

from coreflab.evaluation.masked.difficulty import SLICES
from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import VIEWS, VIEWS_NOTE, Row, caveats
from coreflab.reports.pages import Plot
from coreflab.reports.results import Cohort, Result
from coreflab.reports.style import PALETTE, canvas
from coreflab.reports.tables import NOT_RUN, Table

_DISTANCES = {
    "Span": ("span_distance", ".2f"),
    "Normalised": ("normalised_distance", ".3f"),
    "Sentence": ("sentence_distance", ".1f"),
}
_FAMILIES = ("control", "mention pair", "GAE", "VGAE", "other")


def _results(rows: list[Row]) -> list[Result]:
    return [row.result for row in rows if row.result]


def table2(cohort: Cohort, rows: list[Row]) -> Table:
    """The mean Levenshtein distance of the true positives, against that of all test links."""

    def cells(result: Result | None, prefix: str) -> dict[str, str]:
        return {
            f"{column}, {view}": result.cell(f"{prefix}_{metric}{end}", form) if result else NOT_RUN
            for view, end in (("random", ""), ("hard", "_hard"))
            for column, (metric, form) in _DISTANCES.items()
        }

    results = _results(rows)
    shown = [{"Model": "all test links", "Profile": "", "Seeds": "", **cells(results[0], "link")}]
    for row in rows:
        shown.append(row.heading | cells(row.result, "tp"))
        if row.published:
            shown[-1]["Published span (ENCORE)"] = f"{row.published.levenshtein:.2f}"
    notes = [
        "Edits between the two spans, the same over the longer span's length, and edits between "
        "the two sentences; means over true positives and then over seeds. The random and hard "
        "views have the same links and their own thresholds.",
        "A model that finds every link has the first row's figures, whatever else it accepts. "
        "Read this table with the false-positive rates.",
        *caveats(rows),
        *[published.NOTE] * any(row.published for row in rows),
        *cohort.notes(results),
    ]
    return Table("table2", f"Table 2: distance of true positives on {cohort.title}", shown, notes)


def figure1(cohort: Cohort, rows: list[Row]) -> Plot:
    with canvas(1, 3, size=(11, 1.4 + 0.24 * len(rows)), sharey=True) as (figure, panels):
        for axes, (column, (metric, _)) in zip(panels, _DISTANCES.items(), strict=True):
            points = [
                (row.label, row.family, value)
                for row in rows
                if row.result
                for value in row.result.values(f"tp_{metric}_hard")
            ]
            sns.stripplot(
                pd.DataFrame(points, columns=["model", "family", "distance"]),
                x="distance",
                y="model",
                hue="family",
                order=[row.label for row in rows if row.result],
                palette=dict(zip(_FAMILIES, PALETTE, strict=False)),
                jitter=False,
                alpha=0.8,
                size=6,
                legend=False,
                ax=axes,
            )
            axes.axvline(_results(rows)[0].mean(f"link_{metric}_hard"), color="black", ls="--")
            axes.set(xlabel=f"{column} Levenshtein distance", ylabel="")
            axes.grid(axis="y", alpha=0.5)
    caption = (
        f"Figure 1: mean distance of the true positives on {cohort.title}, masked protocol, hard "
        "view. A point is one seed, and the dashed line is the mean of all test links."
    )
    return Plot("figure1", caption, figure)


def error_tables(cohort: Cohort, rows: list[Row]) -> list[Table]:
    """Recall and false positives for each sort of pair, in the hard view."""
    results, tables = _results(rows), []
    for rate, count, title in (
        ("recall", "links", "Recall by sort of link"),
        ("false_positive_rate", "non_links", "False positives by sort of non-link"),
    ):
        sizes = {SLICES[name]: results[0].cell(f"{count}_{name}_hard", ",.0f") for name in SLICES}
        shown = [{"Model": "number of pairs", "Profile": "", "Seeds": "", **sizes}]
        for row in rows:
            cells = {
                column: row.result.cell(f"{rate}_{name}_hard") if row.result else NOT_RUN
                for name, column in SLICES.items()
            }
            shown.append(row.heading | cells)
        note = (
            "The share of test pairs that each model accepts, in the hard view; means over seeds. "
            "Distances are normalised, and each bucket starts where the last one ends. Non-links "
            "at distance 0 or with the same lemma are the look-alikes."
        )
        tables.append(Table(rate, title, shown, [note, *caveats(rows), *cohort.notes(results)]))
    return tables


def intervals(cohort: Cohort, rows: list[Row]) -> Table:
    def interval(result: Result | None, metric: str) -> str:
        if not result or not result.values(metric):
            return NOT_RUN
        low, high = (result.cell(metric.replace("f1", f"f1_{end}")) for end in ("low", "high"))
        return f"{low} to {high}"

    shown = [
        row.heading | {f"F1 {view}": interval(row.result, metric) for view, metric in VIEWS.items()}
        for row in rows
    ]
    notes = [
        VIEWS_NOTE,
        "Each run resamples whole topics, or chains where topics are few; the bounds are then "
        "averaged over seeds. Overlapping intervals do not rule out a difference: the notebook "
        "08_analysis has the paired test.",
        *caveats(rows),
        *cohort.notes(_results(rows)),
    ]
    return Table("intervals", "95% confidence intervals", shown, notes)
