"""Average link when pairs were scored only inside blocks, and some chains are given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import block_diag, coo_array, csr_array, triu

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import AverageLink, components

UNKNOWN = -1
"""In place of a given chain, for a mention that has none."""

_FLOOR = 0.005  # a lower score is stored as 0; most are
_APART = -1e9  # outweighs all the other pairs between two chains of one block
_PAIRS_AT_ONCE = 200_000


@dataclass(frozen=True)
class BlockScores:
    """Scores from 0 to 1 for all pairs inside each block. Blocks may overlap."""

    totals: csr_array  # (mentions, mentions) a pair's sum over its blocks, with an empty diagonal
    blocks: csr_array  # (mentions, blocks) 1 where a mention is in a block

    @classmethod
    def of(cls, size: int, scored: Iterable[tuple[Indices, Floats]]) -> Self:
        """From each block's mentions and their square of scores. Every mention is in a block."""
        nothing = np.zeros(0, np.int32)
        left, right, scores, members = [nothing], [nothing], [np.zeros(0, np.float32)], []
        for rows, square in scored:
            i, j = np.nonzero(np.triu(square >= _FLOOR, 1))
            members.append(rows.astype(np.int32))
            left.append(members[-1][i])
            right.append(members[-1][j])
            scores.append(square[i, j].astype(np.float32))
        pairs = np.concatenate(left), np.concatenate(right)
        half = coo_array((np.concatenate(scores), pairs), (size, size)).tocsr()
        mentions = np.concatenate([nothing, *members])
        numbers = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
        blocks = coo_array((np.ones(len(numbers)), (mentions, numbers)), (size, len(members)))
        return cls(half + half.T, blocks.tocsr())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts' mentions, one part after another."""
        totals, blocks = zip(*((part.totals, part.blocks) for part in parts), strict=True)
        return cls(csr_array(block_diag(totals)), csr_array(block_diag(blocks)))

    def __len__(self) -> int:
        return int(self.totals.shape[0])

    def chains(
        self,
        thresholds: Floats,
        *,
        given: Indices | None = None,
        merge_given: bool = False,
        scopes: Indices | None = None,
    ) -> Indices:
        """Merge chains while the mean of their scored pairs reaches their mentions' threshold.

        The mentions of a `given` chain stay together, and two given chains stay apart unless
        `merge_given`. With `scopes`, only those that have mentions in one scope stay apart.

        Each mention's first block is clustered exactly. Merging then goes on between blocks, and
        between the given chains of different scopes.
        """
        if not len(self):
            return np.zeros(0, np.int64)
        known = np.full(len(self), UNKNOWN) if given is None else given

        def square(members: Indices) -> Floats:
            scores = self._square(members) / thresholds[members[0]]
            labels, together = known[members], scores.max() + 1
            both = (labels != UNKNOWN) & (labels != UNKNOWN)[:, None]
            if not merge_given:
                scores[both] = _APART
            scores[both & (labels == labels[:, None])] = together
            return scores

        first = self.blocks.indices[self.blocks.indptr[:-1]].astype(np.int64)
        chains = AverageLink(square, first).cut(1)
        labelled = np.flatnonzero(known != UNKNOWN)
        _, earliest, same = np.unique(known[labelled], return_index=True, return_inverse=True)
        ties = chains[np.column_stack([labelled, labelled[earliest][same]])]
        chains = components(ties, chains.max() + 1)[chains]
        held = labelled[:0] if merge_given else labelled
        scope = np.zeros_like(held) if scopes is None else scopes[held]
        shape = chains.max() + 1, scope.max(initial=0) + 1
        locks = coo_array((np.ones(len(held)), (chains[held], scope)), shape).tocsr()
        return self._merge_across_blocks(chains, thresholds, locks)

    def between(self, chains: Indices) -> tuple[Indices, Floats]:
        """The (n, 2) pairs of chains that have a score, and the mean of their scored pairs."""
        return self._contracted(chains)._means()

    def affinities(self, chains: Indices) -> tuple[Floats, Floats]:
        """Each mention's mean score with the rest of its chain, and with the nearest other one.

        Either is 0 where no such pair was scored.
        """
        membership = _membership(chains)
        sums = (self.totals @ membership).tocoo()
        mentions, own = sums.row, chains[sums.row] == sums.col
        counts = _shared(self.blocks, (membership.T @ self.blocks).tocsr(), mentions, sums.col)
        means = sums.data / (counts - own * np.diff(self.blocks.indptr)[mentions])
        inside, outside = np.zeros(len(self)), np.zeros(len(self))
        inside[mentions[own]] = means[own]
        np.maximum.at(outside, mentions[~own], means[~own])
        return inside, outside

    def _square(self, members: Indices) -> Floats:
        # Not totals[members][:, members], which takes time in proportion to all the mentions.
        entries, blocks = self.totals[members].tocoo(), self.blocks[members]
        columns = np.searchsorted(members, entries.col).clip(max=len(members) - 1)
        inside = members[columns] == entries.col
        square = np.zeros((len(members), len(members)))
        square[entries.row[inside], columns[inside]] = entries.data[inside]
        used = blocks[:, np.unique(blocks.indices)].toarray()
        return square / (used @ used.T)

    def _contracted(self, chains: Indices) -> "BlockScores":
        """With a row for each chain in place of its mentions'."""
        membership = _membership(chains)
        gather = membership.T.tocsr()
        return BlockScores(gather @ self.totals @ membership, gather @ self.blocks)

    def _means(self) -> tuple[Indices, Floats]:
        sums = triu(self.totals, 1, "coo")
        counts = _shared(self.blocks, self.blocks, sums.row, sums.col)
        return np.column_stack([sums.row, sums.col]).astype(np.int64), sums.data / counts

    def _merge_across_blocks(
        self, chains: Indices, thresholds: Floats, locks: csr_array
    ) -> Indices:
        """Merge all chains that are each other's nearest, in rounds. That is average link.

        Two chains never merge if their rows of `locks` share a column.
        """
        scores, rng = self._contracted(chains), np.random.default_rng(0)
        # A mention stands for each chain that is still open.
        open_ = np.unique(chains, return_index=True)[1]
        links = [np.column_stack([np.arange(len(chains)), open_[chains]])]
        while True:
            pairs, means = scores._means()
            ready = means >= thresholds[open_[pairs[:, 0]]]
            ready[ready] = _shared(locks, locks, *pairs[ready].T) == 0
            if not ready.any():
                return components(np.concatenate(links), len(chains))
            # Ties are broken at random, or a set of equal mentions would take a round for each.
            pairs = pairs[ready][np.lexsort((rng.random(ready.sum()), -means[ready]))]
            active, first = np.unique(pairs, return_index=True)
            merging = pairs[np.bincount(first // 2, minlength=len(pairs)) == 2]
            links.append(open_[merging])
            # A mean over a merged chain lies between the old two, so the others are done for good.
            merged = components(np.searchsorted(active, merging), len(active))
            kept = BlockScores(scores.totals[active][:, active], scores.blocks[active])
            scores, locks = (
                kept._contracted(merged),
                (_membership(merged).T @ locks[active]).tocsr(),
            )
            open_ = open_[active][np.unique(merged, return_index=True)[1]]


def _membership(chains: Indices) -> csr_array:
    """(mentions, chains), for chains that are numbered from 0 without gaps."""
    layout = np.ones(len(chains), np.float32), chains, np.arange(len(chains) + 1)
    return csr_array(layout, (len(chains), chains.max(initial=-1) + 1))


def _shared(left: csr_array, right: csr_array, i: Indices, j: Indices) -> Floats:
    """The inner products of the rows `i` of `left` and `j` of `right`."""
    chunks = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(i), _PAIRS_AT_ONCE))
    return np.concatenate([np.zeros(0), *((left[i[c]] * right[j[c]]).sum(axis=1) for c in chunks)])
