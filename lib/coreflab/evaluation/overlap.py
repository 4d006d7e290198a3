"""How two sets of chains overlap: the sparse table that every metric is computed from."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import block_array, csr_array, eye_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from coreflab.arrays import Indices, dense_ranks, first_positions, groups, numbered
from coreflab.clustering.chains import components
from coreflab.errors import CoreflabError, warn

M = TypeVar("M", bound=Hashable)

ABSENT = -1
"""The chain number of a mention that one side does not have."""

# Above this many cells a component is matched as a sparse graph, so that memory stays linear.
_DENSE_CELLS = 250_000


@dataclass(frozen=True)
class Overlap:
    """The mentions that each key chain shares with each response chain, as a list of cells."""

    key: Indices  # (mentions,) chain numbers from 0 without gaps, or ABSENT
    response: Indices  # (mentions,)
    cell: Indices  # (mentions,) each mention's cell, or ABSENT unless both sides have it
    rows: Indices  # (cells,) key chains
    columns: Indices  # (cells,) response chains
    shared: Indices  # (cells,) mentions in both
    key_sizes: Indices  # (key chains,)
    response_sizes: Indices  # (response chains,)

    @classmethod
    def of(cls, key: Indices, response: Indices, *, singletons: bool = True) -> Self:
        """Tabulate two arrays of small chain numbers, in which ABSENT marks a missing mention."""
        smallest = 1 if singletons else 2
        key, key_sizes = _keep_chains(key, smallest)
        response, response_sizes = _keep_chains(response, smallest)
        both = (key != ABSENT) & (response != ABSENT)
        width = max(len(response_sizes), 1)
        codes, inverse, shared = np.unique(
            key[both] * width + response[both], return_inverse=True, return_counts=True
        )
        cell = np.full(len(key), ABSENT)
        cell[both] = inverse
        rows, columns = np.divmod(codes, width)
        return cls(key, response, cell, rows, columns, shared, key_sizes, response_sizes)

    @property
    def dice(self) -> NDArray[np.float64]:
        """Each cell's 2 |K & R| / (|K| + |R|)."""
        return 2 * self.shared / (self.key_sizes[self.rows] + self.response_sizes[self.columns])

    def best_matching(self, weights: NDArray[np.number]) -> Indices:
        """The cells of a one-to-one matching of chains with the greatest total weight.

        Chains that share no mention cannot gain from being matched, so each connected component
        of the table is solved alone. Weights are positive, one per cell.
        """
        component, has_single_chain = self._components
        # Where one side has a single chain the heaviest cell wins. That is most components.
        simple = np.flatnonzero(has_single_chain)
        heaviest_first = simple[np.lexsort((-weights[simple], component[simple]))]
        chosen = [heaviest_first[first_positions(component[heaviest_first])]]
        many_to_many = np.flatnonzero(~has_single_chain)
        for positions in groups(component[many_to_many]):
            cells = many_to_many[positions]
            chosen.append(cells[_assign(self.rows[cells], self.columns[cells], weights[cells])])
        return np.concatenate(chosen)

    @cached_property
    def _components(self) -> tuple[Indices, NDArray[np.bool_]]:
        """Each cell's connected component, and whether that has only one chain on some side."""
        height = len(self.key_sizes)
        links = np.column_stack([self.rows, height + self.columns])
        labels = components(links, height + len(self.response_sizes))
        component = labels[self.rows]
        heights = np.bincount(labels[:height])[component]
        widths = np.bincount(labels[height:])[component]
        return component, (heights == 1) | (widths == 1)


def number_labels(**sides: ArrayLike) -> list[Indices]:
    """Renumber label arrays over the same mentions from 0. No label has a special meaning."""
    arrays = {name: np.asarray(labels) for name, labels in sides.items()}
    shapes = {array.shape for array in arrays.values()}
    if len(shapes) > 1 or len(shapes.pop()) != 1:
        found = ", ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise CoreflabError(f"Give one label per mention, for the same mentions: {found}.")
    for name, array in arrays.items():
        if array.dtype.kind not in "fOU":
            continue
        # Among strings, numpy would have made a NaN the label "nan".
        given = np.asarray(sides[name], dtype=object)
        if any(x is None or x != x for x in given):
            raise CoreflabError(
                f"A label is missing (None or NaN) in {name}. Give every mention one."
            )
    return [_numbered(array) for array in arrays.values()]


