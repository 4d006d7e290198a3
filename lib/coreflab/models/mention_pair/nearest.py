"""The cross-encoder under the `unseen` protocol, where it cannot afford to read every pair."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.special import log_expit
from sklearn.preprocessing import normalize
from torch import nn

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import MentionInContext
from coreflab.errors import CoreflabError
from coreflab.models.mention_pair.model import CrossEncoder
from coreflab.models.scorers import MentionScorer


class NearestPairs(nn.Module, MentionScorer):
    """A cross-encoder that reads each mention only with its nearest `neighbours`.

    Nearness is the cosine of the frozen `vectors`, so training does not change the candidates.
    """

    def __init__(
        self,
        cross_encoder: CrossEncoder,
        vectors: Callable[[Sequence[MentionInContext]], Floats],
        *,
        neighbours: int = 5,
    ) -> None:
        super().__init__()
        if neighbours < 1:
            raise CoreflabError(f"neighbours is {neighbours}; it must be at least 1.")
        self.cross_encoder, self.vectors, self.neighbours = cross_encoder, vectors, neighbours

    def candidates(self, mentions: Sequence[MentionInContext]) -> Indices:
        """The (n, 2) pairs of which one mention is among the nearest to the other, each once."""
        vectors = normalize(self.vectors(mentions))
        cosines = vectors @ vectors.T
        np.fill_diagonal(cosines, -np.inf)
        count = min(self.neighbours, len(mentions) - 1)
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        pairs = np.column_stack([np.arange(len(mentions)).repeat(count), nearest.ravel()])
        return np.unique(np.sort(pairs, axis=1), axis=0)

    def scores(self, mentions: Sequence[MentionInContext]) -> Floats:
        """A candidate's probability of being a link, and for another pair its likeliest path's.

        A path runs along candidates, and has the product of their probabilities. If unread pairs
        were non-links, average link would break up every chain that is longer than `neighbours`.
        """
        pairs = self.candidates(mentions)
        left, right = pairs.T
        costs = -log_expit(self.cross_encoder.scorer(mentions).pairs(pairs).astype(np.float64))
        graph = csr_array((costs, (left, right)), shape=(len(mentions), len(mentions)))
        square = shortest_path(graph, directed=False)
        square[left, right] = square[right, left] = costs
        return np.exp(-square)
