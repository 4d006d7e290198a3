"""All that the model knows of its mentions before it sees a link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize

from coreflab.arrays import Floats, Indices, groups, renumbered
from coreflab.corpus.documents import MentionInContext, sentence_numbers
from coreflab.errors import CoreflabError
from coreflab.models.chain_gae.lexical import LexicalFeatures
from coreflab.models.chain_gae.vectors import Vectors

PRINCIPAL_COMPONENTS = 256
NEIGHBOURS = 10
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Nodes:
    """The mentions of a graph. Nothing here comes from their chains."""

    features: Floats  # (mentions, components) the encoder's, on their principal axes
    contexts: Vectors  # the mean of those features over each mention's sentence
    topics: Indices
    lexical: LexicalFeatures | None

    @classmethod
    def build(
        cls,
        mentions: Sequence[MentionInContext],
        features: Floats,
        topics: Indices,
        *,
        lexical: bool = True,
        language: str = "en",
    ) -> Self:
        """From a row of encoder features and a topic number for each mention."""
        if not len(mentions) == len(features) == len(topics):
            raise CoreflabError(
                f"There are {len(mentions):,} mentions, {len(features):,} rows of features and "
                f"{len(topics):,} topic numbers. Give one row and one number for each mention."
            )
        if not np.isfinite(features).all():
            raise CoreflabError("The features are not all finite. Check the encoder.")
        centred = normalize(features - features.mean(axis=0)).astype(np.float32, copy=False)
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
        reduced = centred @ axes[:, :PRINCIPAL_COMPONENTS]
        contexts = Vectors.unit(reduced).pooled(np.array(sentence_numbers(mentions)))
        topics = renumbered(topics)
        from_text = LexicalFeatures.build(mentions, topics, language) if lexical else None
        return cls(reduced, contexts, topics, from_text)

    @property
    def size(self) -> int:
        return len(self.topics)

    def in_one_topic(self, pairs: Indices) -> np.ndarray:
        return self.topics[pairs[:, 0]] == self.topics[pairs[:, 1]]

    def draw_pairs(self, count: int, rng: np.random.Generator) -> Indices:
        """Pairs drawn uniformly from inside topics, be they links or not."""
        order, sizes = np.argsort(self.topics, kind="stable"), np.bincount(self.topics)
        starts, pair_counts = np.cumsum(sizes) - sizes, sizes * (sizes - 1)
        topic = rng.choice(len(sizes), count, p=pair_counts / pair_counts.sum())
        first = rng.integers(sizes[topic])
        second = (first + rng.integers(1, sizes[topic])) % sizes[topic]
        return order[starts[topic, None] + np.column_stack([first, second])]

    @cached_property
    def neighbours(self) -> Indices:
        """The distinct pairs of each mention with the most similar ones of its topic."""
        unit, found = normalize(self.features), []
        for members in groups(self.topics):
            count = min(NEIGHBOURS + 1, len(members))  # the nearest is the mention itself
            candidates = unit[members]
            for start in range(0, len(members), _ROWS_AT_ONCE):
                rows = members[start : start + _ROWS_AT_ONCE]
                nearest = np.argpartition(unit[rows] @ candidates.T, -count, axis=1)[:, -count:]
                found.append(np.column_stack([rows.repeat(count), members[nearest.ravel()]]))
        pairs = np.unique(np.sort(np.concatenate(found), axis=1), axis=0)
        return pairs[pairs[:, 0] != pairs[:, 1]]
