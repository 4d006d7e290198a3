"""The features of a pair of candidates, each under its name.

They are nearly all similarities and conflicts, which carry over to new stories where single words
do not. A feature has the same value whichever candidate comes first.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.link.mentions import NONE

Feature = tuple[str, NDArray]

_OF_THE_CONTEXT = ("matched_", "alike_", "rival_", "recurs_")
"""The costliest features, which only files of format 2 name."""
ALIKE = 0.1
"""A pair is not worth scoring if it shares no name, and none of its vectors has this cosine."""
_SCREENING_VECTORS = ("phrase_high", "head_low", "head_high")


class Pairs:
    """The pairs among some `rows` of one kind, of which `left` and `right` are worth scoring.

    Both are positions in `rows`. The rows of the other kind in `block` serve as context.
    """

    def __init__(
        self, candidates: Candidates, block: Indices, rows: Indices, least_likeness: float = ALIKE
    ) -> None:
        self._all, self._block, self.rows = candidates, block, rows
        self._members = np.searchsorted(block, rows)
        likeness = np.maximum.reduce([self._cosines(name) for name in _SCREENING_VECTORS])
        shares_term = _products(candidates.sets["chain_name"][rows]) > 0
        shares_term |= _products(candidates.sets["initials"][rows]) > 0
        self.left, self.right = np.nonzero(np.triu((likeness > least_likeness) | shares_term, 1))
        self.likeness = likeness[self.left, self.right]

    def cosines(self, vectors: Floats) -> Floats:
        """Of unit vectors, one for each of the story's candidates."""
        own = vectors[self.rows]
        return (own @ own.T)[self.left, self.right]

    def share(self, labels: Indices) -> NDArray[np.bool_]:
        return np.equal(*self._sides(labels[self.rows]))

    def keep(self, wanted: NDArray[np.bool_]) -> None:
        """Drop the other pairs, before any feature is asked for."""
        self.left, self.right = self.left[wanted], self.right[wanted]
        self.likeness = self.likeness[wanted]

    @cached_property
    def _above(self) -> Indices:
        """Where the pairs lie in a flattened square, above its diagonal."""
        return self.left * len(self.rows) + self.right

    @cached_property
    def _below(self) -> Indices:
        return self.right * len(self.rows) + self.left

    def features(self, names: Iterable[str] = ()) -> dict[str, Floats]:
        """All of them, but those of the context only if some of those are among the `names`."""
        parts = [self._similarity(), self._conflicts(), self._layout()]
        if any(name.startswith(_OF_THE_CONTEXT) for name in names):
            parts.append(self._context())
        return {name: values for part in (*parts, self._traits()) for name, values in part}

    def _similarity(self) -> Iterator[Feature]:
        for name in self._all.vectors:
            yield f"cosine_{name}", self._cosines(name).take(self._above)
        for name, bags in self._all.weighted_bags.items():
            yield f"overlap_{name}", _products(bags[self.rows]).take(self._above)

    def _conflicts(self) -> Iterator[Feature]:
        """Two different names, numbers or dates, where both candidates have some."""
        for name, terms in self._all.sets.items():
            own = terms[self.rows]
            shared = _products(own).take(self._above)
            fewer, more = _ordered(*self._sides(np.diff(own.indptr).astype(np.float32)))
            yield f"shared_{name}", shared / np.sqrt(fewer * more).clip(min=1)
            yield f"conflict_{name}", (fewer - shared) / fewer.clip(min=1)
        yield "conflict_date", self.date_conflicts
        days, weekdays = self._all.days[self.rows], self._all.weekdays[self.rows]
        yield "shared_date", np.logical_and(*self._sides(days[:, 0] != NONE)) & ~self.date_conflicts
        both_known = np.logical_and(*self._sides(weekdays != NONE))
        yield "shared_weekday", both_known & np.equal(*self._sides(weekdays))
        yield "conflict_weekday", both_known & np.not_equal(*self._sides(weekdays))

    @cached_property
    def date_conflicts(self) -> NDArray[np.bool_]:
        first, last = self._all.days[self.rows].T
        both_known = np.logical_and(*self._sides(first != NONE))
        return both_known & (np.maximum(*self._sides(first)) > np.minimum(*self._sides(last)))

    def _layout(self) -> Iterator[Feature]:
        same_article = self.share(self._all.articles)
        distance = np.abs(np.subtract(*self._sides(self._all.positions[self.rows])))
        yield "same_type", self.share(self._all.types)
        yield "same_article", same_article
        yield "same_sentence", self.share(self._all.sentences)
        yield "nearness", same_article * np.exp(-distance / 40)

    def _context(self) -> Iterator[Feature]:
        """How well their neighbours match, and whether either has a better match than the other."""
        members, block = self._members, self._block
        neighbours = {name: w[self.rows][:, block] for name, w in self._all.neighbours.items()}
        articles, sentences = self._all.articles[block], self._all.sentences[block]
        for view, similarity in self._similarities.items():
            with_self = similarity + np.eye(len(block), dtype=np.float32)
            in_sentence = _best_in_group(similarity, sentences, members)
            for name, weights in neighbours.items():
                if name.endswith("around"):
                    yield from self._both_ways(f"matched_{name}_{view}", weights @ in_sentence)
                else:
                    square = weights @ (weights @ with_self).T
                    yield f"alike_{name}_{view}", square.take(self._above)
            own = similarity[members]
            rivals = {
                "sentence": in_sentence[members],
                "article": _best_in_group(own, articles, members),
                "story": own.max(axis=1, keepdims=True),
            }
            pairs = own[:, members]
            for scope, best in rivals.items():
                yield from self._both_ways(f"rival_{scope}_{view}", pairs - best)
            best = np.maximum.reduceat(own, np.unique(articles, return_index=True)[1], axis=1)
            yield from self._of_both(f"recurs_{view}", best.mean(axis=1))

    def _traits(self) -> Iterator[Feature]:
        traits = {name: values[self.rows] for name, values in self._all.traits.items()}
        for side in ("left", "right"):
            traits[f"has_{side}_entity"] = self._all.neighbours[f"{side}_entities"][self.rows].sum(
                1
            )
        sentences = self._all.vectors["sentence"]
        traits["central_sentence"] = sentences[self.rows] @ sentences[self._block].mean(axis=0)
        for name, values in traits.items():
            yield from self._of_both(name, values)

    def _of_both(self, name: str, values: Floats) -> Iterator[Feature]:
        lower, higher = _ordered(*self._sides(values.astype(np.float32)))
        yield f"{name}_min", lower
        yield f"{name}_max", higher

    @cached_property
    def _similarities(self) -> dict[str, Floats]:
        """Over the block, in context and as bare words; 0 across kinds and on the diagonal."""
        is_event = self._all.is_event[self._block]
        squares = {}
        for view, name in (("context", "phrase_high"), ("words", "phrase_low")):
            vectors = self._all.vectors[name][self._block]
            squares[view] = (vectors @ vectors.T) * (is_event == is_event[:, None])
            np.fill_diagonal(squares[view], 0)
        return squares

    def _cosines(self, name: str) -> Floats:
        vectors = self._all.vectors[name][self.rows]
        return vectors @ vectors.T

    def _sides(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values[self.left], values[self.right]

    def _both_ways(self, name: str, square: Floats) -> Iterator[Feature]:
        lower, higher = _ordered(square.take(self._above), square.take(self._below))
        yield f"{name}_min", lower
        yield f"{name}_max", higher


def _ordered(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    return np.minimum(one, other), np.maximum(one, other)


def _best_in_group(scores: Floats, groups: Indices, columns: Indices) -> Floats:
    """For each row and each of `columns`, the row's best score in that column's group."""
    order = np.argsort(groups, kind="stable")
    _, starts = np.unique(groups[order], return_index=True)
    best = np.maximum.reduceat(scores[:, order], starts, axis=1)
    return best[:, np.searchsorted(groups[order][starts], groups[columns])]


def _products(bags: csr_array) -> Floats:
    return (bags @ bags.T).toarray()
