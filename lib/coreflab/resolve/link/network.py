"""The network that turns a pair's features into the probability that it corefers."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices
from coreflab.resolve.link.candidates import Candidates

# A candidate's profile is the main components of two of its vectors. It tells what sort of mention
# it is: a verb of saying, a time, a person. More components would let it learn its stories' words.
_PROFILE = {"phrase_high": 96, "head_low": 48}
_SORTS, _HIDDEN = 16, 64
_PAIRS_AT_ONCE = 16_384


def profiles(candidates: Candidates, rows: Indices) -> Floats:
    """(rows, profile size). The vectors of a very narrow encoder are padded."""
    parts = [(candidates.vectors[name][rows, :size], size) for name, size in _PROFILE.items()]
    return 4 * np.hstack(
        [np.pad(part, [(0, 0), (0, size - part.shape[1])]) for part, size in parts]
    )


class LinkNetwork(nn.Module):
    """Scores the pairs of one kind from the named `features`, in that order."""

    mean: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, features: Sequence[str]) -> None:
        super().__init__()
        self.features = list(features)
        for name in ("mean", "scale", "low", "high"):
            self.register_buffer(name, torch.ones(len(features)))
        self.sort = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(sum(_PROFILE.values()), _SORTS), nn.Tanh()
        )
        self.layers = nn.Sequential(
            nn.Linear(len(features) + 2 * _SORTS, _HIDDEN),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(_HIDDEN, _HIDDEN // 2),
            nn.GELU(),
            nn.Linear(_HIDDEN // 2, 1),
        )

    def fit_scales(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(0))
        self.scale.copy_(features.std(0, correction=0).clamp(min=0.05))
        self.low.copy_(features.amin(0))
        self.high.copy_(features.amax(0))

    def forward(self, features: Tensor, left: Tensor, right: Tensor) -> Tensor:
        """Logits, from (pairs, features) and the two candidates' sorts. Order does not matter."""
        # Clamped to what training saw, as a book has places and counts that no article has.
        standard = (features.clamp(self.low, self.high) - self.mean) / self.scale
        return self.layers(torch.cat([standard, left + right, left * right], dim=1)).squeeze(1)

    @torch.no_grad()
    def probabilities(
        self, features: Mapping[str, Floats], profiles: Floats, left: Indices, right: Indices
    ) -> Floats:
        sorts = self.sort(torch.from_numpy(profiles).to(self.mean))
        found = np.zeros(len(left), np.float32)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            chunk = slice(start, start + _PAIRS_AT_ONCE)
            columns = np.array([features[name][chunk] for name in self.features], np.float32)
            matrix = torch.from_numpy(columns).T.to(self.mean)
            found[chunk] = self(matrix, sorts[left[chunk]], sorts[right[chunk]]).sigmoid().cpu()
        return found
