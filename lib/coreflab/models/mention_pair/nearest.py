"""The cross-encoder under the `unseen` protocol, where it cannot afford to read every pair."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit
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
        """Each candidate's probability of being a link, and 0 for the other pairs."""
        pairs = self.candidates(mentions)
        square = np.zeros((len(mentions), len(mentions)), np.float32)
        square[pairs[:, 0], pairs[:, 1]] = expit(self.cross_encoder.scorer(mentions).pairs(pairs))
        return square + square.T
