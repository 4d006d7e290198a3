"""Documents in the stretches that the encoder reads: sentences, or pieces of very long ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from coreflab.corpus.documents import Document, Span
from coreflab.corpus.tokens import outside

_LONGEST = 128  # words; a list, or a text without full stops, is one endless sentence


@dataclass(frozen=True)
class Passage:
    """Some consecutive words of a document, and the numbers of the mentions among them."""

    document: Document
    words: tuple[Span, ...]
    mentions: tuple[int, ...]

    @property
    def span(self) -> Span:
        return self.words[0][0], self.words[-1][1]

    @property
    def strings(self) -> list[str]:
        return [self.document.text[start:end] for start, end in self.words]

    def for_encoder(self) -> tuple[str, tuple[Span, ...]]:
        start, end = self.span
        return self.document.text[start:end], tuple((a - start, b - start) for a, b in self.words)

    def covered(self, spans: Iterable[Span]) -> list[int]:
        """The positions of the words that the spans touch, or else of the nearest word."""
        found: list[int] = []
        for start, end in spans:
            first = bisect_right(self.words, start, key=lambda word: word[1])
            found += range(first, bisect_left(self.words, end, key=lambda word: word[0]))
        return found or [min(first, len(self.words) - 1)]


def passages(document: Document) -> Iterator[Passage]:
    """Every word of a tokenised document, once. No passage ends inside a mention."""
    starts = [start for start, _ in document.tokens]
    sentences = sorted({0, len(starts), *(bisect_left(starts, s) for s, _ in document.sentences)})
    cuts = (starts[n] for first, end in pairwise(sentences) for n in range(first, end, _LONGEST))
    edges = sorted(
        {*starts[:1], *outside(cuts, sorted((m.start, m.end) for m in document.mentions))}
    )
    mentions: list[list[int]] = [[] for _ in edges]
    for number, mention in enumerate(document.mentions):
        mentions[max(bisect_right(edges, mention.start) - 1, 0)].append(number)
    bounds = [*(bisect_left(starts, edge) for edge in edges), len(starts)]
    for (first, end), numbers in zip(pairwise(bounds), mentions, strict=True):
        yield Passage(document, document.tokens[first:end], tuple(numbers))
