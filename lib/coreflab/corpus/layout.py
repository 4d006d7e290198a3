"""Making a text out of tokens, for the formats that store no text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coreflab.corpus.documents import Document, Mention, Span


@dataclass(frozen=True)
class Layout:
    """Words joined by spaces, and sentences by line breaks.

    `words` has one entry for each word of the file, counted through the document, and
    `sentences` one for each of its sentences. Where these are only white space it is None.
    """

    text: str
    words: list[Span | None]
    sentences: list[Span | None]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Layout":
        lines: list[str] = []
        words: list[Span | None] = []
        ranges: list[Span | None] = []
        position = 0
        for sentence in sentences:
            start, kept = position, []
            for word in sentence:
                if word := word.strip():
                    end = position + len(word)
                    words.append((position, end))
                    kept.append(word)
                    position = end + 1
                else:
                    words.append(None)
            ranges.append((start, position - 1) if kept else None)
            if kept:
                lines.append(" ".join(kept))
        return cls("\n".join(lines), words, ranges)

    def spans(self, indices: Iterable[int]) -> tuple[Span, ...]:
        """The text under these words, one span for each unbroken run; none if all are blank."""
        spans: list[Span] = []
        for index in sorted(set(indices)):
            if (word := self.words[index]) is None:
                continue
            if spans and word[0] - spans[-1][1] <= 1:
                spans[-1] = (spans[-1][0], word[1])
            else:
                spans.append(word)
        return tuple(spans)

    def span(self, first: int, last: int) -> tuple[Span, ...]:
        """As `spans`, for the words from `first` to `last` inclusive, without visiting each."""
        start, end = self.words[first], self.words[last]
        return ((start[0], end[1]),) if start and end else self.spans(range(first, last + 1))

    def document(self, id: str, mentions: Iterable[Mention]) -> Document:
        tokens, sentences = tuple(filter(None, self.words)), tuple(filter(None, self.sentences))
        return Document(id, self.text, tuple(mentions), tokens=tokens, sentences=sentences)
