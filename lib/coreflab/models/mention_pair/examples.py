"""Training pairs as examples, and the batches of an epoch."""

from dataclasses import dataclass

import numpy as np

from coreflab.arrays import Indices
from coreflab.models.mention_pair.inputs import Sides


@dataclass(frozen=True)
class Examples:
    """(n, 2) side numbers, each with its label and its length."""

    inputs: Indices
    labels: Indices
    lengths: Indices

    @classmethod
    def from_pairs(cls, sides: Sides, links: Indices, non_links: Indices) -> "Examples":
        """Pairs that read the same stay apart: weighting one copy made fewer, worse updates."""
        inputs = np.concatenate([sides.inputs(links), sides.inputs(non_links)])
        return cls(inputs, np.repeat([1, 0], [len(links), len(non_links)]), sides.lengths(inputs))

    def batches(self, size: int, rng: np.random.Generator) -> list[Indices]:
        """Every example once, in batches of nearly one length, in random order.

        Ties in length are broken at random, so a batch mixes labels as its length does.
        """
        order = np.lexsort((rng.random(len(self.lengths)), self.lengths))
        batches = np.array_split(order, -(-len(order) // size))
        return [batches[number] for number in rng.permutation(len(batches))]
