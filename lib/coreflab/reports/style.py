"""The look of every figure: seaborn's white grid, and colours safe for colour-blind readers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.figure import Figure

PALETTE = sns.color_palette("colorblind")


@contextmanager
def canvas(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float], **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes. It is closed afterwards, so a notebook shows it once, as a value."""
    style = {**sns.axes_style("whitegrid"), "text.parse_math": False}  # "$" in a mention is text
    with plt.rc_context(style), sns.color_palette(PALETTE):
        figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)
        try:
            yield figure, axes
        finally:
            plt.close(figure)
