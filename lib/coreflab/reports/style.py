"""The look of every figure: seaborn's white grid, and one colour for each model."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PALETTE = sns.color_palette("colorblind")
"""For what is not a model, such as chains and kinds of mention."""

# The first pattern that a model's name starts with gives its colour and its marker.
_COLOURS = {
    "chain_gae|article_resolver|resolver": "#000000",
    "gae .featureless": "#56b4e9",
    "gae .*last 4": "#332288",
    "gae|joint": "#0072b2",
    "vgae .featureless": "#7fd34e",
    "vgae": "#117733",
    "mp .*adapter": "#e69f00",
    "mp .*(distilbert|robbertje)": "#8c510a",
    "mp .*lora": "#e7298a",
    "mp|mention_pair": "#d55e00",
    "closure": "#777777",
    "same_topic": "#bbbbbb",
    "lemma": "#999933",
    "cosine": "#d8b98a",
    "propagated": "#9467bd",
    "lookup": "#44aa99",
    "random_gcn": "#f490c0",
    "pooled": "#882255",
    "bi.encoder": "#cc3311",
}
_MARKERS = "*s^oDvPXH<>x+1dp2h"
# A typeface like that of papers, which matplotlib brings and embeds in a PDF in half the time.
_PAPER = {"font.family": ["STIXGeneral", "DejaVu Sans"], "font.size": 12, "axes.titley": 1.0}
_INCHES_A_LETTER, _BELOW, _ABOVE = 0.085, 0.6, 0.4
_HATCHES = ("", "///", "...", "xxx", "|||")


def model_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each model of one figure, as arguments for matplotlib.

    The colour depends on the name alone. The marker is the next free one if its own is taken.
    """
    looks: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(names):
        place = next((n for n, p in enumerate(_COLOURS) if re.match(rf"(?i)({p})\b", name)), None)
        if place is None:
            place = zlib.crc32(name.encode())
            colour = sns.husl_palette(36)[place % 36]
        else:
            colour = list(_COLOURS.values())[place]
        start = place % len(_MARKERS)
        taken = [look["marker"] for look in looks.values()]
        marker = min(_MARKERS[start:] + _MARKERS[:start], key=taken.count)
        looks[name] = {"color": colour, "marker": marker}
    return looks


def model_bars(
    axes: Axes, models: Mapping[str, Mapping[str, float]], metrics: Mapping[str, str]
) -> None:
    """For each labelled metric, a bar in percent for each model. Hatching tells namesakes apart."""
    places, height = np.arange(len(metrics)), 0.8 / len(models)
    for number, (name, look) in enumerate(model_looks(models).items()):
        values = [100 * models[name].get(metric, np.nan) for metric in metrics.values()]
        style = {"color": look["color"], "hatch": _HATCHES[number % len(_HATCHES)], "label": name}
        axes.barh(places - 0.4 + (number + 0.5) * height, values, height, **style)
    axes.set(xlim=(0, 100), ylim=(len(places) - 0.5, -0.5))
    axes.set_yticks(places, list(metrics))
    axes.grid(axis="y", visible=False)


@contextmanager
def canvas(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float], style: Any = None, **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes. It is closed afterwards, so a notebook shows it once, as a value."""
    usual = {**sns.axes_style("whitegrid"), "text.parse_math": False}  # "$" in a mention is text
    with plt.rc_context(usual | (style or {})), sns.color_palette(PALETTE):
        options.setdefault("layout", "constrained")
        figure, axes = plt.subplots(rows, columns, figsize=size, **options)
        try:
            yield figure, axes
            _typeset_powers_of_ten(figure)
        finally:
            plt.close(figure)


@contextmanager
def paper_canvas(
    rows: int,
    columns: int,
    *,
    size: tuple[float, float],
    left: Iterable[str] = (),
    right: Iterable[str] = (),
) -> Iterator[tuple[Figure, Any]]:
    """A `canvas` for the report, whose grid of panels has this `size` in inches.

    There is room for the names on their `left`, and for a legend of those on their `right`. That is
    reckoned from their length, since matplotlib takes as long to lay a figure out as to draw it.
    """

    def room(names: Iterable[str]) -> float:
        lines = [line for name in names for line in name.splitlines()]
        return _INCHES_A_LETTER * max(map(len, lines), default=0)

    before, after = max(0.7, 0.3 + room(left)), 0.25 + (room(right) and room(right) + 0.7)
    width, height = before + size[0] + after, _BELOW + size[1] + _ABOVE
    grid = {"left": before / width, "right": 1 - after / width, "wspace": 0.16, "hspace": 0.28}
    grid |= {"bottom": _BELOW / height, "top": 1 - _ABOVE / height}
    options = {"layout": "none", "gridspec_kw": grid, "squeeze": False}
    with canvas(rows, columns, size=(width, height), style=_PAPER, **options) as drawing:
        yield drawing


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Write each name to the left of its place on the vertical axis, which needs no ticks."""
    for place, name in enumerate(names):
        axes.text(-0.03, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center")


def legend_beside(axes: Axes, handles: Mapping[str, Any]) -> None:
    axes.legend(
        handles.values(), handles, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
    )


def _typeset_powers_of_ten(figure: Figure) -> None:
    """Matplotlib writes the numbers of a logarithmic axis as math, which `canvas` turns off."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log":
                for label in axis.get_ticklabels(which="both"):
                    label.set_parse_math(True)
