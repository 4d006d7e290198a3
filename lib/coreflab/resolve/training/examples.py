"""Labelled articles, and the pairs of them that the linker's features are learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import indicator
from coreflab.corpus.documents import Kind
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.link.features import Pairs
from coreflab.resolve.link.mentions import NONE, scale_rows
from coreflab.resolve.link.network import profiles
from coreflab.resolve.read.analysis import Analysis

_ALIKE = 0.3  # the cosine from which a non-link is a hard one
_EASY_SHARE = 0.15  # of the other non-links, the share that an epoch sees


@dataclass(frozen=True)
class LabelledArticle:
    """An analysis with the gold chain of each wanted mention, or None where that is unknown."""

    analysis: Analysis
    chains: tuple[str | None, ...]

    @classmethod
    def marked(cls, analysis: Analysis) -> Self:
        return cls(analysis, tuple(mention.chain for mention in analysis.document.mentions))

    def detected(self) -> Self:
        """The found mentions in place of the marked ones, labelled where their heads agree."""
        marked = zip(self.analysis.wanted.mentions, self.chains, strict=True)
        chain_at = {(mention.kind, mention.head): chain for mention, chain in marked}
        found = self.analysis.found
        chains = tuple(chain_at.get((mention.kind, mention.head)) for mention in found.mentions)
        return type(self)(replace(self.analysis, wanted=found), chains)

    def without_entity_labels(self) -> Self:
        marked = zip(self.analysis.wanted.mentions, self.chains, strict=True)
        return replace(self, chains=tuple(c if m.kind == "event" else None for m, c in marked))


Story = list[LabelledArticle]


@dataclass(frozen=True)
class Examples:
    """Pairs of one kind. `pairs` are rows of `profiles`."""

    names: list[str]
    features: NDArray[np.float16]  # (pairs, names)
    profiles: Floats
    pairs: Indices
    targets: Floats  # the share of the two candidates' labelled mention pairs that corefer
    weights: Floats
    seen: NDArray[np.bool_]  # (pairs, epochs)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        offsets = np.cumsum([0, *(len(part.profiles) for part in parts)])
        return cls(
            parts[0].names,
            features=np.concatenate([part.features for part in parts]),
            profiles=np.concatenate([part.profiles for part in parts]),
            pairs=np.concatenate([p.pairs + at for p, at in zip(parts, offsets, strict=False)]),
            targets=np.concatenate([part.targets for part in parts]),
            weights=np.concatenate([part.weights for part in parts]),
            seen=np.concatenate([part.seen for part in parts]),
        )


def gold_shares(story: Story, candidate_of: Indices) -> csr_array:
    """(candidates, gold chains): the share of its labelled mentions that each chain has."""
    numbers: dict[str, int] = {}
    chains = (chain for article in story for chain in article.chains)
    key = np.array([NONE if c is None else numbers.setdefault(c, len(numbers)) for c in chains])
    counts = indicator(candidate_of).T @ indicator(key, len(numbers) + 1)
    return scale_rows(csr_array(counts), 1 / counts.sum(axis=1).clip(min=1))


def block_examples(
    candidates: Candidates,
    block: Indices,
    gold: csr_array,
    kind: Kind,
    *,
    epochs: int,
    rng: np.random.Generator,
) -> Examples | None:
    """A sample of a block's labelled pairs of one kind: more of the links and hard non-links."""
    is_labelled = np.diff(gold.indptr) > 0
    rows = block[is_labelled[block] & (candidates.is_event[block] == (kind == "event"))]
    if len(rows) < 2:
        return None
    pairs = Pairs(candidates, block, rows)
    agreement = (gold[rows] @ gold[rows].T).toarray()
    targets = agreement[pairs.left, pairs.right]
    is_link = targets >= 0.5
    # Links grow with the square of a chain's size, while CEAF-e counts each chain once.
    weights = np.where(is_link, (agreement.sum(axis=1)[pairs.left].clip(min=2) / 2) ** -0.5, 1)
    non_link_shares = np.where(pairs.likeness > _ALIKE, 1, _EASY_SHARE)
    shares = np.where(is_link, (1.5 * weights).clip(max=1), non_link_shares)
    seen = rng.random((len(targets), epochs)) < shares[:, None]
    kept = seen.sum(axis=1) > 0
    pairs.keep(kept)
    features = pairs.features()
    return Examples(
        list(features),
        features=np.array(list(features.values()), np.float32).T.astype(np.float16),
        profiles=profiles(candidates, rows),
        pairs=np.column_stack([pairs.left, pairs.right]),
        targets=targets[kept].astype(np.float32),
        weights=(weights / shares)[kept].astype(np.float32),
        seen=seen[kept],
    )
