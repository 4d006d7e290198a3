"""Mapping spans between two files' versions of one document."""

import re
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

_ESCAPED_BRACKET = re.compile(r"-[LR][RSC]B-", re.IGNORECASE)  # as the Penn Treebank writes them
# The reference scorer's own test cases rename 15% of their words, all outside the key's mentions.
_MOST_OTHER_WORDS = 0.2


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

    @cached_property
    def has_words(self) -> bool:
        """Files of chains alone have a number, a dash or one placeholder in each word's place."""
        is_one_placeholder = len(self.words) > 1 and len(set(self.words)) == 1
        return any(map(str.isalpha, self.letters)) and not is_one_placeholder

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
    """The surest way to map the spans of `source` to the key's `target`, if there is one."""
    if source.letters == target.letters:
        return SpanMapping(source.span)

    has_as_many_tokens = len(source.words) == len(target.words) > 0
    if not (source.has_words and target.has_words):
        if not has_as_many_tokens:
            return None  # nothing shows where a token is missing, and all after it would shift
        return SpanMapping(
            _by_position(source, target),
            "One file has no words, so tokens are matched by position; check that the rows "
            "correspond.",
        )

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

    if has_as_many_tokens and not _conflicts(source, target):
        return SpanMapping(
            _by_position(source, target),
            "They agree on the words of the key's mentions, so tokens are matched by position.",
        )
    return None


def _conflicts(response: Text, key: Text) -> list[int]:
    """The tokens that show two texts of as many tokens to be about other words.

    Those are the words that differ in a mention of the key, or all that differ if they are many.
    """
    pairs = enumerate(zip(response.words, key.words, strict=True))
    differing = [n for n, (one, other) in pairs if _bare_word(one) != _bare_word(other)]
    if len(differing) > _MOST_OTHER_WORDS * len(key.words):
        return differing
    in_a_mention = np.zeros(len(key.document.text), bool)
    for mention in key.document.mentions:
        for start, end in mention.spans:
            in_a_mention[start:end] = True
    return [n for n in differing if in_a_mention[slice(*key.document.tokens[n])].any()]


def _bare_word(word: str) -> str:
    """A word without what tools change in it: case, accents and the style of punctuation."""
    unescaped = _ESCAPED_BRACKET.sub("", word)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", unescaped))).casefold()


def first_difference(key: Text, response: Text) -> tuple[str, str]:
    """What each text has where the two cannot be aligned, for a message."""
    texts = key, response
    if key.words and response.words and not (key.has_words and response.has_words):
        return f"{len(key.words):,} tokens", f"{len(response.words):,}, and one has no words"
    if len(key.words) == len(response.words) and (conflicts := _conflicts(response, key)):
        offsets = [text.document.tokens[conflicts[0]][0] for text in texts]
    else:
        pairs = enumerate(zip(key.letters, response.letters, strict=False))
        letter = next((n for n, (a, b) in pairs if a != b), min(len(t.letters) for t in texts))
        offsets = [int(np.searchsorted(text.offsets, letter, side="right")) - 1 for text in texts]

    def excerpt(text: Text, offset: int) -> str:
        around = text.document.text[max(offset - 15, 0) : offset + 20]
        return f"{quote(around)} (at character {offset})"

    return excerpt(key, offsets[0]), excerpt(response, offsets[1])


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
