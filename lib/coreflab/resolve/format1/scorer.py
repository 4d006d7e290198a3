"""The pair scorer: a small network for each kind, on a pair's features and its two profiles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import KINDS, Kind
from coreflab.progress import tqdm
from coreflab.resolve.fitting import OnLoss, fit
from coreflab.resolve.pairs import FEATURES, Block
from coreflab.resolve.table import VIEWS, MentionTable

# A mention's profile is the main components of two views. It tells what sort of mention it is: a
# verb of saying, a time, a pronoun. More components would let the network learn its topics' words.
_COMPONENTS = {"span_high": 96, "phrase": 48}
_PROFILE, _SORTS, _HIDDEN = sum(_COMPONENTS.values()), 16, 64
_PAIRS_AT_ONCE = 32_768
_MOST_PAIRS = 5_000_000  # beyond these, training takes a sample; each costs 400 bytes
_EASY_SHARE = 0.15  # of the non-links between unlike mentions, the share that an epoch sees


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


def train_scorer(
    scorer: LinkScorer,
    table: MentionTable,
    key: Indices,
    blocks: Sequence[Indices],
    *,
    epochs: int,
    on_loss: Mapping[Kind, OnLoss] | None = None,
) -> dict[Kind, list[float]]:
    """Learn the gold chains `key` from the pairs of `blocks`; return each epoch's loss.

    A kind that has no link there takes the other kind's network, and gets no losses.
    """
    _fit_projections(scorer, table)
    sizes, profiles = np.bincount(key)[key], scorer.profiles(scorer.unit_vectors(table.views))
    examples: dict[Kind, list[list[NDArray]]] = {kind: [] for kind in KINDS}
    sampled = min(1, _MOST_PAIRS / sum(len(rows) ** 2 / 2 for rows in blocks))
    for kind, rows, features, _ in scorer.pair_features(table, blocks):
        pairs = rows[np.column_stack(np.triu_indices(len(rows), 1))]
        linked = np.equal(*key[pairs].T)
        # Links grow with the square of a chain's size, while CEAF-e counts each chain once.
        weights = np.where(linked, (sizes[pairs[:, 0]] / 2) ** -0.5, 1)
        alike = features[:, [VIEWS.index(name) for name in _COMPONENTS]].max(axis=1) > 0.25
        shares = np.where(linked, (1.5 * weights).clip(max=1), np.where(alike, 1, _EASY_SHARE))
        seen = torch.rand(len(pairs), epochs).numpy() < sampled * shares[:, None]
        columns = features, pairs, linked, weights / shares, seen
        examples[kind].append([column[seen.any(axis=1)] for column in columns])

    losses = {}
    for kind, found in examples.items():
        if any(linked.any() for _, _, linked, *_ in found):
            joined = [torch.from_numpy(np.concatenate(c)) for c in zip(*found, strict=True)]
            found.clear()
            told = on_loss[kind] if on_loss else None
            losses[kind] = _train_network(scorer[kind], kind, told, profiles, *joined)
    for kind in set(KINDS) - set(losses):
        for trained in losses:
            scorer[kind].load_state_dict(scorer[trained].state_dict())
    return losses


def _fit_projections(scorer: LinkScorer, table: MentionTable) -> None:
    views = table.views[:: 1 + table.size // 20_000]
    sample = torch.from_numpy(views).float()
    scorer.mean.copy_(sample.mean(0))
    scorer.scale.copy_(sample.std(0, correction=0).clamp(min=1e-3))
    vectors, parts = scorer.unit_vectors(views), scorer.components.split([*_COMPONENTS.values()])
    for name, part in zip(_COMPONENTS, parts, strict=True):
        view = vectors[:, VIEWS.index(name)]
        variances, directions = torch.linalg.eigh(view.T @ view / len(view))
        main = directions.T.flip(0)[: len(part)] / variances[-1].clamp(min=1e-6).sqrt()
        part[: len(main)] = main


def _train_network(
    network: PairNetwork,
    kind: Kind,
    on_loss: OnLoss | None,
    profiles: Tensor,
    features: Tensor,
    pairs: Tensor,
    linked: Tensor,
    weights: Tensor,
    seen: Tensor,
) -> list[float]:
    features = features.contiguous()
    network.mean.copy_(features.mean(0))
    network.scale.copy_(features.std(0, correction=0).clamp(min=0.05))
    network.low.copy_(features.amin(0))
    network.high.copy_(features.amax(0))

    def loss(batch: Tensor) -> Tensor:
        left, right = network.sort(profiles[pairs[batch].T])
        logits = network(features[batch].to(left), left, right)
        targets, weight = linked[batch].to(logits), weights[batch].to(logits)
        return F.binary_cross_entropy_with_logits(logits, targets, weight)

    # Smaller batches for a small corpus, which would otherwise get only a handful of steps.
    size = int(np.clip(len(features) // 100, 16, 512))
    chosen = [rows for epoch in seen.T if len(rows := epoch.nonzero()[:, 0])]
    batches = [rows[torch.randperm(len(rows))].split(size) for rows in chosen]
    return fit(network, loss, batches, learning_rate=0.003, name=f"{kind} scorer", on_loss=on_loss)
