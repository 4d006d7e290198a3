"""What the writers share: documents as rows of words, and the count of what is lost."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import quote as percent_encode

from coreflab.corpus.documents import ARTICLE_FIELDS, Corpus, Document, Mention, Span
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.tokens import cut_at, outside

Parts = list[tuple[int, int]]
"""The first and the last word of each unbroken part of a mention."""

_DOCUMENT_FIELDS = {
    "topic": "topic",
    "coarse_topic": "coarse topic",
    "split": "split",
    "annotated": "annotated ranges",
    "title": "title",
    "date": "date",
    "url": "url",
    "meta": "other columns (meta)",
    "unresolved": "mark as unresolved",
}


def outer_words(parts: Parts) -> tuple[int, int]:
    """The first and the last word of a whole mention."""
    (first, _), (_, last) = parts[0], parts[-1]
    return first, last


def place_of(document: Document) -> str:
    return f"document {quote(document.id)}"


def escape(text: str, special: str = "") -> str:
    """Percent-encode white space, `%` and the `special` characters; `unquote` undoes it."""
    # The standard encoder always lets a hyphen through.
    return re.sub(
        rf"[\s%{re.escape(special)}]",
        lambda found: percent_encode(found[0], safe="").replace("-", "%2D"),
        text,
    )


def note_lost_fields(corpus: Corpus, fields: Iterable[str], problems: Problems) -> None:
    """Count the documents and mentions that have a value in `fields`.

    An article's fields and decisions are always counted, since only the native format holds them.
    """
    for document in corpus.documents:
        problems.note(place_of(document), "Decisions left out", len(document.rulings))
    for field in (*fields, *ARTICLE_FIELDS, "unresolved"):
        for document in corpus.documents:
            if field in _DOCUMENT_FIELDS:
                what = f"Documents written without their {_DOCUMENT_FIELDS[field]}"
                count = int(getattr(document, field) is not None)
            else:
                what = f"Mentions written without their {field}"
                count = sum(getattr(mention, field) is not None for mention in document.mentions)
            problems.note(place_of(document), what, count)


def sentence_breaks(document: Document) -> list[int]:
    """The sentences' edges, less those inside a mention, from 0 to the end of the text."""
    mentions = sorted((m.start, m.end) for m in document.mentions)
    edges = {0, len(document.text), *(edge for span in document.sentences for edge in span)}
    return outside(sorted(edges), mentions)


def _parts(mention: Mention, starts: Sequence[int], ends: Sequence[int]) -> Parts:
    """`starts` and `ends` are the words' offsets. Spans with no word between them are one part."""
    parts: Parts = []
    for start, end in mention.spans:
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if parts:
            previous_first, previous_last = parts[-1]
            if first <= previous_last + 1:
                parts[-1] = (previous_first, last)
                continue
        if first <= last:
            parts.append((first, last))
    return parts


@dataclass(frozen=True)
class Grid:
    """A document as words without white space, with its sentences and mentions in word indices."""

    document: Document
    words: tuple[Span, ...]
    sentences: list[range]
    mentions: list[tuple[Mention, Parts]]

    @classmethod
    def of(cls, document: Document, problems: Problems) -> "Grid":
        """`document` has been tokenised, so no mention starts or ends inside a token."""
        text = document.text
        edges = sorted({edge for token in document.tokens for edge in token})
        words = cut_at(text, (found.span() for found in re.finditer(r"\S+", text)), edges)
        starts, ends = [start for start, _ in words], [end for _, end in words]
        breaks = sorted({bisect_left(starts, edge) for edge in sentence_breaks(document)})
        mentions = []
        for mention in document.mentions:
            if parts := _parts(mention, starts, ends):
                mentions.append((mention, parts))
            else:
                problems.note(place_of(document), "Mentions without a word left out")
        return cls(document, words, [range(*pair) for pair in pairwise(breaks)], mentions)

    @property
    def place(self) -> str:
        return place_of(self.document)

    def form(self, index: int) -> str:
        start, end = self.words[index]
        return self.document.text[start:end]

    def is_glued(self, index: int) -> bool:
        """Whether the next word follows without a space."""
        return index + 1 < len(self.words) and self.words[index][1] == self.words[index + 1][0]
