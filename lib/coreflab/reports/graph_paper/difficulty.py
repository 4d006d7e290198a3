"""Table 2 and Figure 1, and which sorts of pair each model gets wrong."""

from coreflab.evaluation.masked.difficulty import SLICES
from coreflab.evaluation.masked.views import PAIR_VIEWS, SUFFIXES
from coreflab.reports.cohorts import Cohort
from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import Row, row_notes
from coreflab.reports.pages import Part, Plot
from coreflab.reports.results import Result
from coreflab.reports.style import canvas, model_looks
from coreflab.reports.tables import Cell, Table, csv_only

_DISTANCES = {
    "Span": ("span_distance", ".2f"),
    "Normalised": ("normalised_distance", ".3f"),
    "Sentence": ("sentence_distance", ".1f"),
}


def parts(cohort: Cohort, rows: list[Row]) -> list[Part]:
    """The figures that describe the test pairs are the same in every result, so any one serves."""
    some = next(row.at() for row in rows if row.at())
    return [
        _table2(cohort, rows, some),
        _figure1(cohort, [row for row in rows if row.at()], some),
        _rates("recall", "links", "Recall by sort of link", rows, some),
        _rates(
            "false_positive_rate", "non_links", "False positives by sort of non-link", rows, some
        ),
    ]


def _first_row(label: str) -> dict[str, str]:
    return {"Model": Cell(label, {"model": label}), "Profile": Cell("", {}), "Seeds": Cell("", {})}


def _table2(cohort: Cohort, rows: list[Row], some: Result) -> Table:
    def cells(result: Result, prefix: str) -> dict[str, str]:
        random, hard = (
            {
                f"{column}, {view}": result.text(f"{prefix}_{metric}{SUFFIXES[view]}", form)
                for column, (metric, form) in _DISTANCES.items()
            }
            for view in PAIR_VIEWS
        )
        return {"Span, random": random["Span, random"]} | hard | csv_only(random)

    shown = [_first_row("all test links") | cells(some, "link")]
    for row in rows:
        shown.append(row.heading() | cells(row.at(), "tp"))
        if row.published:
            distance = row.published.levenshtein
            shown[-1]["Published"] = Cell(f"{distance:.2f}", {"Published span (ENCORE)": distance})
    notes = [
        "Edits between the two spans, the same over the longer span's length, and edits between "
        "the two sentences; means over true positives and then over seeds. The random and hard "
        "views have the same links and their own thresholds.",
        "A model that finds every link has the first row's figures, whatever else it accepts. "
        "Read this table with the false-positive rates.",
    ]
    if any(row.published for row in rows):
        notes.append(f"The published distance is between spans. {published.NOTE}")
    title = f"Table 2: distance of true positives on {cohort.title}"
    return Table("table2", title, shown, [*notes, *row_notes(rows)])


def _figure1(cohort: Cohort, rows: list[Row], some: Result) -> Plot:
    looks = model_looks(row.label for row in rows)
    with canvas(1, 3, size=(11, 1.4 + 0.24 * len(rows)), sharey=True) as (figure, panels):
        for axes, (column, (metric, _)) in zip(panels, _DISTANCES.items(), strict=True):
            for place, row in enumerate(rows):
                distances = row.at().values(f"tp_{metric}_hard")
                axes.scatter(distances, [place] * len(distances), alpha=0.8, **looks[row.label])
            if (all_links := some.mean(f"link_{metric}_hard")) is not None:
                axes.axvline(all_links, color="black", linestyle="--")
            axes.set(xlabel=f"{column} Levenshtein distance", ylim=(len(rows) - 0.5, -0.5))
            axes.set_yticks(range(len(rows)), [row.label for row in rows])
    caption = (
        f"Figure 1: mean distance of the true positives on {cohort.title}, masked protocol, hard "
        "view. A point is one seed, and the dashed line is the mean of all test links."
    )
    return Plot("figure1", caption, figure)


def _rates(rate: str, pairs: str, title: str, rows: list[Row], some: Result) -> Table:
    """The share of each sort of pair that each model accepts, in the hard view."""
    headings = {
        sort.removeprefix("distance ").removesuffix(" documents").removesuffix(" a document"): name
        for name, sort in SLICES.items()
    }

    def cells(result: Result, metric: str, *form: str) -> dict[str, str]:
        return {
            heading: result.cell(f"{metric}_{name}_hard", *form, field=SLICES[name])
            for heading, name in headings.items()
        }

    shown = [_first_row("number of pairs") | cells(some, pairs, ",.0f")]
    shown += [row.heading() | cells(row.at(), rate) for row in rows]
    note = (
        "The percentage of test pairs that each model accepts, in the hard view; means over seeds. "
        "The first four columns are buckets of normalised distance, and the last two are within "
        "and across documents. Non-links at distance 0 or with the same lemma are the look-alikes."
    )
    return Table(rate, title, shown, [note, *row_notes(rows)])
