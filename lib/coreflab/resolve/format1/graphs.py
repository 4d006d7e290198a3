"""The two pipelines that De Langhe et al. propose for documents in which no link is known.

Both guess some links, give them to a graph autoencoder as if they were known, and score pairs by
its embeddings. It is trained anew on the documents that are being resolved.
"""

from collections.abc import Iterable

import numpy as np

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.blocks import BlockScores
from coreflab.models.scorers import InnerProduct

_CONFIDENT = 0.5  # about twice the threshold at which the pair scorer's own chains are best


def exact_links(blocks: Iterable[Indices], labels: Indices) -> Indices:
    """The pairs in one block that have the same label."""
    links = [np.zeros((0, 2), np.int64)]
    for rows in blocks:
        for same in groups(labels[rows]):
            links.append(rows[same][np.column_stack(np.triu_indices(len(same), 1))])
    return np.unique(np.sort(np.concatenate(links), axis=1), axis=0)


def confident_links(scores: BlockScores) -> Indices:
    pairs, means = scores.between(np.arange(len(scores)))
    return pairs[means >= _CONFIDENT]


def autoencoder_scores(features: Floats, links: Indices, blocks: Iterable[Indices]) -> BlockScores:
    """The cosines of a GAE's embeddings. Without links to learn from, those of the features."""
    from coreflab.models.graph import Graph, GraphAutoencoder, train_autoencoder  # slow to import

    size = len(features)
    if 0 < len(links) < size * (size - 1) // 2:
        graph = Graph.build(links, size, features)
        autoencoder = GraphAutoencoder(graph.width)
        train_autoencoder(autoencoder, graph)
        features = autoencoder.embed(graph)
    cosine = InnerProduct(features, cosine=True)
    return BlockScores.of(size, ((rows, cosine.block(rows)) for rows in blocks))
