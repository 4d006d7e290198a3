"""The features of a pair of mentions.

They are nearly all similarities, which carry over to new topics where single words do not.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from coreflab.arrays import Floats, Indices
from coreflab.resolve.format1.table import VIEWS, MentionTable

FEATURES = 90

_NEAR, _FAR = 15, 60  # characters over which a neighbour's weight falls by a factor of e


class Block:
    """Mentions of both kinds that are compared all against all, in reading order.

    `vectors` are their views as unit vectors, (mentions, views, width).
    """

    def __init__(self, table: MentionTable, rows: Indices, vectors: Floats) -> None:
        self._table, self._rows, self._vectors = table, rows, vectors
        self._events = table.is_event[rows]
        self._passages, self._documents = table.passages[rows], table.documents[rows]

    def features(self, members: Indices) -> NDArray[np.float32]:
        """(pairs, features) for some mentions of one kind, in the order of `np.triu_indices`."""
        i, j = np.triu_indices(len(members), 1)
        above, below = i * len(members) + j, j * len(members) + i
        columns = []
        for square in self._symmetric(members):
            columns.append(square.take(above))
        for square in self._directed(members):
            columns += _ordered(square.take(above), square.take(below))
        for trait in self._traits(members):
            columns += _ordered(trait[i], trait[j])
        return np.array(columns, np.float32).T

    def _symmetric(self, members: Indices) -> Iterator[Floats]:
        rows, wording = self._rows[members], self._table.wording
        for vectors in self._vectors[members].swapaxes(0, 1):
            yield vectors @ vectors.T
        for bag in wording.bags.values():
            yield _products(bag, rows)
        yield _products(wording.passages, self._passages[members])
        yield _products(wording.documents, self._documents[members])
        labels = [labels[rows] for labels in wording.labels.values()]
        for label in (*labels, self._passages[members], self._documents[members]):
            yield (same := label == label[:, None])
        starts = self._table.extents[rows, 0].astype(np.float32)
        yield same * np.exp(-np.abs(starts - starts[:, None]) / 200)
        # How alike their arguments are, and the events around them.
        for similarity in self._similarities:
            with_self = similarity + np.eye(len(similarity), dtype=np.float32)
            for side in self._sides:
                weights = side[members]
                yield weights @ (weights @ with_self).T

    def _directed(self, members: Indices) -> Iterator[Floats]:
        """Squares whose two triangles differ."""
        words = self._table.wording.bags["words"][self._rows[members]].sign()
        yield _products(words, np.arange(len(members))) / np.diff(words.indptr).clip(min=1)[:, None]
        for similarity in self._similarities:
            # Has the one a better match than the other in its passage, its document, or anywhere?
            rows = similarity[members]
            pairs, in_passage = rows[:, members], _best_in(similarity, self._passages, members)
            yield pairs - in_passage[members]
            yield pairs - _best_in(rows, self._documents, members)
            yield pairs - rows.max(axis=1, keepdims=True)
            # How well the mentions around the one are matched in the other's passage.
            for weights in self._around:
                yield weights[members] @ in_passage

    def _traits(self, members: Indices) -> Iterator[Floats]:
        """A value for each mention. Most tell whether it is what the whole topic is about."""
        rows, wording = self._rows[members], self._table.wording
        yield from wording.traits[rows].T
        documents, starts = np.unique(self._documents, return_index=True)
        for texts in (wording.documents, wording.leads):
            heads, texts = _compact(wording.head[rows], texts[documents].sign())
            yield heads @ np.asarray(texts.mean(axis=0)).ravel()
        for similarity in self._similarities:
            yield np.maximum.reduceat(similarity[members], starts, axis=1).mean(axis=1)
        yield self._similarities[0][members].max(axis=1)
        for side in self._sides[:2]:
            yield side[members] @ np.ones(len(self._rows))
        passages = self._vectors[:, VIEWS.index("passage")]
        yield passages[members] @ passages.mean(axis=0)
        yield _products(wording.documents, self._documents)[members].mean(axis=1)

    @cached_property
    def _similarities(self) -> list[Floats]:
        """Of the mentions in context and of their strings; 0 across kinds and on the diagonal."""
        squares = []
        for view in ("span_high", "phrase"):
            vectors = np.ascontiguousarray(self._vectors[:, VIEWS.index(view)])
            squares.append((vectors @ vectors.T) * (self._events == self._events[:, None]))
            np.fill_diagonal(squares[-1], 0)
        return [squares[0], squares[1].clip(min=0) ** 2]

    @cached_property
    def _sides(self) -> list[csr_matrix]:
        """Weights on the nearest entities to the left and right, and then on the events.

        They stand in for roles, and need neither a parser nor entity types.
        """
        return [self._neighbours(events, side, _NEAR) for events in (0, 1) for side in (-1, 1)]

    @cached_property
    def _around(self) -> list[csr_matrix]:
        return [self._neighbours(events, 0, _FAR) for events in (0, 1)]

    def _neighbours(self, events: int, side: int, reach: int) -> csr_matrix:
        i, j = self._mates
        starts, ends = self._table.extents[self._rows].T
        wanted = (self._events[j] == events) & ((j - i) * side >= 0)
        i, j = i[wanted], j[wanted]
        weights = np.exp(-np.maximum(starts[j] - ends[i], starts[i] - ends[j]).clip(min=0) / reach)
        weights = weights / np.bincount(i, weights, len(starts)).clip(min=1e-3)[i]
        return csr_matrix((weights, (i, j)), (len(starts), len(starts)), np.float32)

    @cached_property
    def _mates(self) -> tuple[Indices, Indices]:
        i, j = np.nonzero(self._passages == self._passages[:, None])
        return i[i != j], j[i != j]


def _ordered(one: Floats, other: Floats) -> list[Floats]:
    """The same two values whichever mention comes first."""
    return [np.minimum(one, other), np.maximum(one, other)]


def _best_in(scores: Floats, groups: Indices, columns: Indices) -> Floats:
    """For each row and each of `columns`, the row's best score in that column's group."""
    _, starts, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.maximum.reduceat(scores, starts, axis=1)[:, group[columns]]


def _products(bags: csr_matrix, rows: Indices) -> Floats:
    distinct, repeats = np.unique(rows, return_inverse=True)
    [vectors] = _compact(bags[distinct])
    return (vectors @ vectors.T).toarray().take(repeats, 0).take(repeats, 1)


def _compact(*bags: csr_matrix) -> list[csr_matrix]:
    """Without the terms that none has: a product costs time for every column, used or not."""
    used = np.unique(np.concatenate([bag.indices for bag in bags]))
    return [
        csr_matrix(
            (b.data, np.searchsorted(used, b.indices), b.indptr), (b.shape[0], len(used) + 1)
        )
        for b in bags
    ]
