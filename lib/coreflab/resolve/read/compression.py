"""Word vectors in a sixth of the space, so that an analysed article is cheap to keep."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from coreflab.features.windows import States

Codes = NDArray[np.int8]

COMPONENTS = 256
_LAYERS = 3
_RANGE = 6  # standard deviations of a component that a byte can hold


class Compression(nn.Module):
    """Keeps the principal components of each layer's standardised vectors, in one byte each.

    An encoder's vectors all lean one way, and their cosines mean little until that is removed.
    """

    mean: Tensor
    axes: Tensor
    step: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.size = min(width, COMPONENTS)
        self.register_buffer("mean", torch.zeros(_LAYERS, width))
        self.register_buffer("axes", torch.zeros(_LAYERS, width, self.size))
        self.register_buffer("step", torch.ones(_LAYERS, self.size))

    def fit(self, sample: States) -> None:
        """Learn the components from a (words, 3, width) sample."""
        for layer, vectors in enumerate(torch.from_numpy(sample).float().unbind(1)):
            mean, scale = vectors.mean(0), vectors.std(0, correction=0).clamp(min=1e-3)
            standard = (vectors - mean) / scale
            variances, directions = torch.linalg.eigh(standard.T @ standard / len(standard))
            deviations = variances.flip(0)[: self.size].clamp(min=1e-3).sqrt()
            self.mean[layer] = mean
            self.axes[layer] = directions.flip(1)[:, : self.size] / scale[:, None]
            self.step[layer] = _RANGE * deviations / 127

    def encode(self, states: States) -> Codes:
        """(words, 3, components), from (words, 3, width)."""
        centred = torch.from_numpy(states).to(self.mean) - self.mean
        components = torch.einsum("wld,ldc->wlc", centred, self.axes)
        return (components / self.step).round().clamp(-127, 127).to(torch.int8).cpu().numpy()

    def decode(self, codes: Codes, layer: int) -> NDArray[np.float32]:
        """One layer's (words, components)."""
        return codes[:, layer] * self.step[layer].cpu().numpy()
