"""Chains that grow one link at a time, and refuse a link between two that must stay apart."""

from array import array
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from coreflab.arrays import Indices, renumbered


class Partition:
    """Items from 0 to `size`, each at first in a chain of its own.

    Two chains that were kept apart for the same reason never join.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._parents = array("q", range(size))  # scipy's DisjointSet takes 40 times the memory
        self._reasons: dict[int, set[Hashable]] = {}  # of each chain, under its root

    def keep_apart(self, item: int, reason: Hashable) -> None:
        self._reasons.setdefault(self._root(item), set()).add(reason)

    def join(self, one: int, other: int) -> bool:
        """Whether the two are in one chain afterwards."""
        one, other = self._root(one), self._root(other)
        if one == other:
            return True
        if self.conflicts(one, other):
            return False
        self._parents[one] = other
        if reasons := self._reasons.pop(one, set()) | self._reasons.pop(other, set()):
            self._reasons[other] = reasons
        return True

    def conflicts(self, one: int, other: int) -> set[Any]:
        """The reasons for which their chains must stay apart."""
        mine, theirs = (self._reasons.get(self._root(item), set()) for item in (one, other))
        return mine & theirs

    def chains(self) -> Indices:
        """A chain number for each item, from 0 by first appearance."""
        return renumbered(np.fromiter(map(self._root, range(self._size)), np.int64))

    def constraints(self) -> csr_array:
        """(items, reasons), as `BlockScores.merged` takes them. One item stands for its chain."""
        numbers: dict[Hashable, int] = {}
        entries = [
            (root, numbers.setdefault(reason, len(numbers)))
            for root, reasons in self._reasons.items()
            for reason in reasons
        ]
        rows, columns = np.array(entries, np.int64).reshape(-1, 2).T
        shape = self._size, len(numbers) + 1
        return coo_array((np.ones(len(rows)), (rows, columns)), shape).tocsr()

    def _root(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]  # which halves the path for the next time
            item = parents[item]
        return item

    @classmethod
    def under(cls, constraints: csr_array) -> "Partition":
        """An item for each row of such a matrix."""
        partition, entries = cls(constraints.shape[0]), constraints.tocoo()
        for item, reason in zip(entries.row.tolist(), entries.col.tolist(), strict=True):
            partition.keep_apart(item, reason)
        return partition
