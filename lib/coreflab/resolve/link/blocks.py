"""Which candidates of a story are compared: all of them, unless the story is very large."""

from collections.abc import Iterator

import numpy as np

from coreflab.arrays import Indices, groups
from coreflab.clustering.neighbours import near_groups
from coreflab.resolve.link.candidates import Candidates

ALL_PAIRS_CANDIDATES = 2000
"""A larger story is compared in overlapping blocks of half this size."""

_ROUNDS = 4


def story_blocks(candidates: Candidates, limit: int = ALL_PAIRS_CANDIDATES) -> Iterator[Indices]:
    """Blocks of rows, each ascending.

    A large story is first cut into consecutive stretches, so that neighbouring sentences meet. In
    each further round its sentences are grouped by the head word of another of their candidates.
    """
    rows = np.arange(len(candidates))
    if len(rows) <= limit:
        yield rows
        return
    size, rng = limit // 2, np.random.default_rng(0)
    yield from np.array_split(rows, -(-len(rows) // size))
    sentences = [
        piece
        for sentence in groups(candidates.sentences)
        for piece in np.array_split(sentence, -(-len(sentence) // size))
    ]
    sizes = np.array([len(sentence) for sentence in sentences])
    shuffled = [rng.permutation(sentence) for sentence in sentences]
    for turn in range(_ROUNDS):
        chosen = [sentence[turn % len(sentence)] for sentence in shuffled]
        for leaf in near_groups(candidates.vectors["head_low"][chosen], sizes, size, rng):
            yield np.sort(np.concatenate([sentences[number] for number in leaf]))
