"""A mention of the key or of a response, once it has been found in the key's text."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from coreflab.corpus.documents import Document, Kind, Span

Extent = tuple[Span, ...]
"""The parts of a mention, as offsets into the key's letters, which skip white space."""

_QUOTED_CHARACTERS = 200


class KeyPlace(NamedTuple):
    """What makes two mentions the same."""

    document: int  # its position in the key
    extent: Extent
    kind: Kind | None = None  # only to tell apart an event and an entity on the same words


class Placed(NamedTuple):
    """A mention of any side, in the key's terms. `words` are as its own file has them."""

    document: int  # its position in the key
    extent: Extent
    kind: Kind
    chain: Hashable
    head: Span | None = None
    words: str = ""

    @property
    def start(self) -> int:
        start, _ = self.extent[0]
        return start

    @property
    def end(self) -> int:
        _, end = self.extent[-1]
        return end

    @property
    def place(self) -> KeyPlace:
        return KeyPlace(self.document, self.extent)

    @property
    def typed_place(self) -> KeyPlace:
        return KeyPlace(self.document, self.extent, self.kind)


def place_mentions(
    document: Document, number: int, *, to_key: Callable[[Span], Span]
) -> list[Placed]:
    """A document's mentions, as mentions of the key's document at position `number`.

    `to_key` takes a span of the document's text to the key's letters. An empty node has no letters,
    so it is known by the letter after it, and by its rank among the empty nodes there.
    """
    placed = []
    empty_nodes_before: dict[int, dict[int, int]] = defaultdict(dict)  # letter -> offset -> rank
    for mention in document.mentions:
        extent = merge_spans([to_key(span) for span in mention.spans])
        words = document.text[mention.start : mention.end]
        head = None
        if not words.strip():
            letter, _ = extent[0]
            ranks = empty_nodes_before[letter]
            rank = ranks.setdefault(mention.start, len(ranks))
            head = (letter, letter - rank)  # no span of real letters ends at or before its start
            extent = (head,)
        elif mention.head:
            head = to_key(mention.head)
        elif len(words.split(maxsplit=1)) == 1:  # a single word is its own head
            head = to_key(mention.spans[0])
        quoted = words[:_QUOTED_CHARACTERS]
        placed.append(Placed(number, extent, mention.kind, mention.chain, head, quoted))
    return placed


def merge_spans(spans: Sequence[Span]) -> Extent:
    """Merge the sorted spans that touch or overlap, as those do that white space kept apart."""
    merged = list(spans[:1])
    for start, end in spans[1:]:
        last_start, last_end = merged[-1]
        if start <= last_end:
            merged[-1] = (last_start, max(end, last_end))
        else:
            merged.append((start, end))
    return tuple(merged)