def _numbered(labels: NDArray[np.generic]) -> Indices:
    try:
        return dense_ranks(labels)
    except TypeError:  # numbers among names, as in a column of pandas, cannot be sorted
        return numbered(labels.tolist())


class MentionLabels(NamedTuple, Generic[M]):
    """The mentions that any side has, and for each side its chain numbers and its repeats."""

    mentions: list[M]
    labels: list[Indices]
    repeats: list[int]


def label_mentions(sides: Iterable[Iterable[Iterable[M]]]) -> MentionLabels[M]:
    """Turn each side's chains of mentions into an array of chain numbers, with `ABSENT` for gaps.

    A mention that one side repeats stays in the first chain that has it.
    """
    numbered, repeats = [], []
    for chains in sides:
        listed = [(mention, number) for number, chain in enumerate(chains) for mention in chain]
        numbered.append(dict(reversed(listed)))
        repeats.append(len(listed) - len(numbered[-1]))
    mentions = list(dict.fromkeys(mention for numbers in numbered for mention in numbers))
    labels = [
        np.array([numbers.get(mention, ABSENT) for mention in mentions], dtype=np.int64)
        for numbers in numbered
    ]
    return MentionLabels(mentions, labels, repeats)


def warn_of_mismatches(names: Sequence[str], labels: Sequence[Indices], repeats: list[int]) -> None:
    """Count each side's repeats, and its differences from the first side, which is the key."""
    in_key = labels[0] != ABSENT
    for name, chains, repeated in zip(names, labels, repeats, strict=True):
        if repeated:
            warn(f"The {name} has {repeated} repeated mention(s); each counts in its first chain.")
        present = chains != ABSENT
        missing, extra = (in_key & ~present).sum(), (present & ~in_key).sum()
        if missing or extra:
            warn(
                f"The {name} lacks {missing} of the key's {in_key.sum()} mentions, and has {extra} "
                "that the key lacks. They count against recall and precision."
            )


def _keep_chains(labels: Indices, smallest: int) -> tuple[Indices, Indices]:
    """Renumber the chains of at least `smallest` mentions, and give their sizes."""
    sizes = np.bincount(labels[labels != ABSENT])
    kept = sizes >= smallest
    numbers = np.append(np.where(kept, np.cumsum(kept) - 1, ABSENT), ABSENT)  # ABSENT indexes last
    return numbers[labels], sizes[kept]


def _assign(rows: Indices, columns: Indices, weights: NDArray[np.number]) -> NDArray[np.bool_]:
    """Which of one component's cells are in its heaviest matching."""
    rows, columns = (np.searchsorted(np.unique(side), side) for side in (rows, columns))
    height, width = rows.max() + 1, columns.max() + 1
    if height * width <= _DENSE_CELLS:
        table = np.zeros((height, width))
        table[rows, columns] = weights
        matched, partners = linear_sum_assignment(table, maximize=True)
    else:
        matched, partners = _assign_sparse(rows, columns, weights)
    partner = np.full(height, ABSENT)
    partner[matched] = partners
    return partner[rows] == columns


def _assign_sparse(
    rows: Indices, columns: Indices, weights: NDArray[np.number]
) -> tuple[Indices, Indices]:
    """Each row and its column in the heaviest matching; a column past the last means none.

    scipy's sparse solver matches every row, and takes quadratic time unless the table is square.
    So it gets the table beside its own mirror image, where a chain may take its image for no gain.
    The best matching of the whole is then a best matching of each half.
    """
    height, width = rows.max() + 1, columns.max() + 1
    # The solver takes no zero weights, and can cycle on rounding errors: so whole numbers from 1.
    gains = np.round(weights / weights.max() * 2**30) + 1
    table = csr_array((gains, (rows.astype(np.int32), columns.astype(np.int32))))
    square = block_array([[table, eye_array(height)], [eye_array(width), table.T]], format="csr")
    matched, partners = min_weight_full_bipartite_matching(square, maximize=True)
    return matched[:height], partners[:height]
