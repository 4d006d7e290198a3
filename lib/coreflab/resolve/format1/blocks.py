"""Which mentions are compared: all those of a topic, unless it is very large."""

from collections.abc import Iterator

import numpy as np

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.neighbours import near_groups
from coreflab.resolve.format1.table import MentionTable

ALL_PAIRS_MENTIONS = 2000
"""A larger topic is compared in overlapping blocks of half this size."""

_ROUNDS = 4


def topic_blocks(
    table: MentionTable, topics: Indices, *, limit: int = ALL_PAIRS_MENTIONS
) -> Iterator[Indices]:
    """Blocks of the table's rows, each in reading order, given each document's topic.

    A large topic is first cut into consecutive stretches, so that neighbouring sentences meet. In
    each further round its passages are grouped by the vector of another of their mentions.
    """
    order = np.lexsort((table.extents[:, 0], table.passages))
    for members in groups(topics[table.documents[order]]):
        rows = order[members]
        if len(rows) <= limit:
            yield rows
            continue
        size, rng = limit // 2, np.random.default_rng(0)
        yield from np.array_split(rows, -(-len(rows) // size))
        passages = [
            piece
            for passage in groups(table.passages[rows])
            for piece in np.array_split(rows[passage], -(-len(passage) // size))
        ]
        sizes, turns = np.array([len(p) for p in passages]), [rng.permutation(p) for p in passages]
        for number in range(_ROUNDS):
            vectors = _directions(table, np.array([turn[number % len(turn)] for turn in turns]))
            for leaf in near_groups(vectors, sizes, size, rng):
                yield np.concatenate([passages[passage] for passage in leaf])


def _directions(table: MentionTable, rows: Indices) -> Floats:
    vectors = table.view("phrase")[rows].astype(np.float32)
    vectors -= vectors.mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
