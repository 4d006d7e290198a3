"""From the scores of a sentence's spans to mentions that nest, but never cross or cut a name."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import KINDS
from coreflab.features.names import pronoun
from coreflab.resolve.read.words import Words

# Logits, chosen on the development sets of GUM and ECB+.
_ENTITY_THRESHOLD = -0.5
_EVENT_THRESHOLD = -0.5
_ONE_NAME_THRESHOLD = -5.0  # below this, two capitalised words are two names: "told Reuters Monday"

Logits = NDArray[np.float32]


class WordSpan(NamedTuple):
    """The numbers of a mention's first and last word."""

    first: int
    last: int

    def holds(self, other: "WordSpan") -> bool:
        return self.first <= other.first and other.last <= self.last

    def overlaps(self, other: "WordSpan") -> bool:
        return self.first <= other.last and other.first <= self.last

    def crosses(self, other: "WordSpan") -> bool:
        return self.overlaps(other) and not self.holds(other) and not other.holds(self)

    def cuts(self, name: "WordSpan") -> bool:
        return self.overlaps(name) and not self.holds(name)


class Selection(NamedTuple):
    entities: list[WordSpan]
    events: list[WordSpan]
    names: list[WordSpan]  # those of several words


def select_mentions(words: Words, sentence: range, logits: Logits) -> Selection:
    """Take the likeliest spans first. `logits` is (first word, last word, kinds)."""
    is_word = words.is_word[sentence.start : sentence.stop]
    words_so_far = np.cumsum(is_word)
    has_word = words_so_far[None] - (words_so_far - is_word)[:, None] > 0
    entity_logits = np.where(has_word, logits[..., KINDS.index("entity")], -np.inf)
    between_words = has_word & is_word[:, None] & is_word[None]
    event_logits = np.where(between_words, logits[..., KINDS.index("event")], -np.inf)
    names = _names(words, sentence, entity_logits)

    entities: list[WordSpan] = []
    for span in _likeliest(entity_logits, _ENTITY_THRESHOLD, sentence.start):
        # A part of a name, as in "Sydney Opera House", is a mention only inside the whole.
        is_inside = all(name.holds(span) for name in names if span.cuts(name))
        if is_inside and not any(span.crosses(other) for other in entities):
            entities.append(span)
    for name in names:
        if not any(span.holds(name) for span in entities):
            entities += _likeliest_around(name, entities, names, entity_logits, sentence.start)

    events: list[WordSpan] = []
    for span in _likeliest(event_logits, _EVENT_THRESHOLD, sentence.start):
        if not any(map(span.overlaps, events)) and not any(map(span.cuts, names)):
            events.append(span)
    return Selection(entities, events, names)


def _likeliest(logits: Logits, threshold: float, offset: int) -> list[WordSpan]:
    firsts, lasts = np.nonzero(logits > threshold)
    order = np.argsort(-logits[firsts, lasts], kind="stable")
    return [WordSpan(int(firsts[n]) + offset, int(lasts[n]) + offset) for n in order]


def _likeliest_around(
    name: WordSpan, entities: list[WordSpan], names: list[WordSpan], logits: Logits, offset: int
) -> list[WordSpan]:
    """The best span that holds the whole name, if a part of the name looked like a mention."""
    first, last = name.first - offset, name.last - offset
    touching = logits[: last + 1, first:]
    if touching.max() <= _ENTITY_THRESHOLD:
        return []
    for span in _likeliest(logits, _ONE_NAME_THRESHOLD, offset):
        fits = not any(map(span.crosses, entities)) and not any(map(span.cuts, names))
        if span.holds(name) and fits:
            return [span]
    return [name]


def _names(words: Words, sentence: range, logits: Logits) -> list[WordSpan]:
    """The runs of capitalised words, parted where no plausible mention holds both neighbours."""
    if words.is_title_case(sentence):
        return []
    names: list[WordSpan] = []
    for left, right in _capitalised_neighbours(words, sentence):
        around = logits[: left - sentence.start + 1, right - sentence.start :]
        # Any word may have a capital when it opens a sentence: "Yesterday Smith resigned".
        threshold = _ENTITY_THRESHOLD if left == sentence.start else _ONE_NAME_THRESHOLD
        if around.max() > threshold:
            goes_on = bool(names) and names[-1].last == left
            names.append(WordSpan(names.pop().first if goes_on else left, right))
    return names


def _capitalised_neighbours(words: Words, sentence: range) -> Iterable[tuple[int, int]]:
    def is_name_word(number: int) -> bool:
        string = words.strings[number]
        is_capitalised = string[0].isupper() and words.is_content[number]
        return bool(is_capitalised) and not pronoun(string, words.language)

    for left in filter(is_name_word, sentence[:-1]):
        is_hyphen = words.strings[left + 1] == "-" and words.ends[left] == words.starts[left + 1]
        right = left + 2 if is_hyphen else left + 1
        if right in sentence and is_name_word(right):
            yield left, right
