"""Carrying spans between two files' versions of one document."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Span
from coreflab.corpus.io.problems import quote


class Text:
    """A document's letters: its text without white space, and with its accents decomposed.

    Files that space, tokenise or encode one text differently have the same letters.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self.letters = "".join(map(_letters, document.text))

    @cached_property
    def offsets(self) -> Indices:
        """For each offset into the text, the offset into `letters`."""
        lengths = map(len, map(_letters, self.document.text))
        return np.fromiter(accumulate(lengths, initial=0), np.int64)

    @cached_property
    def words(self) -> list[str]:
        return [self.document.text[start:end] for start, end in self.document.tokens]

    def span(self, span: Span) -> Span:
        return int(self.offsets[span[0]]), int(self.offsets[span[1]])


@cache
def _letters(character: str) -> str:
    invisible = character.isspace() or unicodedata.category(character) == "Cf"
    return "" if invisible else unicodedata.normalize("NFD", character)


class Bridge(NamedTuple):
    """Takes a span of one text to the letters of another; past their end if it has no place."""

    carry: Callable[[Span], Span]
    caveat: str | None = None


def find_bridge(source: Text, target: Text) -> Bridge | None:
    """The surest way to carry spans across, if there is one."""
    if source.letters == target.letters:
        return Bridge(source.span)
    rows = list(zip(source.words, target.words, strict=False))
    if rows and all(one == other for one, other in rows):
        lengths = "One file has more tokens at the end. Tokens are matched by position"
        return Bridge(_by_position(source, target), f"{lengths}, so check that none is missing.")
    places = _locate(source, target) or [(b, a, size) for a, b, size in _locate(target, source)]
    if places:
        some = "One file has only some of the sentences, or has them in another order"
        return Bridge(_by_sentence(source, target, places), f"{some}; they are matched by text.")
    if rows and len(source.words) == len(target.words):
        words = "Their words differ and are matched by position, as the reference scorer does"
        return Bridge(_by_position(source, target), f"{words}; check that the rows correspond.")
    return None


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
    beyond = len(target.letters) + 1
    return lambda span: (starts.get(span[0], beyond + span[0]), ends.get(span[1], beyond + span[1]))


def _locate(part: Text, whole: Text) -> list[tuple[int, int, int]]:
    """Each sentence's start in `part` and in `whole`, and its size; nothing if one is missing."""
    places, cursor = [], 0
    sentence_starts: dict[str, list[int]] = {}
    for start, end in map(whole.span, whole.document.sentences):
        sentence_starts.setdefault(whole.letters[start:end], []).append(start)
    for start, end in map(part.span, part.document.sentences):
        letters = part.letters[start:end]
        # A sentence that occurs twice is taken to be the next one, and a whole one before a part.
        if starts := sentence_starts.get(letters):
            found = next((s for s in starts if s >= cursor), starts[0])
        elif (found := whole.letters.find(letters, cursor)) < 0:
            found = whole.letters.find(letters)
        if found < 0:
            return []
        places.append((start, found, len(letters)))
        cursor = found + len(letters)
    return places


def _by_sentence(
    source: Text, target: Text, places: list[tuple[int, int, int]]
) -> Callable[[Span], Span]:
    places = sorted(places)

    def carry_letter(offset: int) -> int:
        start, found, size = places[bisect_right(places, offset, key=lambda place: place[0]) - 1]
        return (
            found + offset - start if 0 <= offset - start < size else len(target.letters) + offset
        )

    def carry(span: Span) -> Span:
        start, end = source.span(span)
        return carry_letter(start), carry_letter(end - 1) + 1

    return carry
