"""Matching mentions by their head words, as the CorefUD scorer does by default."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coreflab.corpus.documents import Span
from coreflab.evaluation.responses.placed import Extent, Placed


def without_singletons(mentions: Sequence[Placed]) -> list[Placed]:
    """A singleton that is not scored must not take a head from a mention that is."""
    distinct = {(m.place, m.chain, m.kind): m for m in mentions}.values()
    sizes = Counter((m.kind, m.chain) for m in distinct)
    return [m for m in mentions if m.chain is None or sizes[m.kind, m.chain] > 1]


def match_heads(key: Sequence[Placed], response: Sequence[Placed]) -> list[Placed]:
    """The response, in which each mention that matches one of the key has that one's extent.

    A mention whose head is not known matches only by its whole span.
    """
    key_places = {m.place for m in key}
    headless_key = {m.place for m in key if m.head is None}
    matched_whole = {m.place for m in response if m.head is None or m.place in headless_key}
    matched_whole &= key_places
    key_by_head = _by_head([m for m in key if m.place not in matched_whole])
    response_by_head = _by_head([m for m in response if m.place not in matched_whole])
    partners = {
        head: _pair(key_by_head[head], extents)
        for head, extents in response_by_head.items()
        if head in key_by_head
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
    key_left, response_left = sorted(key - response), sorted(response - key)
    if key_left and response_left:
        sizes = [max(_shared(one, one), 1) for one in key_left]  # an empty node has no letters
        shares = [
            [_shared(one, other) / size for other in response_left]
            for one, size in zip(key_left, sizes, strict=True)
        ]
        for row, column in zip(*linear_sum_assignment(shares, maximize=True), strict=True):
            partners[response_left[column]] = key_left[row]
    return partners


def _shared(one: Extent, other: Extent) -> int:
    """How many letters two extents have in common."""
    return sum(
        max(0, min(end, other_end) - max(start, other_start))
        for start, end in one
        for other_start, other_end in other
    )
