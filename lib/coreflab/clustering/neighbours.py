"""Cutting a collection that is too large to compare all against all into groups of neighbours."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_matrix

from coreflab.arrays import Floats, Indices

_NEIGHBOURS = 10
_POSTINGS = 100  # documents met through one term, which is what keeps the search linear
_ROWS_AT_ONCE = 1000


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
        needed = -(-total // limit)
        cut = np.searchsorted(sizes[rows].cumsum(), total * (needed // 2) / needed, "right")
        waiting += np.split(rows, [np.clip(cut, 1, len(rows) - 1)])
    return leaves


def neighbourhoods(vectors: csr_matrix, limit: int) -> Indices:
    """A group for each sparse unit vector, of `limit` rows at most, that keeps neighbours together.

    Rows join their nearest neighbour first, and then the strongest remaining links are followed.
    """
    postings = _in_stretches(vectors)
    links = []
    for start in range(0, vectors.shape[0], _ROWS_AT_ONCE):
        shared = postings[start : start + _ROWS_AT_ONCE] @ postings.T
        for row, (first, last) in enumerate(zip(shared.indptr, shared.indptr[1:], strict=False)):
            others, weights = shared.indices[first:last], shared.data[first:last]
            nearest = [n for n in np.argsort(-weights)[:_NEIGHBOURS] if others[n] != start + row]
            links += [(n != nearest[0], -weights[n], start + row, int(others[n])) for n in nearest]
    sets = DisjointSet(range(vectors.shape[0]))
    for *_, one, other in sorted(links):
        if sets.subset_size(one) + sets.subset_size(other) <= limit:
            sets.merge(one, other)
    return np.array([sets[row] for row in range(vectors.shape[0])], np.int64)


def _in_stretches(vectors: csr_matrix) -> csr_matrix:
    """The vectors with each common term split into several, for random shares of its rows."""
    entries = vectors.tocoo()
    copies = -(-np.bincount(entries.col, minlength=vectors.shape[1]) // _POSTINGS)
    share = np.random.default_rng(0).integers(copies[entries.col])
    columns = (copies.cumsum() - copies)[entries.col] + share
    return csr_matrix((entries.data, (entries.row, columns)), (vectors.shape[0], copies.sum()))
