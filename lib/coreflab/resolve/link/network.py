"""The two scores of a pair, each a logit: one from its features, one from its tuned vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.read.tuned import SIZE

# A candidate's profile is the main components of two of its vectors. It tells what sort of mention
# it is: a verb of saying, a time, a person. More components would let it learn its stories' words.
_PROFILE = {"phrase_high": 96, "head_low": 48}
_SORTS, _TUNED_SORTS, _HIDDEN = 16, 48, 64
_PAIRS_AT_ONCE = 2048  # so that their features stay in the processor's cache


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
            matrix = torch.from_numpy(columns).T.to(self.mean)
            found[chunk] = self(matrix, sorts[left[chunk]], sorts[right[chunk]]).cpu()
        return found


@dataclass(frozen=True)
class TunedMentions:
    """A row for each mention or candidate. The vectors have unit length."""

    vectors: Tensor
    sentence_vectors: Tensor
    low: Tensor  # from the first frozen layer
    is_event: Tensor
    sentences: Tensor
    articles: Tensor

    @classmethod
    def of(cls, candidates: Candidates, rows: Indices, device: torch.device) -> Self:
        def tensor(values: np.ndarray) -> Tensor:
            return torch.as_tensor(values[rows], device=device)

        return cls(
            vectors=tensor(candidates.tuned["phrase"]),
            sentence_vectors=tensor(candidates.tuned["sentence"]),
            low=tensor(candidates.vectors["phrase_low"]),
            is_event=tensor(candidates.is_event),
            sentences=tensor(candidates.sentences),
            articles=tensor(candidates.articles),
        )


class TunedScore(nn.Module):
    """The head of a bi-encoder: two scaled cosines, plus a correction from a small network."""

    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.Linear(2, 1)
        self.scales.weight.data = torch.tensor([[10.0, 3]])
        self.scales.bias.data = torch.tensor([-6.0])
        self.sort = nn.Sequential(nn.Dropout(0.1), nn.Linear(SIZE, _TUNED_SORTS))
        self.layers = nn.Sequential(
            nn.Linear(6 + 2 * _TUNED_SORTS, _HIDDEN),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(_HIDDEN, 1),
        )

    def forward(self, mentions: TunedMentions, left: Tensor, right: Tensor) -> Tensor:
        """A logit for each pair of the rows `left` and `right`, which are of one kind."""
        vectors = mentions.vectors, mentions.low, mentions.sentence_vectors
        columns = [(each @ each.T)[left, right] for each in vectors]
        columns += [
            labels[left] == labels[right] for labels in (mentions.sentences, mentions.articles)
        ]
        features = torch.stack([*columns, mentions.is_event[left]], dim=1)
        sorts = self.sort(SIZE**0.5 * mentions.vectors)
        corrections = [
            self.layers(torch.cat([sorts[i] * sorts[j], (sorts[i] + sorts[j]) / 2, own], dim=1))
            for i, j, own in zip(
                *(x.split(_PAIRS_AT_ONCE) for x in (left, right, features)), strict=True
            )
        ]
        return (self.scales(features[:, :2]) + torch.cat(corrections)).squeeze(1)
