"""The untrained controls of the `masked` protocol. A trained model has to beat these."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices, dense_ranks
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
    numbers = dense_ranks(np.array(lemmas, dtype=object))
    return SameLabel(numbers * (topics.max() + 1) + topics)


def lookup(lemmas: Sequence[str], links: Indices) -> PairScorer:
    """Link two mentions if their pair of head lemmas occurs among the known links."""
    return _KnownPairs(dense_ranks(np.array(lemmas, dtype=object)), links)


def cosine(features: Floats) -> PairScorer:
    """The cosine of the features, centred because an encoder's vectors all lean one way."""
    return InnerProduct(features - features.mean(axis=0), cosine=True)


def propagated(features: Floats, links: Indices) -> PairScorer:
    """`cosine` after two hops over the known links: the autoencoder's encoder with no weights."""
    adjacency = normalised_adjacency(links, len(features))
    return InnerProduct(adjacency @ (adjacency @ (features - features.mean(axis=0))), cosine=True)


def pooled(features: Floats, links: Indices) -> PairScorer:
    """`cosine` after replacing each mention's features by their mean over its known chain."""
    chains = components(links, len(features))
    return InnerProduct(chain_means(features - features.mean(axis=0), chains)[chains], cosine=True)


def chain_means(features: Floats, chains: Indices) -> Floats:
    """The mean of each chain's rows, (chains, width), for chains numbered from 0 without gaps."""
    shares = (1 / np.bincount(chains)[chains]).astype(np.float32)
    return csr_array((shares, (chains, np.arange(len(chains))))) @ features


class _KnownPairs(PairScorer):
    """A rule: 1 where a known link joins two mentions with the same two labels."""

    threshold = 0.5

    def __init__(self, labels: Indices, links: Indices) -> None:
        self.labels = labels
        self.known = np.unique(self._codes(links))

    def _codes(self, pairs: Indices) -> Indices:
        left, right = self.labels[pairs].T
        return np.minimum(left, right) * len(self.labels) + np.maximum(left, right)

    def pairs(self, pairs: Indices) -> Floats:
        return np.isin(self._codes(pairs), self.known).astype(np.float32)
