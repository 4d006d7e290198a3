"""Mapping spans between two files' versions of one document."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Span
from coreflab.corpus.formats.corefud import ZERO
from coreflab.corpus.io.problems import quote


class Text:
    """A document's letters: its text without white space, and with its accents decomposed.

    Files that space, tokenise or encode one text differently have the same letters.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self.letters = "".join(map(_letters, document.text))

    @classmethod
    def without_empty_nodes(cls, document: Document) -> Self:
        """Empty nodes are blanked, since each file shows only those that it takes for mentions."""
        if ZERO not in document.text:
            return cls(document)
        text = document.text.replace(ZERO, " ")
        tokens = tuple((start, end) for start, end in document.tokens if text[start:end].strip())
        return cls(replace(document, text=text, tokens=tokens))

    @cached_property
    def offsets(self) -> Indices:
        """For each offset into the text, the offset into `letters`."""
        lengths = map(len, map(_letters, self.document.text))
        return np.fromiter(accumulate(lengths, initial=0), np.int64)

    @cached_property
    def words(self) -> list[str]:
        return [self.document.text[start:end] for start, end in self.document.tokens]

    def span(self, span: Span) -> Span:
        """A span of the text, as a span of the letters."""
        start, end = span
        return int(self.offsets[start]), int(self.offsets[end])


@cache
def _letters(character: str) -> str:
    invisible = character.isspace() or unicodedata.category(character) == "Cf"
    return "" if invisible else unicodedata.normalize("NFD", character)


class SpanMapping(NamedTuple):
    """How to find a span of one text in another, and what the user should know about it.

    `carry` gives a span of the other's letters. One that has no counterpart lands past their end.
    """

    carry: Callable[[Span], Span]
    caveat: str | None = None


class _SharedSentence(NamedTuple):
    """Where one sentence starts in the letters of two texts."""

    source_start: int
    target_start: int
    length: int

    def reversed(self) -> "_SharedSentence":
        return _SharedSentence(self.target_start, self.source_start, self.length)


def find_mapping(source: Text, target: Text) -> SpanMapping | None:
    """The surest way to map the spans of `source` to `target`, if there is one."""
    if source.letters == target.letters:
        return SpanMapping(source.span)

    word_pairs = list(zip(source.words, target.words, strict=False))
    if word_pairs and all(one == other for one, other in word_pairs):
        return SpanMapping(
            _by_position(source, target),
            "One file has more tokens at the end. Tokens are matched by position, so check that "
            "none is missing.",
        )

    sentences = _find_sentences(source, target)
    if not sentences:
        sentences = [sentence.reversed() for sentence in _find_sentences(target, source)]
    if sentences:
        return SpanMapping(
            _by_sentence(source, target, sentences),
            "One file has only some of the sentences, or has them in another order; they are "
            "matched by text.",
        )

    if word_pairs and len(source.words) == len(target.words):
        return SpanMapping(
            _by_position(source, target),
            "Their words differ and are matched by position, as the reference scorer does; check "
            "that the rows correspond.",
        )
    return None


Bridge, find_bridge = SpanMapping, find_mapping  # their names in release 0.1.0


def first_difference(one: Text, other: Text) -> tuple[str, str]:
    """An excerpt of each text around the first letter that differs, for a message."""
    pairs = enumerate(zip(one.letters, other.letters, strict=False))
    place = next((n for n, (a, b) in pairs if a != b), min(len(one.letters), len(other.letters)))

    def excerpt(text: Text) -> str:
        offset = int(np.searchsorted(text.offsets, place, side="right")) - 1
        around = text.document.text[max(offset - 15, 0) : offset + 20]
        return f"{quote(around)} (at character {offset})"

    return excerpt(one), excerpt(other)


def _by_position(source: Text, target: Text) -> Callable[[Span], Span]:
    starts, ends = {}, {}
    for (start, end), token in zip(source.document.tokens, target.document.tokens, strict=False):
        starts[start], ends[end] = target.span(token)
    past_the_end = len(target.letters) + 1

    def carry(span: Span) -> Span:
        start, end = span
        return starts.get(start, past_the_end + start), ends.get(end, past_the_end + end)

    return carry


def _find_sentences(source: Text, target: Text) -> list[_SharedSentence]:
    """Each sentence of `source` in `target`; nothing at all if one is missing."""
    target_starts: dict[str, list[int]] = {}
    for start, end in map(target.span, target.document.sentences):
        target_starts.setdefault(target.letters[start:end], []).append(start)
    sentences, cursor = [], 0
    for start, end in map(source.span, source.document.sentences):
        letters = source.letters[start:end]
        # A sentence that occurs twice is taken to be the next one, and a whole one before a part.
        if candidates := target_starts.get(letters):
            found = next((later for later in candidates if later >= cursor), candidates[0])
        elif (found := target.letters.find(letters, cursor)) < 0:
            found = target.letters.find(letters)
        if found < 0:
            return []
        sentences.append(_SharedSentence(start, found, len(letters)))
        cursor = found + len(letters)
    return sentences


def _by_sentence(
    source: Text, target: Text, sentences: list[_SharedSentence]
) -> Callable[[Span], Span]:
    sentences = sorted(sentences)
    source_starts = [sentence.source_start for sentence in sentences]

    def carry_letter(offset: int) -> int:
        sentence = sentences[bisect_right(source_starts, offset) - 1]
        offset_in_sentence = offset - sentence.source_start
        if 0 <= offset_in_sentence < sentence.length:
            return sentence.target_start + offset_in_sentence
        return len(target.letters) + offset

    def carry(span: Span) -> Span:
        start, end = source.span(span)
        return carry_letter(start), carry_letter(end - 1) + 1

    return carry
