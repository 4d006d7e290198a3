"""Training pairs as weighted examples, and the batches of an epoch."""

from dataclasses import dataclass

import numpy as np

from coreflab.models.mention_pair.inputs import Sides
from coreflab.models.scorers import Indices


@dataclass(frozen=True)
class Examples:
    """(n, 2) side numbers, each with its label, its length and how many pairs it stands for."""

    inputs: Indices
    labels: Indices
    weights: Indices
    lengths: Indices

    @classmethod
    def from_pairs(
        cls, sides: Sides, links: Indices, non_links: Indices, *, max_copies: int
    ) -> "Examples":
        """Let up to `max_copies` pairs with the same input and label share one example.

        The weighted loss of the examples is the loss of the pairs. The limit spreads a frequent
        pair over the epoch, where it would otherwise be one violent update.
        """
        inputs = np.concatenate([sides.inputs(links), sides.inputs(non_links)])
        labels = np.repeat([1, 0], [len(links), len(non_links)])
        rows, counts = np.unique(np.column_stack([inputs, labels]), axis=0, return_counts=True)
        shares = -(-counts // max_copies)
        weights = np.full(shares.sum(), max_copies)
        weights[np.cumsum(shares) - 1] = counts - (shares - 1) * max_copies
        rows = np.repeat(rows, shares, axis=0)
        return cls(rows[:, :2], rows[:, 2], weights, sides.lengths(rows[:, :2]))

    def batches(self, size: int, rng: np.random.Generator) -> list[Indices]:
        """Every example once, in batches of nearly one length, in random order.

        Ties in length are broken at random, so a batch mixes labels as its length does.
        """
        order = np.lexsort((rng.random(len(self.lengths)), self.lengths))
        batches = np.array_split(order, -(-len(order) // size))
        return [batches[number] for number in rng.permutation(len(batches))]
