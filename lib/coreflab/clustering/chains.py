"""Pair scores into chains. Every model goes through these routines."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from coreflab.arrays import Floats, Indices, dense_ranks, groups


def components(links: Indices, size: int) -> Indices:
    """Label `size` mentions by the connected components of an (n, 2) array of links."""
    graph = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(size, size))
    _, labels = connected_components(graph, directed=False)
    return labels.astype(np.int64)


def indicator(labels: Indices, size: int | None = None) -> csr_array:
    """(rows, size), with a 1 at each row's label. A row whose label is negative is empty.

    By default the last column is that of the highest label.
    """
    rows = np.flatnonzero(labels >= 0)
    shape = len(labels), labels.max(initial=-1) + 1 if size is None else size
    return csr_array((np.ones(len(rows), np.float32), (rows, labels[rows])), shape)


class _Dendrogram(NamedTuple):
    """One topic's merges. scipy wants distances, so they are `best_score` minus the scores."""

    members: Indices
    linkage: Floats
    best_score: float

    @property
    def merge_scores(self) -> Floats:
        return self.best_score - self.linkage[:, 2]  # scipy's column of distances


class AverageLink:
    """Average-link clustering inside topics, built once and then cut at any threshold.

    Two chains merge while the mean score of the pairs between them is at least the threshold.
    `block` gives the square of scores for one topic's mentions, so memory is quadratic in the
    largest topic and no more.
    """

    def __init__(self, block: Callable[[Indices], Floats], topics: Indices) -> None:
        self._topics = topics
        self._trees: list[_Dendrogram] = []
        for members in groups(topics):
            if len(members) > 1:
                scores = squareform(block(members), checks=False).astype(np.float64)
                best = float(scores.max())
                self._trees.append(_Dendrogram(members, linkage(best - scores, "average"), best))

    def cut(self, threshold: float) -> Indices:
        """A chain number for each mention."""
        chains = np.arange(len(self._topics))
        for tree in self._trees:
            if tree.best_score >= threshold:
                local = fcluster(tree.linkage, tree.best_score - threshold, "distance")
                chains[tree.members] = tree.members[local - 1]  # numbers that no other topic uses
        return dense_ranks(chains)

    def thresholds(self) -> Floats:
        """A threshold for each distinct way to cut the trees, ascending."""
        merges = [tree.merge_scores for tree in self._trees]
        scores = np.unique(np.concatenate([np.zeros(0), *merges]).round(9))
        edges = np.concatenate([scores[:1] - 1, scores, scores[-1:] + 1])
        return (edges[:-1] + edges[1:]) / 2

    def merge_scores(self, pairs: Indices) -> Floats:
        """The highest threshold at which each pair shares a chain; -inf across topics."""
        scores = np.full(len(pairs), -np.inf)
        left, right = self._topics[pairs].T
        inside = np.flatnonzero(left == right)
        by_topic = {left[inside[rows[0]]]: inside[rows] for rows in groups(left[inside])}
        for tree in self._trees:
            rows = by_topic.get(self._topics[tree.members[0]])
            if rows is not None:
                i, j = np.searchsorted(tree.members, pairs[rows]).T
                scores[rows] = tree.best_score - squareform(cophenet(tree.linkage))[i, j]
        return scores
