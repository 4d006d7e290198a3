"""Table 3 and Figure 2: the score against the share of links that is known."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import VIEWS, VIEWS_NOTE, Row, caveats
from coreflab.reports.pages import Plot
from coreflab.reports.results import Cohort
from coreflab.reports.style import PALETTE, canvas
from coreflab.reports.tables import NOT_RUN, Table


def fractions(rows: list[Row]) -> list[float]:
    """The shares that were run and, where the paper's models stand, the paper's shares too."""
    papers = (*published.FRACTIONS, TRAIN_FRACTION) if any(row.published for row in rows) else ()
    return sorted({*papers, *(fraction for row in rows for fraction in row.by_fraction)})


def _percent(fraction: float) -> str:
    return f"{fraction * 100:g}%"


def table3(cohort: Cohort, rows: list[Row], view: str) -> Table:
    metric, shown, data = VIEWS[view], [], []
    for row in rows:
        shown.append({"Model": row.label, "Profile": row.profile})
        for fraction in fractions(rows):
            result = row.by_fraction.get(fraction)
            numbers = {"model": row.label, "profile": row.profile, "train_fraction": fraction}
            if result and (seeds := len(result.values(metric))):
                shown[-1][_percent(fraction)] = f"{result.cell(metric, spread=True)} ({seeds})"
                spread = {metric: result.mean(metric), f"{metric}_sd": result.deviation(metric)}
                data.append({**numbers, "status": "run", "seeds": seeds, **spread})
            else:
                shown[-1][_percent(fraction)] = NOT_RUN
                data.append({**numbers, "status": NOT_RUN})
    notes = [
        f"{VIEWS_NOTE} Mean ± standard deviation (number of seeds).",
        "The validation and test links are the same in every column. At 5% the validation links, "
        "which set the threshold, are as many as the training links.",
        *caveats(rows),
        *cohort.notes(result for row in rows for result in row.by_fraction.values()),
    ]
    return Table(f"table3_{view}", f"Table 3, {view} view, on {cohort.title}", shown, notes, data)


def published_table3() -> Table:
    rows = [
        {"Published model (ENCORE)": model.name}
        | {
            _percent(fraction): f"{score / 1000:.3f}"
            for fraction, score in zip(published.FRACTIONS, model.low_data, strict=True)
        }
        for model in published.PUBLISHED
    ]
    return Table("table3_published", "Table 3 as published", rows, [published.NOTE])


def best(rows: list[Row], fraction: float, metric: str, *families: str) -> tuple[float, str] | None:
    """The highest mean among some families of models, and whose it is."""
    scores = [
        (mean, row.label)
        for row in rows
        if row.family in families and fraction in row.by_fraction
        if (mean := row.by_fraction[fraction].mean(metric)) is not None
    ]
    return max(scores, default=None)


def against_controls(rows: list[Row]) -> Table:
    shown = []
    for view, metric in VIEWS.items():
        for fraction in fractions(rows):
            trained = best(rows, fraction, metric, "GAE", "VGAE")
            control = best(rows, fraction, metric, "control")
            shown.append({"View": view, "Links known": _percent(fraction)})
            for column, found in (("Best autoencoder", trained), ("Best control", control)):
                shown[-1][column] = f"{found[0]:.3f} {found[1]}" if found else NOT_RUN
            shown[-1]["Lead"] = (
                f"{trained[0] - control[0]:+.3f}" if trained and control else NOT_RUN
            )
    note = (
        "A positive lead means that an autoencoder beat every control. Both sides are the best of "
        "several on the test pairs, so a lead of a few thousandths means little."
    )
    return Table("against_controls", "Autoencoders against the untrained controls", shown, [note])


def curves(points: pd.DataFrame) -> Figure:
    """A panel for each view, from the columns view, model, fraction and score; a row is a seed."""
    return _panels([points])


def _panels(groups: list[pd.DataFrame]) -> Figure:
    """A row of panels for each group of models. Each panel has the scale that its curves need."""
    with canvas(len(groups), 3, size=(14, 4.2 * len(groups)), squeeze=False) as (figure, grid):
        for points, panels in zip(groups, grid, strict=True):
            models = list(dict.fromkeys(points["model"]))
            for axes, view in zip(panels, VIEWS, strict=True):
                inside = points[points["view"] == view]
                axes.set(title=f"{view} view", xlabel="Links known (%)", ylabel="CoNLL F1")
                if inside.empty:
                    continue
                sns.lineplot(
                    inside.assign(percent=inside["fraction"] * 100),
                    x="percent",
                    y="score",
                    hue="model",
                    style="model",
                    hue_order=models,
                    style_order=models,
                    palette="colorblind",
                    markers=True,
                    errorbar=("pi", 100),
                    err_style="bars",  # a band would vanish between points of one seed
                    err_kws={"elinewidth": 1},
                    legend=axes is panels[0],
                    ax=axes,
                )
                axes.set_xticks(sorted(set(points["fraction"] * 100)))
            handles, names = panels[0].get_legend_handles_labels()
            panels[0].get_legend().remove()
            panels[-1].legend(
                handles, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
            )
    return figure


def figure2(cohort: Cohort, rows: list[Row]) -> Plot:
    """Like the paper's, it shows a few of the models; Table 3 has them all."""
    drawn = [row for row in rows if len(row.by_fraction) > 1] or [r for r in rows if r.by_fraction]
    groups = [drawn] if len(drawn) <= len(PALETTE) else _typical(drawn) or [drawn]
    frames = [
        pd.DataFrame(
            [
                (view, row.label + " [cpu]" * (row.profile == "cpu"), fraction, score)
                for row in group[: len(PALETTE)]
                for view, metric in VIEWS.items()
                for fraction, result in row.by_fraction.items()
                for score in result.values(metric)
            ],
            columns=["view", "model", "fraction", "score"],
        )
        for group in groups
    ]
    caption = (
        f"Figure 2: CoNLL F1 against the share of links known, on {cohort.title}, masked protocol. "
        "A point is the mean over seeds, and its bar their range; one seed has no bar. Each panel "
        "has its own scale, and each row its own legend. Table 3 has every model."
    )
    return Plot("figure2", caption, _panels(frames))


def _typical(rows: list[Row]) -> list[list[Row]]:
    """Autoencoders beside the controls, and then beside the mention-pair models.

    They are picked by name, so that the figure is not a choice made on test scores.
    """

    def named(*names: str) -> list[Row]:
        return [r for name in names for r in rows if r.published and r.published.name == name]

    groups = (
        named("GAE BERTje 768", "GAE NoFeatures") + [r for r in rows if r.family == "control"],
        named("GAE BERTje 768", "GAE BERTje 3072", "VGAE BERTje 768")
        + [row for row in rows if row.model == "mention_pair"],
    )
    return [group for group in groups if group]
