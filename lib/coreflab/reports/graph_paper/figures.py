"""Figures 1 and 2. Each shows every model among the runs that it is given."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coreflab.reports.graph_paper.rows import CONTROLS, paper_rows, untuned
from coreflab.reports.graph_paper.tables import DISTANCES, VIEWS
from coreflab.reports.pages import Plot
from coreflab.reports.queries import corpus_title, marked
from coreflab.reports.style import legend_beside, model_looks, name_rows, paper_canvas

CURVES_NOTE = (
    "A point is the mean over seeds, and its bar their range. The controls' lines are dashed, and "
    "each panel has its own scale."
)


def figure1(runs: pd.DataFrame) -> Plot:
    """Table 2, with a point for each seed."""
    caption = (
        f"Figure 1: mean distance of the true positives on {corpus_title(runs)}, masked protocol, "
        "hard view. A point is one seed, and the dashed line is the mean of all test links. Each "
        "axis spans the trained models that read the mention. Any other row that lies beyond it "
        "has its mean at the edge."
    )
    return Plot("figure1", caption, lambda: _distances(untuned(marked(runs))))


def _distances(runs: pd.DataFrame) -> Figure:
    labels = list(paper_rows(runs, [])["label"])
    metrics = [f"{of}_{name}_distance_hard" for of in ("tp", "link") for name in DISTANCES]
    values = runs.reindex(columns=metrics)
    places = runs["label"].map({label: place for place, label in enumerate(labels)})
    looks = model_looks(labels)
    colours = [looks[label]["color"] for label in runs["label"]]
    sets_the_axis = ~runs["model"].isin(CONTROLS) & (runs["layers"] != "sentence")
    with paper_canvas(1, 3, size=(8.5, 0.24 * len(labels)), left=labels) as (figure, (panels,)):
        for axes, name in zip(panels, DISTANCES, strict=True):
            found = values[f"tp_{name}_distance_hard"]
            of_all_links = values[f"link_{name}_distance_hard"].mean()
            axes.scatter(found, places, c=colours, alpha=0.8)
            axes.axvline(of_all_links, color="black", linestyle="--")
            spanned = pd.Series([*found[sets_the_axis], of_all_links])
            if (margin := 0.1 * (spanned.max() - spanned.min())) > 0:
                axes.set_xlim(spanned.min() - margin, spanned.max() + margin)
                _note_beyond(axes, found.groupby(places).mean(), DISTANCES[name])
            across = axes.get_yaxis_transform()
            axes.hlines(range(len(labels)), 0, 1, transform=across, color="0.9", zorder=0)
            axes.set(xlabel=f"{name.title()} Levenshtein distance", yticks=[])
            axes.set_ylim(len(labels) - 0.5, -0.5)
            axes.locator_params("x", nbins=4)
        name_rows(panels[0], labels)
    return figure


def _note_beyond(axes: Axes, values: pd.Series, form: str) -> None:
    """Write the values that lie outside the horizontal axis at its edge, each in its own row."""
    low, high = axes.get_xlim()
    look: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 10}
    for place, value in zip(values.index, values, strict=True):
        if value < low:
            axes.text(0.01, place, f"← {value:{form}}", ha="left", **look)
        elif value > high:
            axes.text(0.99, place, f"{value:{form}} →", ha="right", **look)


def curves(*groups: pd.DataFrame, views: Sequence[str] = tuple(VIEWS)) -> Figure:
    """The score against the share of links known: a row of panels for each group of runs.

    A group needs only the columns `label`, `model` and `train_fraction`, and the views' scores.
    """
    looks = model_looks(label for runs in groups for label in runs["label"])
    size = (max(5, 3.4 * len(views)), 3.7 * len(groups))
    with paper_canvas(len(groups), len(views), size=size, right=looks) as (figure, grid):
        for runs, panels in zip(groups, grid, strict=True):
            percent = 100 * runs.reindex(columns=[VIEWS[view] for view in views])
            shares = 100 * runs["train_fraction"]
            ranges = percent.groupby([runs["label"], shares]).agg(["mean", "min", "max"])
            handles = {}
            for label, model in dict(zip(runs["label"], runs["model"], strict=True)).items():
                look = looks[label] | {"linestyle": "--" if model in CONTROLS else "-"}
                points = ranges.loc[label]
                for axes, view in zip(panels, views, strict=True):
                    mean, low, high = points[VIEWS[view]].to_numpy().T
                    (handles[label],) = axes.plot(points.index, mean, **look)
                    if (high > low).any():
                        axes.vlines(points.index, low, high, color=look["color"])
            for axes, view in zip(panels, views, strict=True):
                axes.set(title=f"{view.title()} view", xlabel="Links known (%)")
                axes.set_xticks(sorted(set(shares))[:: 1 + shares.nunique() // 6])
                axes.locator_params("y", nbins=5)
            panels[0].set_ylabel("CoNLL F1 (%)")
            legend_beside(panels[-1], handles)
    return figure


def figure2(runs: pd.DataFrame) -> Plot:
    """Many of the paper's models get two rows: with the controls, and with the mention-pair models.

    They are then picked by name, so that the figure is not a choice made on test scores.
    """
    runs = untuned(marked(runs))
    rows = paper_rows(runs, []).drop_duplicates("label")
    models, published = rows["model"], rows["published"]
    groups = [rows["label"]]
    if published.astype(bool).sum() > 4:
        upper = published.isin(["GAE BERTje 768", "GAE NoFeatures"])
        upper |= ~models.isin(["mention_pair", "gae", "vgae"])
        lower = published.isin(["GAE BERTje 768", "GAE BERTje 3072", "VGAE BERTje 768"])
        groups = [rows["label"][picked] for picked in (upper, lower | (models == "mention_pair"))]
    shown = [labels.to_frame().merge(runs) for labels in groups if len(labels)]
    caption = (
        f"Figure 2: CoNLL F1 against the share of links known, on {corpus_title(runs)}. "
        f"{CURVES_NOTE} Table 3 has every model."
    )
    return Plot("figure2", caption, lambda: curves(*shown))
