"""The plots that notebooks draw of one corpus or one run."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import networkx as nx
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import ArrayLike

from coreflab.arrays import Floats, groups
from coreflab.corpus import Corpus, MentionInContext, chain_numbers
from coreflab.evaluation.masked.difficulty import SLICES
from coreflab.reports.style import PALETTE, canvas, model_bars

_CHAINS_IN_A_ROW = 5
_CHAINS_IN_COLOUR = 7  # the palette's eighth colour is the grey of all the others


def chain_sizes(corpus: Corpus) -> Figure:
    """How many chains there are of each size, on logarithmic axes."""
    sizes = Counter((m.mention.kind, m.mention.chain) for m in corpus.mentions())
    counts = Counter((kind, size) for (kind, chain), size in sizes.items() if chain is not None)
    rows = [(kind, size, count) for (kind, size), count in sorted(counts.items())]
    frame = pd.DataFrame(rows, columns=["kind", "size", "chains"])
    with canvas(size=(6.5, 3.5)) as (figure, axes):
        if rows:
            sns.scatterplot(frame, x="size", y="chains", hue="kind", style="kind", ax=axes)
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axis.set_minor_formatter(NullFormatter())
        axes.set(xlabel="Mentions in the chain", ylabel="Chains")
    return figure


def topic_graph(mentions: Sequence[MentionInContext], *, title: str) -> Figure:
    """Mentions as nodes and links as edges: each chain a clique, named by its commonest words."""
    chains = sorted(groups(np.array(chain_numbers(mentions))), key=len, reverse=True)
    linked = [chain for chain in chains if len(chain) > 1][:20]
    rows = max(1, math.ceil(len(linked) / _CHAINS_IN_A_ROW))
    with canvas(size=(9, 1 + 1.8 * rows)) as (figure, axes):
        for number, chain in enumerate(linked):
            x, y = number % _CHAINS_IN_A_ROW, -(number // _CHAINS_IN_A_ROW)
            clique = nx.complete_graph(min(len(chain), 60))
            layout = nx.circular_layout(clique, scale=0.3, center=(x, y))
            nx.draw_networkx_edges(clique, layout, ax=axes, alpha=0.35, width=0.5)
            nx.draw_networkx_nodes(clique, layout, ax=axes, node_size=22, node_color=[PALETTE[0]])
            words = Counter(mentions[row].text.lower()[:20] for row in chain).most_common(2)
            name = f"{len(chain)}: " + ",\n".join(word for word, _ in words)
            axes.text(x, y - 0.37, name, ha="center", va="top", fontsize=8)
        singletons = sum(len(chain) == 1 for chain in chains)
        axes.set_title(f"{title}: the {len(linked)} largest chains; {singletons} singletons")
        bottom = -(rows - 1) - 0.65
        axes.set(xlim=(-0.6, 4.6), ylim=(bottom, 0.4), aspect="equal")
        axes.set_axis_off()
    return figure


def loss_curve(losses: Sequence[float], *, step: str = "Epoch") -> Figure:
    with canvas(size=(6.5, 3)) as (figure, axes):
        sns.lineplot(x=np.arange(1, len(losses) + 1), y=losses, estimator=None, ax=axes)
        axes.set(xlabel=step, ylabel="Training loss")
        if min(losses) > 0 and max(losses) > 20 * min(losses):
            axes.set_yscale("log")
    return figure


def score_distributions(pairs: pd.DataFrame, metrics: dict[str, float]) -> Figure:
    """A `MaskedResult`'s scores of test links and of both sorts of non-link, with thresholds."""
    sorts = {
        "links": (pairs["link"] & (pairs["view"] == "hard"), "-"),
        "non-links, at random": (~pairs["link"] & (pairs["view"] == "random"), "--"),
        "non-links, inside a topic": (~pairs["link"] & (pairs["view"] == "hard"), ":"),
    }
    low, high = np.quantile(pairs["score"], [0.002, 0.99])
    scores = pairs["score"].clip(low, high)
    edges = np.linspace(low, high if high > low else low + 1, 41)
    with canvas(size=(7.5, 3.3)) as (figure, axes):
        for colour, (label, (rows, line)) in zip(PALETTE, sorts.items(), strict=False):
            counts = np.histogram(scores[rows], edges)[0]
            axes.stairs(counts, edges, color=colour, fill=True, alpha=0.2)
            axes.stairs(counts, edges, color=colour, linestyle=line, linewidth=1.5, label=label)
        axes.axvline(metrics["threshold"], color="grey", linestyle="-.", label="random threshold")
        axes.axvline(metrics["threshold_hard"], color="black", linewidth=1, label="hard threshold")
        axes.set(xlabel="Score (the end bins hold the tails)", ylabel="Test pairs")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def error_rates(results: Mapping[str, Mapping[str, float]]) -> Figure:
    """Recall and false positives by sort of pair in the hard view, given each system's metrics."""
    rates = {"recall": "Recall (%)", "false_positive_rate": "False-positive rate (%)"}
    with canvas(1, 2, size=(10, 4), sharey=True) as (figure, panels):
        for axes, (rate, label) in zip(panels, rates.items(), strict=True):
            model_bars(
                axes, results, {sort: f"{rate}_{name}_hard" for name, sort in SLICES.items()}
            )
            axes.set(xlabel=label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def latent_space(vectors: Floats, chains: ArrayLike, texts: Sequence[str]) -> Figure:
    """The first two principal components, with the largest gold chains in colour."""
    centred = vectors - vectors.mean(axis=0)
    if centred.shape[1] < 2:
        centred = np.pad(centred, ((0, 0), (0, 1)))
    principal_axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    points = centred @ principal_axes[:, :2]
    largest = sorted(groups(np.asarray(chains)), key=len, reverse=True)[:_CHAINS_IN_COLOUR]
    with canvas(size=(7.5, 4.2)) as (figure, axes):
        axes.scatter(*points.T, s=7, color="0.75", linewidths=0, label="other mentions")
        for chain, colour, marker in zip(largest, PALETTE, "os^vDPX", strict=False):
            word = Counter(texts[row].lower()[:24] for row in chain).most_common(1)[0][0]
            label = f'"{word}" ({len(chain)})'
            axes.scatter(*points[chain].T, s=22, color=colour, marker=marker, label=label)
        axes.set(xlabel="First principal component", ylabel="Second principal component")
        axes.legend(title="Chain", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure
