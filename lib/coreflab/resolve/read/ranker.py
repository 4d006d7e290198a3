"""A coarse-to-fine antecedent ranker (Lee et al. 2018) on frozen vectors and named features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.features.windows import HIGH, LOW, MIDDLE
from coreflab.resolve.read.detector import Standardiser
from coreflab.resolve.read.entities import MENTION_FEATURES, Entity, mention_features
from coreflab.resolve.read.pairs import (
    PAIR_FEATURES,
    candidate_antecedents,
    pair_features,
    products,
)
from coreflab.resolve.read.words import Words

_PARTS = 4  # encoder vectors for each mention
_COSINES = 5
_PAIR_INPUTS = PAIR_FEATURES + _COSINES
_HIDDEN, _PAIR_HIDDEN, _PRODUCT, _COARSE = 256, 128, 64, 24
_KEPT = 16  # candidates that get a fine score
_MOST_WORDS = 40  # of a mention that go into its mean vector
_INPUT_GAIN = 0.2  # Adam would move the weights of so wide an input too fast
IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class RankerInputs:
    vectors: Tensor  # (mentions, parts * width)
    mentions: Tensor  # (mentions, mention features)
    candidates: Tensor  # (mentions, candidates), padded with -1
    pairs: Tensor  # (mentions, candidates, pair features)

    @classmethod
    def of(
        cls,
        entities: Sequence[Entity],
        words: Words,
        standardise: Standardiser,
        *,
        far_candidates: bool,
        named_features: bool,
    ) -> "RankerInputs":
        """The entities are in reading order."""
        states = torch.from_numpy(words.states)
        heads = standardise(states[[e.head for e in entities]])
        firsts = standardise(states[[e.first for e in entities]])
        members = [states[e.first : min(e.last + 1, e.first + _MOST_WORDS)] for e in entities]
        means = standardise(torch.stack([rows.float().mean(0) for rows in members]))
        parts = [heads[:, MIDDLE], heads[:, HIGH], firsts[:, HIGH], means[:, LOW]]

        candidates = candidate_antecedents(entities, far=far_candidates)
        pairs = np.zeros((_PAIR_INPUTS, *candidates.shape), np.float32)
        for number, vectors in enumerate([*heads.unbind(1), means[:, LOW], means[:, HIGH]]):
            directions = F.normalize(vectors).numpy()
            pairs[number] = 2 * products(directions, directions, candidates)
        named = pair_features(entities, words, candidates)
        for row, (name, values) in zip(pairs[_COSINES:], named.items(), strict=True):
            if named_features or name.endswith("_apart"):
                row[:] = values
        pairs *= candidates >= 0
        columns = mention_features(entities, words).values()
        mentions = np.stack([np.broadcast_to(column, len(entities)) for column in columns], 1)
        return cls(
            torch.cat(parts, 1).half(),
            torch.from_numpy(mentions).float(),
            torch.from_numpy(candidates),
            torch.from_numpy(pairs).half().permute(1, 2, 0).contiguous(),
        )

    @classmethod
    def joined(cls, articles: Sequence["RankerInputs"]) -> "RankerInputs":
        """Several articles as one batch."""
        widest = max(article.candidates.shape[1] for article in articles)
        candidates, pairs, offset = [], [], 0
        for article in articles:
            missing = widest - article.candidates.shape[1]
            moved = torch.where(article.candidates >= 0, article.candidates + offset, -1)
            candidates.append(F.pad(moved, (0, missing), value=-1))
            pairs.append(F.pad(article.pairs, (0, 0, 0, missing)))
            offset += len(moved)
        return cls(
            torch.cat([article.vectors for article in articles]),
            torch.cat([article.mentions for article in articles]),
            torch.cat(candidates),
            torch.cat(pairs),
        )


@dataclass(frozen=True)
class Ranking:
    """Each mention's candidates, padded with -1, and their logits. Having none has logit 0."""

    candidates: Tensor
    logits: Tensor

    def log_probabilities(self) -> Tensor:
        """(mentions, 1 + candidates). The first column is for having no antecedent."""
        return F.pad(self.logits, (1, 0)).log_softmax(1)

    def loss(self, chains: Tensor) -> Tensor:
        """The negative log of the probability of all right choices, per mention."""
        is_right = (chains[self.candidates] == chains[:, None]) & (self.candidates >= 0)
        is_right = torch.cat([~is_right.any(1, keepdim=True), is_right], 1)
        return -self.log_probabilities().masked_fill(~is_right, IMPOSSIBLE).logsumexp(1).mean()


class AntecedentRanker(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(_PARTS * width, _HIDDEN)
        self.mentions = nn.Linear(MENTION_FEATURES, _HIDDEN, bias=False)
        self.coarse_roles = nn.Linear(_HIDDEN, 2 * _COARSE)
        self.coarse_pairs = nn.Linear(_PAIR_INPUTS, _COARSE)
        self.coarse = nn.Linear(_COARSE, 1)
        self.roles = nn.Linear(_HIDDEN + MENTION_FEATURES, 2 * (_PAIR_HIDDEN + _PRODUCT))
        self.rivals = nn.Linear(_PAIR_INPUTS, _PAIR_HIDDEN, bias=False)
        self.pairs = nn.Linear(_PAIR_INPUTS + _PRODUCT, _PAIR_HIDDEN)
        self.fine = nn.Sequential(
            nn.ReLU(), nn.Linear(_PAIR_HIDDEN, _PRODUCT), nn.ReLU(), nn.Linear(_PRODUCT, 1)
        )

    def forward(self, inputs: RankerInputs) -> tuple[Ranking, Ranking]:
        """The coarse ranking of all candidates, and the fine one of the likeliest."""
        vectors = F.dropout(inputs.vectors.float(), 0.4, self.training)
        hidden = F.gelu(_INPUT_GAIN * self.vectors(vectors) + self.mentions(inputs.mentions))
        hidden = F.dropout(hidden, 0.3, self.training)
        pairs, others = inputs.pairs.float(), inputs.candidates.clamp(min=0)

        own, other = self.coarse_roles(hidden).chunk(2, 1)
        coarse_hidden = self.coarse_pairs(pairs) + own[:, None] + F.embedding(others, other)
        coarse = self.coarse(coarse_hidden.relu())[..., 0]
        coarse = coarse.masked_fill(inputs.candidates < 0, IMPOSSIBLE)

        kept_logits, kept = coarse.topk(min(_KEPT, coarse.shape[1]))
        candidates = inputs.candidates.gather(1, kept)
        pairs = pairs[torch.arange(len(kept))[:, None], kept]
        own, other = self.roles(torch.cat([hidden, inputs.mentions], 1)).chunk(2, 1)
        own_sum, own_factor = own[:, None].split([_PAIR_HIDDEN, _PRODUCT], 2)
        other = F.embedding(candidates.clamp(min=0), other)
        other_sum, other_factor = other.split([_PAIR_HIDDEN, _PRODUCT], 2)
        # A candidate is judged beside the best that any of its rivals has to offer.
        own_sum = own_sum + self.rivals(pairs.amax(1, keepdim=True))
        joint = self.pairs(torch.cat([pairs, own_factor * other_factor], 2)) + own_sum + other_sum
        fine = self.fine(joint)[..., 0] + kept_logits
        return Ranking(inputs.candidates, coarse), Ranking(candidates, fine)
