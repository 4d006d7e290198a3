"""Reconstruction losses, on logits, so that a confidently wrong pair keeps its gradient."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, softplus

from coreflab.errors import CoreflabError

PAIR_BLOCK = 1 << 20  # pairs whose rows of Z a GPU gathers at once
BLOCK_ELEMENTS = 1 << 20  # scores held at once by the all-pairs loss: 4 MB, which stays in cache


def logits(z: Tensor, pairs: Tensor) -> Tensor:
    """The inner-product decoder, for (2, n) pairs."""
    left, right = pairs
    return (z.index_select(0, left) * z.index_select(0, right)).sum(dim=1)


class SortedPairs:
    """(2, n) pairs of `size` nodes, sorted by each end, so that sparse products can serve them.

    Gathering two rows of Z for each pair, and scattering their gradients, is three times slower.
    """

    def __init__(self, pairs: Tensor, size: int) -> None:
        self.size, self.count = size, pairs.shape[1]
        by_left = _order(pairs[0], size)
        self.left, self.right = (end.index_select(0, by_left) for end in pairs)
        self.by_right = _order(self.right, size)
        self.left_by_right = self.left.index_select(0, self.by_right)
        self.left_starts, self.right_starts = (
            torch.bincount(end + 1, minlength=size + 1).cumsum(0) for end in pairs
        )

    def logits(self, z: Tensor) -> Tensor:
        """The pairs' inner products, in the order of `left`."""
        if not z.is_cpu:  # only the CPU's sparse kernel is known to allow repeated pairs
            blocks = torch.stack([self.left, self.right]).split(PAIR_BLOCK, dim=1)
            return torch.cat([logits(z, block) for block in blocks])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            pattern = torch.sparse_csr_tensor(
                self.left_starts,
                self.right,
                z.new_zeros(self.count),
                (self.size, self.size),
                check_invariants=False,
            )
        return torch.sparse.sampled_addmm(pattern, z, z.T, beta=0, out=pattern).values()

    def add_gradient(self, gradient: Tensor, z: Tensor, slopes: Tensor) -> None:
        """Give each node its partners' rows of Z, weighted by the loss's slope at their logits."""
        for partners, starts, weights in (
            (self.right, self.left_starts, slopes),
            (self.left_by_right, self.right_starts, slopes.index_select(0, self.by_right)),
        ):
            gradient += embedding_bag(
                partners, z, starts[:-1], mode="sum", per_sample_weights=weights
            )


def _order(nodes: Tensor, size: int) -> Tensor:
    if nodes.is_cpu and size <= 2**16:  # NumPy sorts 16-bit numbers in linear time
        return torch.from_numpy(nodes.numpy().astype(np.uint16).argsort(kind="stable"))
    return nodes.argsort(stable=True)


def sampled_loss(z: Tensor, links: Tensor | SortedPairs, non_links: Tensor | SortedPairs) -> Tensor:
    """Mean cross-entropy of the links plus that of the non-links, as in PyG's `recon_loss`.

    Pairs that serve in every epoch are best sorted once, as `SortedPairs`.
    """
    given = (links, non_links)
    return _SampledLoss.apply(
        z, *(p if isinstance(p, SortedPairs) else SortedPairs(p, len(z)) for p in given)
    )


class _SampledLoss(torch.autograd.Function):
    """Takes its gradient on the way, where autograd would keep two rows of Z for every pair."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, links: SortedPairs, non_links: SortedPairs) -> Tensor:
        z = z.detach().contiguous()
        total, gradient = z.new_zeros(()), torch.zeros_like(z)
        for pairs, sign in ((links, -1), (non_links, 1)):
            x = sign * pairs.logits(z)
            total += softplus(x).mean()
            pairs.add_gradient(gradient, z, x.sigmoid_().mul_(sign / pairs.count))
        ctx.gradient = gradient
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return upstream * ctx.gradient, None, None


def all_pairs_loss(z: Tensor, links: Tensor) -> Tensor:
    """Kipf and Welling's cross-entropy against A + I over all N x N cells, links weighted up.

    Every cell is first charged as a non-link, in blocks of rows, and the few cells that are
    links are then corrected. Time is quadratic in nodes, and memory linear.
    """
    cells, ones = len(z) ** 2, 2 * links.shape[1]
    weight = (cells - ones) / ones

    def correction(x: Tensor) -> Tensor:
        return (weight * softplus(-x) - softplus(x)).sum()

    total = _AllNonLinks.apply(z) + 2 * correction(logits(z, links)) + correction((z * z).sum(1))
    return total / (2 * (cells - ones))


class _AllNonLinks(torch.autograd.Function):
    """The sum of softplus(ZZ'). Its gradient is taken on the way, so that no block is kept."""

    @staticmethod
    def forward(ctx: Any, z: Tensor) -> Tensor:
        total, gradient = z.new_zeros((), dtype=torch.float32), torch.empty_like(z)
        step = max(1, BLOCK_ELEMENTS // len(z))
        for start in range(0, len(z), step):
            block = z[start : start + step] @ z.T
            total += softplus(block).sum()
            gradient[start : start + step] = 2 * block.sigmoid_() @ z
        ctx.gradient = gradient
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        return upstream * ctx.gradient


class NegativeSampler:
    """Draws pairs uniformly from all but the known links, blind to what is held out."""

    def __init__(self, links: Tensor, size: int) -> None:
        self.size, self.count = size, links.shape[1]
        if self.count >= size * (size - 1) // 2:
            raise CoreflabError("Every pair of mentions is a known link: no non-link is left.")
        self.known = self._codes(links).sort().values
        # A hash table clears nearly every drawn pair, and spares it the search through `known`.
        self.buckets = links.new_zeros(16 * self.count + 1, dtype=torch.bool)
        self.buckets[self.known % len(self.buckets)] = True

    def _codes(self, pairs: Tensor) -> Tensor:
        """One number for each pair, whichever of its nodes comes first."""
        left, right = pairs
        return torch.minimum(left, right) * self.size + torch.maximum(left, right)

    def draw(self, generator: torch.Generator) -> Tensor:
        """As many pairs as there are links: (2, n)."""

        def random_pairs(count: int) -> Tensor:
            return torch.randint(
                self.size, (2, count), generator=generator, device=self.known.device
            )

        def rejected(pairs: Tensor) -> Tensor:
            codes = self._codes(pairs)
            bad = pairs[0] == pairs[1]
            suspects = self.buckets.index_select(0, codes % len(self.buckets)).nonzero().squeeze(1)
            nearest = torch.searchsorted(self.known, codes[suspects]).clamp_(max=self.count - 1)
            bad[suspects] |= self.known[nearest] == codes[suspects]
            return bad

        pairs = random_pairs(self.count)
        again = rejected(pairs).nonzero().squeeze(1)
        while len(again):
            pairs[:, again] = random_pairs(len(again))
            again = again[rejected(pairs[:, again])]
        return pairs
