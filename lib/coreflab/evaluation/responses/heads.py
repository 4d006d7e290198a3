"""Matching mentions by their head words, as the CorefUD scorer does by default."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coreflab.corpus.documents import Span
from coreflab.evaluation.responses.placed import Extent, Placed


def without_singletons(mentions: Sequence[Placed]) -> list[Placed]:
    """A singleton that is not scored must not take a head from a mention that is."""
    sizes = Counter(
        (kind, chain) for _, kind, chain in {(m.place, m.kind, m.chain) for m in mentions}
    )
    return [m for m in mentions if m.chain is None or sizes[m.kind, m.chain] > 1]


def match_heads(key: Sequence[Placed], response: Sequence[Placed]) -> list[Placed]:
    """The response, in which each mention that matches one of the key has that one's extent.

    A mention whose head is not known matches only by its whole span.
    """
    key_places = {m.place for m in key}
    headless_key = {m.place for m in key if m.head is None}
    matched_whole = {m.place for m in response if m.head is None or m.place in headless_key}
    matched_whole &= key_places
    ours, theirs = (
        _by_head([m for m in side if m.place not in matched_whole]) for side in (key, response)
    )
    partners = {
        group: _pair(ours[group], extents) for group, extents in theirs.items() if group in ours
    }
    matched = []
    for m in response:
        if m.head is not None and m.place not in matched_whole:
            partner = partners.get((m.document, m.head), {}).get(m.extent)
            # The same words with another head are another mention; the head tells the two apart.
            unmatched = (*m.extent, m.head) if m.place in key_places else m.extent
            m = m._replace(extent=partner or unmatched)
        matched.append(m)
    return matched


def _by_head(mentions: Sequence[Placed]) -> dict[tuple[int, Span], set[Extent]]:
    extents = defaultdict(set)
    for m in mentions:
        if m.head is not None:
            extents[m.document, m.head].add(m.extent)
    return extents


def _pair(key: set[Extent], response: set[Extent]) -> dict[Extent, Extent]:
    """Among mentions with one head: equal spans first, and then so as to cover most of the key."""
    from scipy.optimize import linear_sum_assignment

    partners = {extent: extent for extent in key & response}
    ours, theirs = sorted(key - response), sorted(response - key)
    if ours and theirs:
        sizes = [max(_shared(one, one), 1) for one in ours]  # an empty node has no letters
        shares = [
            [_shared(one, other) / size for other in theirs]
            for one, size in zip(ours, sizes, strict=True)
        ]
        for row, column in zip(*linear_sum_assignment(shares, maximize=True), strict=True):
            partners[theirs[column]] = ours[row]
    return partners


def _shared(one: Extent, other: Extent) -> int:
    """How many letters two extents have in common."""
    return sum(
        max(0, min(end, other_end) - max(start, other_start))
        for start, end in one
        for other_start, other_end in other
    )
