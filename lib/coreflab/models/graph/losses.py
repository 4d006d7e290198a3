"""Reconstruction losses, on logits, so that a confidently wrong pair keeps its gradient."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from coreflab.errors import CoreflabError

PAIR_BLOCK = 4096  # the fewest pairs that the sampled loss takes at once
BLOCK_ELEMENTS = 1 << 20  # scores held at once by the all-pairs loss: 4 MB, which stays in cache


def logits(z: Tensor, pairs: Tensor) -> Tensor:
    """The inner-product decoder, for (2, n) pairs."""
    return (z.index_select(0, pairs[0]) * z.index_select(0, pairs[1])).sum(dim=1)


def sampled_loss(z: Tensor, links: Tensor, non_links: Tensor) -> Tensor:
    """Mean cross-entropy of the links plus that of the non-links, as in PyG's `recon_loss`."""
    return _SampledLoss.apply(z, links, non_links)


class _SampledLoss(torch.autograd.Function):
    """Takes its gradient on the way, a block of pairs at a time.

    Autograd would keep two rows of Z for every pair, and spend more time moving them than the
    encoder spends on its matrix products.
    """

    @staticmethod
    def forward(ctx: Any, z: Tensor, links: Tensor, non_links: Tensor) -> Tensor:
        total, gradient = z.new_zeros(()), torch.zeros_like(z)
        for pairs, sign in ((links, -1), (non_links, 1)):
            for i, j in pairs.split(max(len(z), PAIR_BLOCK), dim=1):
                z_i, z_j = z.index_select(0, i), z.index_select(0, j)
                x = sign * torch.linalg.vecdot(z_i, z_j)
                total += softplus(x).sum() / pairs.shape[1]
                slope = x.sigmoid_().mul_(sign / pairs.shape[1]).unsqueeze(1)
                gradient.index_add_(0, i, z_j.mul_(slope)).index_add_(0, j, z_i.mul_(slope))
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
        return torch.minimum(pairs[0], pairs[1]) * self.size + torch.maximum(pairs[0], pairs[1])

    def draw(self, generator: torch.Generator) -> Tensor:
        """As many pairs as there are links: (2, n)."""

        def random_pairs(count: int) -> Tensor:
            return torch.randint(
                self.size, (2, count), generator=generator, device=self.known.device
            )

        def rejected(pairs: Tensor) -> Tensor:
            codes = self._codes(pairs)
            bad = pairs[0] == pairs[1]
            suspects = self.buckets[codes % len(self.buckets)].nonzero().squeeze(1)
            nearest = torch.searchsorted(self.known, codes[suspects]).clamp_(max=self.count - 1)
            bad[suspects] |= self.known[nearest] == codes[suspects]
            return bad

        pairs = random_pairs(self.count)
        again = rejected(pairs).nonzero().squeeze(1)
        while len(again):
            pairs[:, again] = random_pairs(len(again))
            again = again[rejected(pairs[:, again])]
        return pairs
