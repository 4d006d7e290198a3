"""What every model hands to evaluation: a score for any pair of mentions."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.spatial.distance import squareform

from coreflab.arrays import Floats, Indices


class PairScorer(ABC):
    """Symmetric scores over numbered mentions; the higher, the likelier a link."""

    threshold: float | None = None
    """A rule's own threshold. `None` leaves the choice to validation data."""

    @abstractmethod
    def pairs(self, pairs: Indices) -> Floats:
        """Score an (n, 2) array of mention numbers, giving (n,)."""

    def block(self, members: Indices) -> Floats:
        """Score all pairs of `members`, giving a square whose diagonal means nothing."""
        left, right = np.triu_indices(len(members), k=1)
        return squareform(self.pairs(np.stack([members[left], members[right]], axis=1)))


class InnerProduct(PairScorer):
    """The inner product of one vector per mention; with `cosine`, of the unit vectors."""

    def __init__(self, vectors: Floats, *, cosine: bool = False) -> None:
        if cosine:
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        self.vectors = vectors

    def pairs(self, pairs: Indices) -> Floats:
        return np.einsum("ij,ij->i", self.vectors[pairs[:, 0]], self.vectors[pairs[:, 1]])

    def block(self, members: Indices) -> Floats:
        vectors = self.vectors[members]
        return vectors @ vectors.T


class SameLabel(PairScorer):
    """A rule: 1 where two mentions carry the same label, and 0 elsewhere."""

    threshold = 0.5

    def __init__(self, labels: Indices) -> None:
        self.labels = labels

    def pairs(self, pairs: Indices) -> Floats:
        return (self.labels[pairs[:, 0]] == self.labels[pairs[:, 1]]).astype(np.float32)
