"""What every model hands to evaluation: scores for pairs of mentions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.errors import CoreflabError


class MentionScorer(ABC):
    """A model that scores whatever mentions it is given, of any corpus or of plain text.

    A subclass may be a torch module too. It is then scored in evaluation mode, without gradients.
    """

    threshold: float | None = None
    """A rule's own threshold. `None` leaves the choice to the dev part."""

    thresholds: dict[Kind, float] | None = None
    """Those that were last chosen on dev. They are saved with the weights."""

    @abstractmethod
    def scores(self, mentions: Sequence[MentionInContext]) -> Any:
        """An (n, n) array or tensor for n mentions of one topic and one kind.

        The higher a score, the likelier a link. A pair's two orders are averaged, and the diagonal
        is ignored. The mentions and their documents come without chains, types or topics.
        """


def square_of_scores(model: MentionScorer, mentions: Sequence[MentionInContext]) -> Floats:
    """The model's `scores` as a symmetric array of finite numbers, with zeros on the diagonal."""
    is_torch_module = hasattr(model, "named_parameters")
    scores = _without_training(model, mentions) if is_torch_module else model.scores(mentions)
    if hasattr(scores, "detach"):
        scores = scores.detach().cpu().double().numpy()
    square = np.array(scores, np.float64)
    if square.shape != (len(mentions), len(mentions)):
        raise CoreflabError(
            f"The model gave scores of shape {square.shape} for {len(mentions):,} mentions. "
            "`scores` must give a row and a column for each."
        )
    np.fill_diagonal(square, 0)
    if not np.isfinite(square).all():
        raise CoreflabError("The model's scores are not all finite. Check its features.")
    return (square + square.T) / 2


def _without_training(module: Any, mentions: Sequence[MentionInContext]) -> Any:
    import torch  # it is slow to import, and a rule needs none

    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        with torch.no_grad():
            return module.scores(mentions)
    finally:
        for part, was_training in modes.items():
            part.training = was_training


class PairScorer(ABC):
    """Symmetric scores over the numbered mentions of one task; the higher, the likelier a link."""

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
