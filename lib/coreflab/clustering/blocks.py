"""Average link when pairs were scored only inside blocks, and some chains are given.

A blocking constraint keeps chains apart. Constraints are the columns of a sparse matrix with a row
for each mention or chain, and two chains whose rows share a column never merge.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array, triu, vstack

from coreflab.arrays import Floats, Indices, dense_ranks, first_positions, groups
from coreflab.clustering.chains import AverageLink, components, indicator

UNKNOWN = -1
"""In place of a given chain, for a mention that has none."""

_FLOOR = 0.005  # a lower score is stored as 0; most are
_APART = -1e9  # outweighs all the other pairs between two chains of one block
_PAIRS_AT_ONCE = 200_000


@dataclass(frozen=True)
class BlockScores:
    """Scores from 0 to 1 for all pairs inside each block. Blocks may overlap."""

    totals: csr_array  # (mentions, mentions) a pair's sum over its blocks, above the diagonal
    blocks: csr_array  # (mentions, blocks) 1 where a mention is in a block

    @classmethod
    def of(
        cls, size: int, scored: Iterable[tuple[Indices, Floats]], dtype: type = np.float32
    ) -> Self:
        """From each block's mentions and their square of scores, whose upper triangle is read.

        Every mention is in a block.
        """
        nothing = np.zeros(0, np.int32)
        left, right, scores, members = [nothing], [nothing], [np.zeros(0, np.float32)], []
        for rows, square in scored:
            i, j = np.nonzero(np.triu(square >= _FLOOR, 1))
            members.append(rows.astype(np.int32))
            left.append(np.minimum(members[-1][i], members[-1][j]))
            right.append(np.maximum(members[-1][i], members[-1][j]))
            scores.append(square[i, j].astype(dtype))
        pairs = np.concatenate(left), np.concatenate(right)
        totals = coo_array((np.concatenate(scores), pairs), (size, size)).tocsr()
        mentions = np.concatenate([nothing, *members])
        numbers = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
        blocks = coo_array((np.ones(len(numbers)), (mentions, numbers)), (size, len(members)))
        return cls(totals, blocks.tocsr())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts' mentions, one part after another."""
        return cls(_diagonal([p.totals for p in parts]), _diagonal([p.blocks for p in parts]))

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
        chains = self._cluster_first_blocks(thresholds, known, merge_given)
        chains = join_given(chains, known)
        is_kept_apart = (known != UNKNOWN) & (not merge_given)
        constraints = indicator(np.where(is_kept_apart, 0 if scopes is None else scopes, UNKNOWN))
        return self.merged(chains, thresholds, constraints)

    def merged(self, chains: Indices, thresholds: Floats, constraints: csr_array) -> Indices:
        """Go on with average link from these `chains`, under the mentions' blocking constraints.

        In each round, all pairs of chains that are each other's nearest merge at once.
        """
        merged = np.zeros(len(self), np.int64)
        for rows, part in self.parts(chains):
            own = part._merged(dense_ranks(chains[rows]), thresholds[rows], constraints[rows])
            merged[rows] = rows[first_positions(own)][own]
        return dense_ranks(merged)

    def parts(self, chains: Indices) -> Iterator[tuple[Indices, "BlockScores"]]:
        """Sets of mentions that share no block and no chain with the rest, with their own scores.

        Work on scores takes ten times their memory, so a collection is worked on part by part.
        """
        if self.totals.nnz <= _PAIRS_AT_ONCE:
            yield np.arange(len(self)), self
            return
        members, first_block = self.blocks.tocoo(), chains.max() + 1
        ties = np.column_stack([chains[members.row], first_block + members.col])
        islands = components(ties, first_block + self.blocks.shape[1])[chains]
        pairs_so_far = np.bincount(islands, np.diff(self.totals.indptr)).cumsum().astype(np.int64)
        for rows in groups(pairs_so_far[islands] // _PAIRS_AT_ONCE):
            yield rows, self._of_rows(rows)

    def _merged(self, chains: Indices, thresholds: Floats, constraints: csr_array) -> Indices:
        scores, rng = self._contracted(chains), np.random.default_rng(0)
        constraints = (indicator(chains).T @ constraints).tocsr()
        # One mention stands for each chain that may still merge.
        delegates = first_positions(chains)
        links = [np.column_stack([np.arange(len(chains)), delegates[chains]])]
        while True:
            pairs, means = scores._means()
            may_merge = means >= thresholds[delegates[pairs[:, 0]]]
            may_merge[may_merge] = _inner(constraints, constraints, *pairs[may_merge].T) == 0
            if not may_merge.any():
                return components(np.concatenate(links), len(chains))
            # Ties are broken at random, or a set of equal mentions would take a round for each.
            best_first = np.lexsort((rng.random(may_merge.sum()), -means[may_merge]))
            pairs = pairs[may_merge][best_first]
            active, first_places = np.unique(pairs, return_index=True)
            is_best_for_both = np.bincount(first_places // 2, minlength=len(pairs)) == 2
            merging = pairs[is_best_for_both]
            links.append(delegates[merging])
            # A mean over a merged chain lies between the old two, so the others are done for good.
            new_numbers = components(np.searchsorted(active, merging), len(active))
            scores = scores._of_rows(active)._contracted(new_numbers)
            constraints = (indicator(new_numbers).T @ constraints[active]).tocsr()
            delegates = delegates[active][first_positions(new_numbers)]

    def between(self, chains: Indices) -> tuple[Indices, Floats]:
        """The (n, 2) pairs of chains that have a score, and the mean of their scored pairs."""
        return self._contracted(chains)._means()

    def affinities(self, chains: Indices) -> tuple[Floats, Floats]:
        """Each mention's mean score with the rest of its chain, and with the nearest other one.

        Either is 0 where no such pair was scored.
        """
        inside, outside = np.zeros(len(self)), np.zeros(len(self))
        for rows, part in self.parts(chains):
            inside[rows], outside[rows] = part._affinities(dense_ranks(chains[rows]))
        return inside, outside

    def _affinities(self, chains: Indices) -> tuple[Floats, Floats]:
        membership = indicator(chains)
        sums = ((self.totals + self.totals.T) @ membership).tocoo()  # (mentions, chains)
        mentions, is_own = sums.row, chains[sums.row] == sums.col
        chain_blocks = (membership.T @ self.blocks).tocsr()
        scored_pairs = _inner(self.blocks, chain_blocks, mentions, sums.col)
        pairs_with_itself = np.where(is_own, np.diff(self.blocks.indptr)[mentions], 0)
        means = sums.data / (scored_pairs - pairs_with_itself)
        inside, outside = np.zeros(len(self)), np.zeros(len(self))
        inside[mentions[is_own]] = means[is_own]
        np.maximum.at(outside, mentions[~is_own], means[~is_own])
        return inside, outside

    def _cluster_first_blocks(self, thresholds: Floats, given: Indices, merge: bool) -> Indices:
        def square(members: Indices) -> Floats:
            scores = self._square(members) / thresholds[members[0]]
            return with_given(scores, given[members], merge=merge)

        first_blocks = self.blocks.indices[self.blocks.indptr[:-1]].astype(np.int64)
        return AverageLink(square, first_blocks).cut(1)

    def _square(self, members: Indices) -> Floats:
        # Not totals[members][:, members], which takes time in proportion to all the mentions.
        entries, blocks = self.totals[members].tocoo(), self.blocks[members]
        columns = np.searchsorted(members, entries.col).clip(max=len(members) - 1)
        inside = members[columns] == entries.col
        sums = np.zeros((len(members), len(members)))
        sums[entries.row[inside], columns[inside]] = entries.data[inside]
        used = blocks[:, np.unique(blocks.indices)].toarray()
        shared_blocks = used @ used.T
        return (sums + sums.T) / shared_blocks

    def _of_rows(self, rows: Indices) -> "BlockScores":
        return BlockScores(self.totals[rows][:, rows], self.blocks[rows])

    def _contracted(self, chains: Indices) -> "BlockScores":
        """With a row for each chain in place of its mentions'."""
        membership = indicator(chains)
        gather = membership.T.tocsr()
        sums = gather @ self.totals @ membership
        return BlockScores(triu(sums + sums.T, 1, "csr"), gather @ self.blocks)

    def _means(self) -> tuple[Indices, Floats]:
        sums = self.totals.tocoo()
        scored_pairs = _inner(self.blocks, self.blocks, sums.row, sums.col)
        return np.column_stack([sums.row, sums.col]).astype(np.int64), sums.data / scored_pairs


def with_given(scores: Floats, given: Indices, *, merge: bool) -> Floats:
    """A square of scores, changed in place so that average link first makes the given chains.

    Unless `merge`, it will never join two of them.
    """
    above_all = scores.max() + 1
    both_given = (given != UNKNOWN) & (given != UNKNOWN)[:, None]
    if not merge:
        scores[both_given] = _APART
    scores[both_given & (given == given[:, None])] = above_all
    return scores


def join_given(chains: Indices, given: Indices) -> Indices:
    """The chains, with those joined that hold mentions of one given chain."""
    labelled = np.flatnonzero(given != UNKNOWN)
    _, earliest, same = np.unique(given[labelled], return_index=True, return_inverse=True)
    ties = chains[np.column_stack([labelled, labelled[earliest][same]])]
    return components(ties, chains.max(initial=-1) + 1)[chains]


def _diagonal(parts: Sequence[csr_array]) -> csr_array:
    """As scipy's `block_diag`, which takes three times the memory."""
    *starts, width = accumulate((part.shape[1] for part in parts), initial=0)
    shifted = [
        csr_array((part.data, part.indices + start, part.indptr), (part.shape[0], width))
        for part, start in zip(parts, starts, strict=True)
    ]
    return vstack(shifted, "csr")


def _inner(left: csr_array, right: csr_array, i: Indices, j: Indices) -> Floats:
    """The inner products of the rows `i` of `left` and `j` of `right`."""
    chunks = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(i), _PAIRS_AT_ONCE))
    return np.concatenate([np.zeros(0), *((left[i[c]] * right[j[c]]).sum(axis=1) for c in chunks)])
