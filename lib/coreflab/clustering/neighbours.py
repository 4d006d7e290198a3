"""Cutting a collection that is too large to compare all against all into groups of neighbours."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_matrix

from coreflab.arrays import Floats, Indices

_NEIGHBOURS = 10
_POSTINGS = 100  # documents met through one term, which is what keeps the search linear
_ROWS_AT_ONCE = 1000


class _Link(NamedTuple):
    """A row and one of its neighbours. Links sort into the order in which they are followed."""

    is_runner_up: bool  # every row's nearest neighbour comes before all others
    negative_similarity: float
    row: int
    neighbour: int


def near_groups(
    vectors: Floats, sizes: Indices, limit: int, rng: np.random.Generator
) -> list[Indices]:
    """The leaves of a random projection tree: groups of rows whose `sizes` sum to `limit` at most.

    Each cut is across the line between two rows, so neighbours seldom part, and trees from
    different draws part different ones. A row larger than the limit is a group by itself.
    """
    leaves, waiting = [], [np.arange(len(vectors))]
    while waiting:
        rows = waiting.pop()
        total = sizes[rows].sum()
        if total <= limit or len(rows) == 1:
            leaves.append(np.sort(rows))
            continue
        one, other = rng.choice(rows, 2, replace=False)
        rows = rows[np.argsort(vectors[rows] @ (vectors[one] - vectors[other]), kind="stable")]
        # Whole leaves on either side, so that they all come out nearly full.
        needed = math.ceil(total / limit)
        cut = np.searchsorted(sizes[rows].cumsum(), total * (needed // 2) / needed, "right")
        waiting += np.split(rows, [np.clip(cut, 1, len(rows) - 1)])
    return leaves


def neighbourhoods(vectors: csr_matrix, limit: int) -> Indices:
    """A group for each sparse unit vector, of `limit` rows at most, that keeps neighbours together.

    Rows join their nearest neighbour first, and then the strongest remaining links are followed.
    """
    sets = DisjointSet(range(vectors.shape[0]))
    for link in sorted(_neighbour_links(_split_common_terms(vectors))):
        if sets.subset_size(link.row) + sets.subset_size(link.neighbour) <= limit:
            sets.merge(link.row, link.neighbour)
    return np.array([sets[row] for row in range(vectors.shape[0])], np.int64)


def _neighbour_links(vectors: csr_matrix) -> Iterator[_Link]:
    """Each row's links to the rows with which it has the greatest inner products."""
    for start in range(0, vectors.shape[0], _ROWS_AT_ONCE):
        products = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        for row, (first, last) in enumerate(pairwise(products.indptr), start=start):
            others, similarities = products.indices[first:last], products.data[first:last]
            nearest = [n for n in np.argsort(-similarities)[:_NEIGHBOURS] if others[n] != row]
            for rank, n in enumerate(nearest):
                yield _Link(rank > 0, -similarities[n], row, int(others[n]))


def _split_common_terms(vectors: csr_matrix) -> csr_matrix:
    """The vectors with each common term split into several copies, shared out at random.

    Each copy then occurs in about `_POSTINGS` rows at most.
    """
    entries = vectors.tocoo()
    rows_with_term = np.bincount(entries.col, minlength=vectors.shape[1])
    copies = np.ceil(rows_with_term / _POSTINGS).astype(np.int64)
    first_copy = copies.cumsum() - copies
    columns = first_copy[entries.col] + np.random.default_rng(0).integers(copies[entries.col])
    return csr_matrix((entries.data, (entries.row, columns)), (vectors.shape[0], copies.sum()))
