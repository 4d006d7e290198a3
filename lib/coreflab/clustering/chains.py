"""Pair scores into chains. Every model goes through these routines."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from coreflab.arrays import Floats, Indices, groups


def components(links: Indices, size: int) -> Indices:
    """Label `size` mentions by the connected components of an (n, 2) array of links."""
    graph = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


class AverageLink:
    """Average-link clustering inside topics, built once and then cut at any threshold.

    Two chains merge while the mean score of the pairs between them is at least the threshold.
    `block` gives the square of scores for one topic's mentions, so memory is quadratic in the
    largest topic and no more.
    """

    def __init__(self, block: Callable[[Indices], Floats], topics: Indices) -> None:
        self._topics = topics
        # scipy wants distances, so each tree is over (the topic's best score - score).
        self._trees: list[tuple[Indices, Floats, float]] = []
        for members in groups(topics):
            if len(members) > 1:
                scores = squareform(block(members), checks=False).astype(np.float64)
                best = float(scores.max())
                self._trees.append((members, linkage(best - scores, "average"), best))

    def cut(self, threshold: float) -> Indices:
        """A chain number for each mention."""
        chains = np.arange(len(self._topics))
        for members, tree, best in self._trees:
            if best >= threshold:
                local = fcluster(tree, best - threshold, "distance")
                chains[members] = members[local - 1]  # numbers that no other topic uses
        return np.unique(chains, return_inverse=True)[1]

    def thresholds(self) -> Floats:
        """A threshold for each distinct way to cut the trees, ascending."""
        merges = [best - tree[:, 2] for _, tree, best in self._trees]
        scores = np.unique(np.concatenate([np.zeros(0), *merges]).round(9))
        edges = np.concatenate([scores[:1] - 1, scores, scores[-1:] + 1])
        return (edges[:-1] + edges[1:]) / 2

    def merge_scores(self, pairs: Indices) -> Floats:
        """The highest threshold at which each pair shares a chain; -inf across topics."""
        scores = np.full(len(pairs), -np.inf)
        left, right = self._topics[pairs].T
        inside = np.flatnonzero(left == right)
        by_topic = {left[inside[rows[0]]]: inside[rows] for rows in groups(left[inside])}
        for members, tree, best in self._trees:
            rows = by_topic.get(self._topics[members[0]])
            if rows is not None:
                i, j = np.searchsorted(members, pairs[rows]).T
                scores[rows] = best - squareform(cophenet(tree))[i, j]
        return scores
