"""The pair scorer: a small network for each kind, on a pair's features and its two profiles."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import KINDS, Kind
from coreflab.progress import tqdm
from coreflab.resolve.format1.pairs import FEATURES, Block
from coreflab.resolve.format1.table import VIEWS, MentionTable

# A mention's profile is the main components of two views. It tells what sort of mention it is: a
# verb of saying, a time, a pronoun. More components would let the network learn its topics' words.
_COMPONENTS = {"span_high": 96, "phrase": 48}
_PROFILE, _SORTS, _HIDDEN = sum(_COMPONENTS.values()), 16, 64
_PAIRS_AT_ONCE = 32_768


class PairNetwork(nn.Module):
    mean: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("mean", "scale", "low", "high"):
            self.register_buffer(name, torch.ones(FEATURES))
        self.sort = nn.Sequential(nn.Dropout(0.3), nn.Linear(_PROFILE, _SORTS), nn.Tanh())
        self.layers = nn.Sequential(
            *(nn.Linear(FEATURES + 2 * _SORTS, _HIDDEN), nn.GELU(), nn.Dropout(0.1)),
            *(nn.Linear(_HIDDEN, _HIDDEN // 2), nn.GELU(), nn.Linear(_HIDDEN // 2, 1)),
        )

    def forward(self, features: Tensor, left: Tensor, right: Tensor) -> Tensor:
        """Logits, from (pairs, features) and the two mentions' sorts. Order does not matter."""
        # Clamped to what training saw, as a book has places and counts that no article has.
        standard = (features.clamp(self.low, self.high) - self.mean) / self.scale
        return self.layers(torch.cat([standard, left + right, left * right], dim=1)).squeeze(1)


class LinkScorer(nn.Module):
    mean: Tensor
    scale: Tensor
    components: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(len(VIEWS), width))
        self.register_buffer("scale", torch.ones(len(VIEWS), width))
        self.register_buffer("components", torch.zeros(_PROFILE, width))
        self.event, self.entity = PairNetwork(), PairNetwork()

    def __getitem__(self, kind: Kind) -> PairNetwork:
        return self.event if kind == "event" else self.entity

    def unit_vectors(self, views: NDArray) -> Tensor:
        """An encoder's vectors all lean one way, so each dimension is standardised first."""
        return F.normalize((torch.from_numpy(views).to(self.mean) - self.mean) / self.scale, dim=-1)

    def profiles(self, vectors: Tensor) -> Tensor:
        parts = self.components.split(list(_COMPONENTS.values()))
        views = (vectors[:, VIEWS.index(name)] for name in _COMPONENTS)
        return torch.cat([view @ part.T for view, part in zip(views, parts, strict=True)], dim=1)

    def pair_features(
        self, table: MentionTable, blocks: Iterable[Indices]
    ) -> Iterator[tuple[Kind, Indices, Floats, Tensor]]:
        """For each block and kind: the rows to resolve, their pairs' features, their profiles."""
        for rows in tqdm(list(blocks), "Comparing", unit="block", leave=False, delay=3):
            vectors = self.unit_vectors(table.views[rows])
            block, profiles = Block(table, rows, vectors.cpu().numpy()), self.profiles(vectors)
            for kind in KINDS:
                wanted = (table.is_event[rows] == (kind == "event")) & (rows < table.size)
                if len(members := np.flatnonzero(wanted)):
                    yield kind, rows[members], block.features(members), profiles[members]

    @torch.no_grad()
    def score(
        self, table: MentionTable, blocks: Iterable[Indices]
    ) -> Iterator[tuple[Indices, Floats]]:
        """For each block and kind: the rows, and their square of probabilities."""
        for kind, rows, features, profiles in self.pair_features(table, blocks):
            network = self[kind]
            sorts = network.sort(profiles)
            columns = torch.from_numpy(features), *torch.triu_indices(len(rows), len(rows), 1)
            logits = [
                network(chunk.to(sorts), sorts[i], sorts[j])
                for chunk, i, j in zip(*(c.split(_PAIRS_AT_ONCE) for c in columns), strict=True)
            ]
            yield rows, squareform(torch.cat(logits).sigmoid().cpu().numpy())
