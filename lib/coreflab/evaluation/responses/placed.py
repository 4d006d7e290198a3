"""A mention of the key or of a response, once it has been found in the key's text."""

from collections.abc import Hashable
from typing import NamedTuple

from coreflab.corpus.documents import Kind, Span

Extent = tuple[Span, ...]
"""The parts of a mention, as offsets into the key's letters, which skip white space."""


class Placed(NamedTuple):
    """A mention of any side, in the key's terms. `words` are as its own file has them."""

    document: int  # its position in the key
    extent: Extent
    kind: Kind
    chain: Hashable
    head: Span | None = None
    words: str = ""

    @property
    def place(self) -> tuple[int, Extent]:
        """What makes two mentions the same."""
        return self.document, self.extent

    @property
    def typed_place(self) -> tuple[int, Extent, Kind]:
        """The same, where an event and an entity stand on the same words."""
        return self.document, self.extent, self.kind
