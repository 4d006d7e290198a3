"""Arrays of numbers and of labels, as every layer passes them on."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]
Floats = NDArray[np.floating]


def groups(labels: Indices) -> list[Indices]:
    """The positions that hold each label, ascending, in the labels' order."""
    if not len(labels):
        return []
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def first_positions(labels: Indices) -> Indices:
    """Where each distinct label first occurs, in the labels' order."""
    _, positions = np.unique(labels, return_index=True)
    return positions


def dense_ranks(labels: ArrayLike) -> Indices:
    """Labels numbered from 0 without gaps, in their sorted order."""
    _, ranks = np.unique(np.asarray(labels), return_inverse=True)
    return ranks


def renumbered(labels: ArrayLike) -> Indices:
    """Labels numbered by first appearance, so that renaming them changes nothing."""
    _, first, inverse = np.unique(np.asarray(labels), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse].astype(np.int64)


def numbered(labels: Iterable[Hashable]) -> Indices:
    """Like `renumbered`, for labels that make no array: tuples, long texts or mixed types."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
