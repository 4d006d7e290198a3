"""Vectors of mentions, dense or sparse, that can be pooled over groups and compared in pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array, issparse
from sklearn.preprocessing import normalize

from coreflab.arrays import Floats, Indices

Columns = dict[str, Floats]
"""Features by name, each with one value for every pair."""

_DENSE_ROWS_AT_ONCE = 1024  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Vectors:
    """A vector for each mention. Mentions may share a row, as those of one document do."""

    table: Floats | csr_array
    row_of: Indices

    @classmethod
    def unit(cls, table: Floats | csr_array, row_of: Indices | None = None) -> Self:
        """Scaled to length 1, so that products are cosines. By default a row for each mention."""
        return cls(normalize(table), np.arange(table.shape[0]) if row_of is None else row_of)

    @classmethod
    def one_hot(cls, labels: Indices) -> Self:
        """Vectors whose product is 1 for equal labels, and otherwise 0."""
        return cls(eye_array(labels.max() + 1, dtype=np.float32, format="csr"), labels)

    def pooled(self, groups: Indices) -> Self:
        """Each mention takes the direction of its group's mean."""
        return self.unit(cross_counts(groups, self.row_of) @ self.table, groups)

    def products(self, pairs: Indices, other: "Vectors | None" = None) -> Floats:
        """The first mention's vector times the second's, which comes from `other` if given."""
        other = other or self
        left, right = self.row_of[pairs[:, 0]], other.row_of[pairs[:, 1]]
        height = other.table.shape[0]
        distinct, repeats = np.unique(left * height + right, return_inverse=True)
        left, right = np.divmod(distinct, height)
        if issparse(self.table):
            return (self.table[left] * other.table[right]).sum(axis=1)[repeats]
        products = np.empty(len(distinct), np.float32)
        for start in range(0, len(distinct), _DENSE_ROWS_AT_ONCE):
            rows = slice(start, start + _DENSE_ROWS_AT_ONCE)
            products[rows] = np.einsum("ij,ij->i", self.table[left[rows]], other.table[right[rows]])
        return products[repeats]


def cross_counts(rows: Indices, columns: Indices) -> csr_array:
    """How many mentions have each combination of two labels."""
    return coo_array((np.ones(len(rows), np.float32), (rows, columns))).tocsr()


def unordered(name: str, one: Floats, other: Floats) -> Columns:
    """A value for either mention of a pair, as two features that do not depend on their order."""
    return {f"{name}_min": np.minimum(one, other), f"{name}_max": np.maximum(one, other)}
