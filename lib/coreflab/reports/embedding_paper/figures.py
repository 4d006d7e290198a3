"""Figures 3 to 11 of the paper. Every bar and point is named by what was really loaded."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS, Kind
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.rows import Row, Study
from coreflab.reports.pages import Plot
from coreflab.reports.style import PALETTE, canvas, model_looks
from coreflab.reports.tables import NOT_RUN

_LABEL_BOX = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.6}
_KIND_COLOURS = {"event": "#5b6b7f", "entity": "#c9d1dc"}  # greys, which no model has
_KIND_LINES = {"event": "--", "entity": ":"}
_KIND_OFFSETS = {"event": -0.2, "entity": 0.2}  # of a bar from the middle of its row
_LEMMA_LINE = {"color": model_looks(["lemma"])["lemma"]["color"], "linewidth": 1.5}
_METRICS = {"CoNLL F1 (%)": "conll_f1", "MUC F1 (%)": "muc_f1"}
_TIMES = {
    "Seconds an epoch": "epoch_seconds",
    "Epochs to converge": "epochs_to_converge",
    "Training seconds": "train_seconds",
    "Test seconds": "inference_seconds",
}
_MEMORY = {"Training, peak MB": "train_peak_ram_mb", "Testing, peak MB": "inference_peak_ram_mb"}
_EXTREMES = {"Original (2019)": published.ORIGINAL, "Char": published.CHAR}


def figures(study: Study) -> list[Plot]:
    def bars(number: int, subject: str, models: Mapping[str, published.Model]) -> Plot:
        return _score_bars(study, number, subject, study.rows(models))

    return [
        bars(3, "leaving out one, two or all three families", published.ACROSS),
        _score_against_size(study),
        *costs(study, f"embeddings_{study.name}", f"in the {study.profile} profile"),
        bars(7, "static embeddings beside the other families", published.STATIC_WITH_OTHERS),
        bars(8, "static embeddings alone", published.STATIC_ALONE),
        bars(9, "word2vec alone against characters alone", published.WORD2VEC_AND_CHAR),
        bars(
            10, "contextual embeddings beside the other families", published.CONTEXTUAL_WITH_OTHERS
        ),
        bars(11, "contextual embeddings alone", published.CONTEXTUAL_ALONE),
    ]


def _basis(study: Study, rows: Sequence[Row]) -> str:
    """What a caption has to say of the models that it shows."""
    text = f"Corpus {study.cohort.corpus}, unseen protocol, {study.title}."
    if any(row.stand_ins for row in rows):
        text += " Some embeddings are stand-ins for the paper's, under their own names."
    return text


def costs(study: Study, stem: str, setting: str, *, convergence: bool = True) -> list[Plot]:
    """Figures 5 and 6: the time and memory of the largest and the smallest model."""
    rows = study.rows(_EXTREMES)
    times = {title: m for title, m in _TIMES.items() if convergence or m != "epochs_to_converge"}
    params = next((row.result.params for row in rows if row.result), None)
    of_times = "An epoch includes its dev evaluation; features are not counted."
    if params:
        of_times += (
            f" Training has at most {params.get('epochs')} epoch(s), in batches of "
            f"{params.get('batch_size')} pairs; the authors' batches hold 8."
        )
    of_memory = (
        "It is the whole process's, libraries and features included, and testing follows training "
        "in one process, which keeps some of what training used."
    )
    ending = f"of the largest and the smallest model, {setting}."
    return [
        Plot(
            f"{stem}_figure5",
            f"Figure 5: run time {ending} {of_times} {_basis(study, rows)}",
            _cost_bars(rows, times),
        ),
        Plot(
            f"{stem}_figure6",
            f"Figure 6: memory {ending} {of_memory} {_basis(study, rows)}",
            _cost_bars(rows, _MEMORY),
        ),
    ]


def _cost_bars(rows: Sequence[Row], panels: Mapping[str, str]) -> Figure:
    """`panels` has the metric to draw under each title."""
    with canvas(1, len(panels), size=(10, 2.1), sharey=True) as (figure, all_axes):
        for axes, (title, metric) in zip(all_axes, panels.items(), strict=True):
            means = [row.result.mean(metric) for row in rows]
            for place, mean in enumerate(means):
                if mean is not None:
                    bar = axes.barh(place, mean, height=0.6, color="0.6")
                    text = f"{mean:,.0f}" if mean >= 100 else f"{mean:.1f}"
                    axes.bar_label(bar, [text], padding=3)
            axes.set(title=title, xlim=(0, 1.35 * max(filter(None, means), default=1)))
            _name_rows(axes, rows, sized=True)
    return figure


def _score_bars(study: Study, number: int, subject: str, rows: Sequence[Row]) -> Plot:
    size = (10, 1.2 + 0.55 * len(rows))
    with canvas(1, len(_METRICS), size=size, sharey=True) as (figure, all_axes):
        for axes, (title, metric) in zip(all_axes, _METRICS.items(), strict=True):
            for kind in KINDS:
                _draw_kind(axes, study, rows, kind, METRIC_PREFIXES[kind] + metric)
            axes.set(xlabel=title, xlim=(0, 100))
            _name_rows(axes, rows, sized=number == 9)  # the paper cites it for their sizes
        if handles := _handles(all_axes):
            figure.legend(
                handles.values(), handles, loc="outside upper right", ncols=4, frameon=False
            )
    caption = f"Figure {number}: {subject}. Whiskers are standard deviations over seeds."
    return Plot(
        f"embeddings_{study.name}_figure{number}", f"{caption} {_basis(study, rows)}", figure
    )


def _draw_kind(axes: Axes, study: Study, rows: Sequence[Row], kind: Kind, metric: str) -> None:
    """A bar for each row that was run, and a line for the lemma rule."""
    name = PLURALS[kind]
    for place, row in enumerate(rows):
        mean, deviation = row.result.mean(metric), row.result.deviation(metric)
        if mean is None:
            continue
        y = place + _KIND_OFFSETS[kind]
        whisker = None if deviation is None else 100 * deviation
        axes.barh(y, 100 * mean, height=0.38, xerr=whisker, color=_KIND_COLOURS[kind], label=name)
        axes.text(1, y, f"{100 * mean:.1f}", va="center", fontsize=8, bbox=_LABEL_BOX)
    if (lemma := study.lemma.mean(metric)) is not None:
        axes.axvline(
            100 * lemma, linestyle=_KIND_LINES[kind], label=f"{name}, lemma", **_LEMMA_LINE
        )


def _score_against_size(study: Study) -> Plot:
    rows = study.rows(published.ACROSS)
    with canvas(1, len(PLURALS), size=(10, 4.6), sharey=True) as (figure, all_axes):
        for axes, (kind, prefix) in zip(all_axes, METRIC_PREFIXES.items(), strict=True):
            for row, colour, marker in zip(rows, PALETTE, "os^vDPX*", strict=False):
                style = {"color": colour, "marker": marker, "s": 60}
                if not row.result:
                    axes.scatter([], [], label=f"{row.label}: {NOT_RUN}", **style)
                elif (score := row.result.mean(f"{prefix}conll_f1")) is not None:
                    size = row.result.mean("scorer_parameters")
                    axes.scatter(size, 100 * score, label=row.label, **style)
            if (score := study.lemma.mean(f"{prefix}conll_f1")) is not None:
                axes.axhline(100 * score, linestyle="--", label="lemma", **_LEMMA_LINE)
            axes.set(title=PLURALS[kind], xlabel="Parameters of one scorer")
            scored = [row.result for row in rows if row.result.values(f"{prefix}conll_f1")]
            if any(result.mean("scorer_parameters") for result in scored):
                axes.set_xscale("log")
        all_axes[0].set_ylabel("CoNLL F1 (%)")
        handles = _handles(all_axes)
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=2, frameon=False)
    caption = f"Figure 4: score against size. {_basis(study, rows)}"
    return Plot(f"embeddings_{study.name}_figure4", caption, figure)


def _name_rows(axes: Axes, rows: Sequence[Row], *, sized: bool = False) -> None:
    names = []
    for place, row in enumerate(rows):
        # The first part on a line of its own, or three long names would squeeze the bars.
        name = row.label.replace(" + ", "\n+ ", 1)
        if not row.result:
            axes.annotate(NOT_RUN, (0, place), (4, 0), textcoords="offset points", va="center")
        elif sized:
            name += f"\n({row.result.text('scorer_parameters', ',.0f')} parameters)"
        names.append(name)
    axes.set_yticks(range(len(rows)), names, fontsize=9)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)


def _handles(all_axes: Sequence[Axes]) -> dict[str, Any]:
    """One legend entry for each label."""
    by_label: dict[str, Any] = {}
    for axes in all_axes:
        handles, labels = axes.get_legend_handles_labels()
        by_label |= dict(zip(labels, handles, strict=True))
    return by_label
