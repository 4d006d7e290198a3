"""Figures 3 to 11 of the paper. Embeddings have its names, with a mark on each stand-in."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.rows import LARGEST, SMALLEST, converged, paper_rows
from coreflab.reports.embedding_paper.tables import basis, stand_ins_note
from coreflab.reports.pages import Plot
from coreflab.reports.queries import ID, corpus_title, param
from coreflab.reports.style import PALETTE, legend_beside, model_looks, name_rows, paper_canvas
from coreflab.reports.tables import NOT_RUN

_BARS = {
    3: ("leaving out one, two or all three families", published.ACROSS),
    7: ("static embeddings beside the other families", published.STATIC_WITH_OTHERS),
    8: ("static embeddings alone", published.STATIC_ALONE),
    9: ("word2vec alone against characters alone", ["Only Word2Vec", "Char"]),
    10: ("contextual embeddings beside the other families", published.CONTEXTUAL_WITH_OTHERS),
    11: ("contextual embeddings alone", published.CONTEXTUAL_ALONE),
}
# Each kind's colour (greys, which no model has), its line, and its bar's place in a row.
_KINDS = {"event": ("#8595a9", "--", -0.2), "entity": ("#d3dae3", ":", 0.2)}
_LEMMA_COLOUR = model_looks(["lemma"])["lemma"]["color"]
_TIMES = {
    "CPU s an epoch": "epoch_cpu_seconds",
    "Best epoch": "epochs_to_converge",
    "Training, CPU s": "train_cpu_seconds",
    "Testing, CPU s": "inference_cpu_seconds",
}
_OF_CONVERGENCE = ("epochs_to_converge", "train_cpu_seconds")
_MEMORY = {"Training, peak MB": "train_peak_ram_mb", "Testing, peak MB": "inference_peak_ram_mb"}


def figures(
    runs: pd.DataFrame, stem: str = "embeddings", among: pd.DataFrame | None = None
) -> list[Plot]:
    """Figures 3 to 11, of the runs of one study.

    Figure 5 shows its models under the paper's stopping rule, if `among` has such runs.
    """
    rows, plots = paper_rows(runs), []
    for number, (subject, names) in _BARS.items():
        shown = rows.loc[list(names)]
        # The paper cites Figure 9 for the sizes of its two models.
        draw = partial(_score_bars, shown, rows.loc["lemma"], sized=number == 9)
        caption = f"Figure {number}: {subject}. Whiskers are standard deviations over seeds."
        plots.append(Plot(f"{stem}_figure{number}", f"{caption} {_ending(runs, shown)}", draw))
    caption = f"Figure 4: score against size. {_ending(runs, rows.loc[list(published.ACROSS)])}"
    sizes = Plot(f"{stem}_figure4", caption, lambda: _by_size(rows))
    extremes = [
        converged(runs if among is None else among, runs[runs[ID] == short_id])
        for short_id in rows[ID][[LARGEST, SMALLEST]]
    ]
    timed = pd.concat(extremes) if all(map(len, extremes)) else runs
    (times, _), (_, memory) = costs(timed, stem), costs(runs, stem)
    return [plots[0], sizes, times, memory, *plots[1:]]


def costs(runs: pd.DataFrame, stem: str, *, convergence: bool = True) -> Iterator[Plot]:
    """Figures 5 and 6: the time and memory of the largest and the smallest model."""
    rows = paper_rows(runs).loc[[LARGEST, SMALLEST]]
    rows["epoch_cpu_seconds"] = rows["train_cpu_seconds"] / rows["epochs_run"]
    ending = _ending(runs, rows)
    epochs, batch_size = (param(runs, name) for name in ("epochs", "batch_size"))
    times = {title: m for title, m in _TIMES.items() if convergence or m not in _OF_CONVERGENCE}
    caption = (
        "Figure 5: run time of the largest and the smallest model. Training includes its dev "
        "evaluations; features are not counted. It has at most "
        f"{epochs} epoch(s), in batches of {batch_size} pairs; the authors' batches hold 8."
    )
    if convergence:
        largest, smallest = (
            f"{published.EPOCHS[model]} epochs and {published.TRAIN_SECONDS[model]:,} s"
            for model in (published.ORIGINAL, published.CHAR)
        )
        caption += f" On ECB+ and a GPU, the paper has {largest} against {smallest}."
    yield Plot(f"{stem}_figure5", f"{caption} {ending}", lambda: _cost_bars(rows, times))
    caption = (
        "Figure 6: memory of the largest and the smallest model. It is the whole process's, "
        "libraries and features included, and testing follows training in one process, which "
        "keeps some of what training used."
    )
    yield Plot(f"{stem}_figure6", f"{caption} {ending}", lambda: _cost_bars(rows, _MEMORY))


def _ending(runs: pd.DataFrame, shown: pd.DataFrame) -> str:
    return f"{stand_ins_note(shown)} The corpus is {corpus_title(runs)}. {basis(runs)}".strip()


def _cost_bars(rows: pd.DataFrame, metrics: Mapping[str, str]) -> Figure:
    names = _names(rows, sized=True)
    with paper_canvas(1, len(metrics), size=(7.5, 1.1), left=names) as (figure, (panels,)):
        for axes, (title, metric) in zip(panels, metrics.items(), strict=True):
            bars = axes.barh(range(len(rows)), rows[metric], height=0.6, color="0.6")
            texts = [f"{mean:,.0f}" if mean >= 100 else f"{mean:.1f}" for mean in rows[metric]]
            axes.bar_label(bars, texts, padding=3)
            axes.set(xlabel=title, xticks=[], yticks=[], ylim=(len(rows) - 0.5, -0.5))
            axes.margins(x=0.45)
        name_rows(panels[0], names)
    return figure


def _score_bars(rows: pd.DataFrame, lemma: pd.Series, *, sized: bool) -> Figure:
    """A bar for each kind in each row, and a line for the lemma rule."""
    metrics = {"CoNLL F1 (%)": "conll_f1", "MUC F1 (%)": "muc_f1"}
    names, size = _names(rows, sized=sized), (6.5, 0.5 * len(rows))
    with paper_canvas(1, 2, size=size, left=names, right=["Entities, lemma"]) as (
        figure,
        (panels,),
    ):
        for axes, (title, metric) in zip(panels, metrics.items(), strict=True):
            handles = {}
            for kind, prefix in METRIC_PREFIXES.items():
                colour, line, offset = _KINDS[kind]
                name = prefix + metric
                mean, deviation = (100 * rows.reindex(columns=[name, f"{name}_sd"])).to_numpy().T
                places = np.arange(len(rows)) + offset
                handles[PLURALS[kind]] = axes.barh(places, mean, 0.38, color=colour)
                axes.hlines(places, mean - deviation, mean + deviation, color="black")
                for place, score in zip(places[mean >= 0], mean[mean >= 0], strict=True):
                    axes.text(1, place, f"{score:.1f}", va="center_baseline", fontsize=10)
                handles[f"{PLURALS[kind]}, lemma"] = axes.axvline(
                    100 * lemma[name], linestyle=line, color=_LEMMA_COLOUR
                )
            axes.set(xlabel=title, xlim=(0, 100), xticks=[0, 50, 100])
            axes.set(yticks=[], ylim=(len(rows) - 0.5, -0.5))
        name_rows(panels[0], names)
        legend_beside(panels[-1], handles)
    return figure


def _by_size(rows: pd.DataFrame) -> Figure:
    shown = rows.loc[list(published.ACROSS)]
    names = [name.replace("\n", " ") for name in _names(shown, sized=False)]
    with paper_canvas(1, 2, size=(7.5, 3.2), right=names) as (figure, (panels,)):
        for axes, (kind, prefix) in zip(panels, METRIC_PREFIXES.items(), strict=True):
            scores, handles = 100 * rows[f"{prefix}conll_f1"], {}
            for name, row, colour, marker in zip(
                names, shown.index, PALETTE, "os^vDPX*", strict=False
            ):
                point = np.log10(rows["scorer_parameters"][row]), scores[row]
                (handles[name],) = axes.plot(*point, marker, color=colour, markersize=8)
            handles["lemma"] = axes.axhline(scores["lemma"], linestyle="--", color=_LEMMA_COLOUR)
            axes.xaxis.set_major_formatter(lambda power, _: f"{10**power:,.0f}")
            axes.locator_params("x", integer=True, min_n_ticks=1)
            axes.set(title=PLURALS[kind], xlabel="Parameters of one scorer (logarithmic)")
        panels[0].set_ylabel("CoNLL F1 (%)")
        legend_beside(panels[-1], handles)
    return figure


def _names(rows: pd.DataFrame, *, sized: bool) -> list[str]:
    names = []
    for name, seeds, size in rows[["embeddings", "seeds", "scorer_parameters"]].to_numpy():
        if not seeds:
            name += f"\n({NOT_RUN})"
        elif sized and pd.notna(size):
            name += f"\n({size:,.0f} parameters)"
        names.append(name)
    return names
