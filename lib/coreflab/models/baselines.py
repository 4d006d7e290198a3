"""The untrained controls of the `masked` protocol. A trained model has to beat these."""

from collections.abc import Sequence

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import components
from coreflab.models.adjacency import normalised_adjacency
from coreflab.models.scorers import InnerProduct, PairScorer, SameLabel


def closure(links: Indices, size: int) -> PairScorer:
    """Link whatever the known links already imply."""
    return SameLabel(components(links, size))


def same_topic(topics: Indices) -> PairScorer:
    """Link any two mentions of one topic."""
    return SameLabel(topics)


def lemma(lemmas: Sequence[str], topics: Indices) -> PairScorer:
    """Link the mentions of one topic whose heads have the same lemma."""
    numbers = np.unique(np.array(lemmas, dtype=object), return_inverse=True)[1]
    return SameLabel(numbers * (topics.max() + 1) + topics)


def cosine(features: Floats) -> PairScorer:
    """The cosine of the features, centred because an encoder's vectors all lean one way."""
    return InnerProduct(features - features.mean(axis=0), cosine=True)


def propagated(features: Floats, links: Indices) -> PairScorer:
    """`cosine` after two hops over the known links: the autoencoder's encoder with no weights."""
    adjacency = normalised_adjacency(links, len(features))
    return InnerProduct(adjacency @ (adjacency @ (features - features.mean(axis=0))), cosine=True)
