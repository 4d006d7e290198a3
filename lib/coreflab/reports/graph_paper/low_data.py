"""Table 3 and Figure 2: the score against the share of links that is known."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.cohorts import VIEWS_NOTE, Cohort
from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import Row, row_notes
from coreflab.reports.pages import Part, Plot
from coreflab.reports.results import CONTROLS, VIEWS
from coreflab.reports.style import canvas, model_looks
from coreflab.reports.tables import Table, csv_fields

_TUNED = ", tuned"
_CAPTION = (
    "A point is the mean over seeds, and its bar their range. The controls' lines are dashed. Each "
    "panel has its own scale. The paper's models are picked by name, and Table 3 has them all."
)


def parts(cohort: Cohort, rows: list[Row]) -> list[Part]:
    fractions = {fraction for row in rows for fraction in row.by_fraction}
    if has_published := any(row.published for row in rows):
        fractions |= {*published.FRACTIONS, TRAIN_FRACTION}
    tables = [
        _table3(cohort, rows, view, sorted(fractions)) for view in ("hard", "random", "graph")
    ]
    if has_published:
        tables.append(_published_table3())
    return [_figure2(cohort, rows), *tables]


def _table3(cohort: Cohort, rows: list[Row], view: str, fractions: list[float]) -> Table:
    shown, data = [], []
    for row in rows:
        seeds = sorted({len(result.runs) for result in row.by_fraction.values()}) or [0]
        shown.append(row.heading() | {"Seeds": "/".join(map(str, seeds))})
        for fraction in fractions:
            result = row.at(fraction)
            shown[-1][f"{100 * fraction:g}%"] = result.text(VIEWS[view])
            numbers = csv_fields(row.heading(fraction) | {view: result.score(VIEWS[view])})
            data.append(numbers | {"train_fraction": fraction})
    notes = [
        f"CoNLL F1 in percent, as means over seeds; the CSV file has each cell's seeds and "
        f"deviation. {VIEWS_NOTE}",
        "The validation and test links are the same in every column. At 5% the validation links, "
        "which set the threshold, are as many as the training links.",
        *row_notes(rows),
    ]
    return Table(
        f"table3_{view}",
        f"Table 3: scores in the {view} view, on {cohort.title}",
        shown,
        notes,
        data,
    )


def _published_table3() -> Table:
    rows, data = [], []
    for model in published.PUBLISHED:
        name = {"Published model (ENCORE)": model.name}
        scores = dict(zip((f"{f:.0%}" for f in published.FRACTIONS), model.low_data, strict=True))
        rows.append(name | {share: f"{score / 10:.1f}" for share, score in scores.items()})
        data.append({**name, **{share: score / 1000 for share, score in scores.items()}})
    return Table("table3_published", "Table 3: the published scores", rows, [published.NOTE], data)


def curves(points: pd.DataFrame) -> Figure:
    """A panel for each view, from the columns view, model, fraction and score; a row is a seed."""
    return _panels([points], list(VIEWS), size=(13, 4.2))


def _panels(groups: list[pd.DataFrame], views: list[str], size: tuple[float, float]) -> Figure:
    """A row of panels for each group of models. Each panel has the scale that its curves need."""
    looks = model_looks(pd.concat(groups)["model"])
    with canvas(len(groups), len(views), size=size, squeeze=False) as (figure, grid):
        for points, panels in zip(groups, grid, strict=True):
            handles = {}
            for (view, model), curve in points.groupby(["view", "model"], sort=False):
                scores = (100 * curve["score"]).groupby(100 * curve["fraction"])
                means, axes = scores.mean(), panels[views.index(view)]
                line = "--" if model.partition(" ")[0] in CONTROLS else "-"
                look = looks[model] | {"linestyle": "" if model.endswith(_TUNED) else line}
                (handles[model],) = axes.plot(means.index, means, **look)
                axes.vlines(means.index, scores.min(), scores.max(), color=look["color"])
            for axes, view in zip(panels, views, strict=True):
                axes.set(title=f"{view} view", xlabel="Links known (%)", ylabel="CoNLL F1 (%)")
                axes.set_xticks(sorted(set(points["fraction"] * 100)))
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
            panels[-1].legend(handles.values(), handles, **place)
    return figure


def _points(rows: list[Row], views: Sequence[str], *, with_tuned: bool = False) -> pd.DataFrame:
    series = []
    for row in rows:
        label = f"{row.label} [{row.profile}]" if row.model == "mention_pair" else row.label
        series += [(label, row.by_fraction), (label + _TUNED, row.tuned if with_tuned else {})]
    points = [
        (view, label, fraction, score)
        for label, results in series
        for view in views
        for fraction, result in results.items()
        for score in result.values(VIEWS[view])
    ]
    return pd.DataFrame(points, columns=["view", "model", "fraction", "score"])


def _picked(rows: list[Row], models: Sequence[str], names: Sequence[str]) -> list[Row]:
    """By name, so that a figure is not a choice made on test scores."""
    return [r for r in rows if r.model in models or (r.published and r.published.name in names)]


def _figure2(cohort: Cohort, rows: list[Row]) -> Plot:
    """Many models get two rows: one with the controls, and one with the mention-pair models."""
    groups = [[row for row in rows if row.by_fraction]]
    if sum(bool(row.published) for row in groups[0]) > 4:
        with_features = ("GAE BERTje 768", "GAE BERTje 3072", "VGAE BERTje 768")
        groups = [
            _picked(rows, (*CONTROLS, "chain_gae"), ("GAE BERTje 768", "GAE NoFeatures")),
            _picked(rows, ("mention_pair",), with_features),
        ]
    figure = _panels(
        [_points(g, list(VIEWS)) for g in groups], list(VIEWS), (13, 4.4 * len(groups))
    )
    caption = f"Figure 2: CoNLL F1 against the share of links known, on {cohort.title}. {_CAPTION}"
    return Plot("figure2", caption, figure)


def overview(cohort: Cohort, rows: list[Row]) -> Plot:
    """The controls, one of each of the paper's families, and chain_gae."""
    names, views = ("MP BERTje", "GAE BERTje 768", "VGAE NoFeatures"), ["hard", "graph"]
    points = _points(_picked(rows, (*CONTROLS, "chain_gae"), names), views, with_tuned=True)
    caption = (
        f"CoNLL F1 against the share of links known, on {cohort.title}. Markers without a line are "
        f"tuned models. {_CAPTION}"
    )
    return Plot(f"findings_{cohort.folder}", caption, _panels([points], views, (12, 6.5)))
