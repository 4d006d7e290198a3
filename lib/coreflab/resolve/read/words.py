"""An article as a list of words, with what an encoder that ignores case cannot see."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Mention, MentionInContext, Span
from coreflab.features.lexical import content_spans
from coreflab.features.windows import WordVectors, sentence_ranges

SHAPES = 8
_OPENING_QUOTES, _CLOSING_QUOTES = ("“", "„", "«", "``"), ("”", "»", "''")


class Words:
    """The tokens of a document, numbered from 0, and their vectors."""

    def __init__(self, document: Document, vectors: WordVectors, language: str) -> None:
        self.document, self.states, self.language = document, vectors.states, language
        self.strings = [document.text[start:end] for start, end in document.tokens]
        self.starts = [start for start, _ in document.tokens]
        self.ends = [end for _, end in document.tokens]
        self.sentences = sentence_ranges(document)
        self.is_read = np.zeros(len(self.strings), bool)
        for window in vectors.windows:
            self.is_read[window.start : window.stop] = True

    @cached_property
    def sentence_of(self) -> Indices:
        return np.repeat(np.arange(len(self.sentences)), [len(s) for s in self.sentences])

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """False for punctuation and symbols."""
        return np.array([any(map(str.isalnum, string)) for string in self.strings], bool)

    @cached_property
    def is_content(self) -> NDArray[np.bool_]:
        """False for articles, prepositions and particles too."""
        everything = MentionInContext(self.document, Mention(((0, len(self.document.text)),)))
        content = {start for start, _ in content_spans(everything, language=self.language)}
        return np.array([start in content for start in self.starts], bool)

    @cached_property
    def shapes(self) -> NDArray[np.float32]:
        """A (words, SHAPES) array of zeros and ones."""
        shapes = np.zeros((len(self.strings), SHAPES), np.float32)
        for sentence in self.sentences:
            strings = self.strings[sentence.start : sentence.stop]
            in_title_case = self.is_title_case(sentence)
            shapes[sentence.start : sentence.stop] = [
                (
                    string[0].isupper(),
                    string[0].isupper() and position > 0 and not in_title_case,
                    string.isupper() and len(string) > 1,
                    string[0].isdigit(),
                    string[0].isalnum(),
                    position == 0,
                    position == len(strings) - 1,
                    in_title_case,
                )
                for position, string in enumerate(strings)
            ]
        return shapes

    def is_title_case(self, sentence: range) -> bool:
        """Whether capitals say nothing about names, as in many headlines."""
        long_words = [w for w in self.strings[sentence.start : sentence.stop] if len(w) > 3]
        return len(long_words) > 3 and not any(word.islower() for word in long_words)

    @cached_property
    def quotation_of(self) -> Indices:
        """The number of the quotation that each word is in, or 0 outside quotation marks."""
        text, numbers = self.document.text, []
        count, is_open, length = 0, False, 0
        for number, string in enumerate(self.strings):
            if string == '"':
                start, end = self.document.tokens[number]
                space_before = not text[max(start - 1, 0) : start].strip()
                space_after = not text[end : end + 1].strip()
                opens = not is_open if space_before == space_after else space_before
            else:
                opens = string in _OPENING_QUOTES
            if opens:
                count, is_open, length = count + 1, True, 0
            elif string == '"' or string in _CLOSING_QUOTES or length > _LONGEST_QUOTATION:
                is_open = False
            length += 1
            numbers.append(count if is_open else 0)
        return np.array(numbers, np.int64)

    def covered(self, spans: Sequence[Span]) -> list[int]:
        """The numbers of the words in these spans; of the nearest word, if they hold none."""
        numbers = [
            number
            for start, end in spans
            for number in range(bisect_right(self.ends, start), bisect_left(self.starts, end))
        ]
        return numbers or [min(bisect_left(self.starts, spans[0][0]), len(self.starts) - 1)]

    def span(self, first: int, last: int) -> Span:
        return self.starts[first], self.ends[last]


_LONGEST_QUOTATION = 150  # words; beyond that, its closing mark was probably left out
