"""The encoder: from mentions and some links to the features of any pair. It needs no gradient."""

import numpy as np
from scipy.linalg import eigh

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import components
from coreflab.models.chain_gae.lexical import LemmaLinks
from coreflab.models.chain_gae.nodes import Nodes
from coreflab.models.chain_gae.vectors import Columns, Vectors, cross_counts, unordered

POOLED_LEXICAL = ("lemma", "document", "window_words")
_SHRINKAGE = 0.5  # of the spread inside chains, towards the same spread in every direction


class Encoding:
    """The mentions as they look given `links`. `chains` are the components of those links."""

    def __init__(self, nodes: Nodes, links: Indices, *, latent: int, projection: bool) -> None:
        self.nodes, self.chains = nodes, components(links, nodes.size)
        features = nodes.features
        axes = discriminant_axes(features, self.chains) if projection else np.eye(features.shape[1])
        self.latent = Vectors.unit(features @ axes[:, :latent].astype(np.float32))
        self._features = Vectors.unit(features)
        self._degrees = np.log1p(np.bincount(links.ravel(), minlength=nodes.size))
        self._lemma_links = LemmaLinks(nodes.lexical, links, self.chains) if nodes.lexical else None
        self._pools: list[Pool] = []

    def pool(self, chains: Indices) -> None:
        """From now on, describe a pair by its two mentions' `chains` too."""
        self._pools.append(Pool(self.nodes, self.latent, chains))

    def connected(self, pairs: Indices) -> np.ndarray:
        """Which pairs are links because the known ones imply it."""
        return self.chains[pairs[:, 0]] == self.chains[pairs[:, 1]]

    def describe(self, pairs: Indices) -> Columns:
        """Features that are the same whichever mention of a pair comes first."""
        columns = {
            "features": self._features.products(pairs),
            "latent": self.latent.products(pairs),
            "context": self.nodes.contexts.products(pairs),
            **unordered("degree", *self._degrees[pairs.T]),
        }
        if self.nodes.lexical and self._lemma_links:
            columns |= self.nodes.lexical.describe(pairs) | self._lemma_links.describe(pairs)
        for number, pool in enumerate(self._pools, start=1):
            columns |= {f"pool{number}_{name}": v for name, v in pool.describe(pairs).items()}
        return columns


class Pool:
    """The mentions' vectors, averaged over chains."""

    def __init__(self, nodes: Nodes, latent: Vectors, chains: Indices) -> None:
        self._latent, self._chains = latent, chains
        self._log_sizes = np.log(np.bincount(chains))[chains]
        vectors = {"latent": latent, "context": nodes.contexts}
        if nodes.lexical:
            vectors |= {name: nodes.lexical.vectors[name] for name in POOLED_LEXICAL}
        self._pooled = {name: own.pooled(chains) for name, own in vectors.items()}

    def describe(self, pairs: Indices) -> Columns:
        to_other_chain = (
            self._latent.products(ordered, self._pooled["latent"])
            for ordered in (pairs, pairs[:, ::-1])
        )
        return {
            **{name: pooled.products(pairs) for name, pooled in self._pooled.items()},
            **unordered("to_other_chain", *to_other_chain),
            **unordered("size", *self._log_sizes[pairs.T]),
            "same_chain": np.equal(*self._chains[pairs.T]).astype(np.float32),
        }


def discriminant_axes(features: Floats, chains: Indices) -> Floats:
    """Linear discriminant analysis with chains as classes: a column for each axis, best first.

    Along the first axes, mentions differ much overall and little inside a chain. The closed form
    is cheap enough to fit again for every set of visible links, so it never sees a hidden one.
    """
    size, width = features.shape
    sizes = np.bincount(chains).astype(np.float32)
    means = cross_counts(chains, np.arange(size)) @ features / sizes[:, None]
    linked = sizes[chains] > 1
    residuals = features[linked] - means[chains[linked]]
    within = (residuals.T @ residuals).astype(np.float64)
    mean_spread = np.trace(within) / width or 1.0
    within = within / mean_spread + _SHRINKAGE * np.eye(width)
    _, ascending_axes = eigh(features.T @ features, within)
    return ascending_axes[:, ::-1]
