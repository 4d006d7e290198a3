"""Making a text out of tokens, for the formats that store no text."""

from collections.abc import Container, Iterable, Sequence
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
    def of(cls, sentences: Iterable[Sequence[str]], *, glued: Container[int] = ()) -> "Layout":
        """`glued` has the indices of the words that no space follows."""
        lines: list[str] = []
        words: list[Span | None] = []
        ranges: list[Span | None] = []
        position = 0
        for sentence in sentences:
            start, pieces = position, []
            for word in sentence:
                if word := word.strip():
                    piece = word if len(words) in glued else word + " "
                    words.append((position, position + len(word)))
                    pieces.append(piece)
                    position += len(piece)
                else:
                    words.append(None)
            if line := "".join(pieces).rstrip():
                lines.append(line)
                position = start + len(line) + 1
            ranges.append((start, position - 1) if line else None)
        return cls("\n".join(lines), words, ranges)

    def spans(self, indices: Iterable[int]) -> tuple[Span, ...]:
        """The text under these words, one span for each unbroken run; none if all are blank."""
        spans: list[Span] = []
        for index in sorted(set(indices)):
            if (word := self.words[index]) is None:
                continue
            if spans and not self.text[spans[-1][1] : word[0]].strip():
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
