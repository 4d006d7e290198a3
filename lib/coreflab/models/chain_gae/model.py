"""The autoencoder: an encoding of the known links, and a small decoder for each round."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices, first_positions
from coreflab.clustering.chains import components
from coreflab.device import torch_seed
from coreflab.errors import CoreflabError
from coreflab.models.chain_gae.encoding import Encoding
from coreflab.models.chain_gae.nodes import Nodes
from coreflab.models.scorers import PairScorer

CONFIDENT = 0.5  # the probability from which a predicted link is pooled over
PAIRS_AT_ONCE = 16_384


class Decoder(nn.Module):
    """From a pair's features to how much likelier they are for a link than for a non-link."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, hidden), nn.Linear(hidden, 1)
        self.prior = nn.Parameter(torch.tensor(-3.0))
        """The log odds of a link, among pairs of one topic that no known links connect."""

    def forward(self, inputs: Tensor) -> Tensor:
        """The log of that likelihood ratio: (pairs, features) to (pairs,)."""
        return self.second(self.first(inputs).relu()).squeeze(1)

    @torch.no_grad()
    def probabilities(self, encoding: Encoding, pairs: Indices) -> Floats:
        found = np.empty(len(pairs))
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            rows = slice(start, start + PAIRS_AT_ONCE)
            logits = self(decoder_inputs(encoding, pairs[rows])) + self.prior
            found[rows] = logits.double().sigmoid().numpy()
        return found


def decoder_inputs(encoding: Encoding, pairs: Indices) -> Tensor:
    """(pairs, features)."""
    return torch.from_numpy(np.array(list(encoding.describe(pairs).values()), np.float32).T)


class ChainAutoencoder(nn.Module):
    """Scores pairs of `nodes`, given some of their links. `seed` draws its first weights.

    The first of the `pooling_rounds` pools over the known chains. Each later one pools over the
    chains that the round before it predicted, and has its own decoder. Without `projection`, the
    `latent` dimensions are principal components and owe nothing to the links.
    """

    def __init__(
        self,
        nodes: Nodes,
        *,
        latent: int = 64,
        hidden: int = 64,
        pooling_rounds: int = 2,
        projection: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if pooling_rounds < 0:
            raise CoreflabError(f"pooling_rounds is {pooling_rounds}; it must be at least 0.")
        self.nodes, self._latent, self._projection = nodes, latent, projection
        self._pools = pooling_rounds > 0
        blank, any_pair = self.encode(np.empty((0, 2), np.int64)), np.zeros((1, 2), np.int64)
        self.decoders = nn.ModuleList()
        with torch_seed(seed):
            for _ in range(max(pooling_rounds, 1)):
                self.decoders.append(Decoder(len(blank.describe(any_pair)), hidden))
                blank.pool(blank.chains)

    def encode(self, links: Indices, decoders_done: int = 0) -> Encoding:
        """What the next decoder reads, after the first `decoders_done` have had their turn."""
        encoding = Encoding(self.nodes, links, latent=self._latent, projection=self._projection)
        if self._pools:
            encoding.pool(encoding.chains)
        chains = encoding.chains
        for number in range(decoders_done):
            chains = _merge_confident(chains, encoding, self.decoder(number))
            encoding.pool(chains)
        return encoding

    def decoder(self, number: int) -> Decoder:
        return cast(Decoder, self.decoders[number])

    def scorer(self, links: Indices) -> "ChainScorer":
        """The probability of every other link, given these."""
        last = len(self.decoders) - 1
        factor = _cross_topic_factor(self.nodes, links)
        return ChainScorer(self.encode(links, last), self.decoder(last), factor)


class ChainScorer(PairScorer):
    """1 for a pair that the known links connect, and otherwise the decoder's probability."""

    def __init__(self, encoding: Encoding, decoder: Decoder, cross_topic_factor: float) -> None:
        self.encoding, self._decoder, self._factor = encoding, decoder, cross_topic_factor

    def pairs(self, pairs: Indices) -> Floats:
        scores, unknown = np.ones(len(pairs)), ~self.encoding.connected(pairs)
        scores[unknown] = self._decoder.probabilities(self.encoding, pairs[unknown])
        scores[unknown & ~self.encoding.nodes.in_one_topic(pairs)] *= self._factor
        return scores


def _merge_confident(chains: Indices, encoding: Encoding, decoder: Decoder) -> Indices:
    """Join each chain to its likeliest other one, if the decoder is confident of that link."""
    pairs = encoding.nodes.neighbours
    pairs = pairs[chains[pairs[:, 0]] != chains[pairs[:, 1]]]
    probabilities = decoder.probabilities(encoding, pairs)
    best_first = np.argsort(-probabilities, kind="stable")[: (probabilities >= CONFIDENT).sum()]
    candidates = chains[pairs[best_first]]
    best_link_of_each_chain = first_positions(candidates) // 2  # two chains in each row
    return components(candidates[best_link_of_each_chain], chains.max() + 1)[chains]


def _cross_topic_factor(nodes: Nodes, links: Indices) -> float:
    """How much rarer known links are across topics than inside, where the decoders learn."""
    sizes = np.bincount(nodes.topics)
    pairs_inside = (sizes * (sizes - 1)).sum() / 2
    pairs_across = nodes.size * (nodes.size - 1) / 2 - pairs_inside
    links_inside = nodes.in_one_topic(links).sum()
    rate_inside = (links_inside + 1) / (pairs_inside + 1)
    rate_across = (len(links) - links_inside + 1) / (pairs_across + 1)
    return float(min(rate_across / rate_inside, 1))
