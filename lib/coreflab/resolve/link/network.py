"""The two scores of a pair, each a logit: one from its features, one from its tuned vectors."""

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
    def logits(
        self, features: Mapping[str, Floats], profiles: Floats, left: Indices, right: Indices
    ) -> Floats:
        sorts = self.sort(torch.from_numpy(profiles).to(self.mean))
        found = np.zeros(len(left), np.float32)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            chunk = slice(start, start + _PAIRS_AT_ONCE)
            columns = np.array([features[name][chunk] for name in self.features], np.float32)
            matrix = torch.from_numpy(columns).T.contiguous().to(self.mean)
            found[chunk] = self(matrix, sorts[left[chunk]], sorts[right[chunk]]).cpu()
        return found


class TunedScore(nn.Module):
    """A weighted sum of two cosines and of where the mentions stand, with weights for each kind."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor([10.0, 2.0, 0.0, 0.0, -6.0]).repeat(2, 1))

    def forward(
        self,
        is_event: Tensor,
        *,
        tuned: Tensor,
        low: Tensor,
        same_sentence: Tensor,
        same_article: Tensor,
    ) -> Tensor:
        """`tuned` and `low` are the cosines of the tuned and of the first layer's vectors."""
        *weights, bias = self.weights[is_event.long()].unbind(-1)
        values = tuned, low, same_sentence, same_article
        return sum((weight * value for weight, value in zip(weights, values, strict=True)), bias)
