"""The words of a story's articles in one table, with what their letters tell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import simplemma
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import Document
from coreflab.features.dates import is_calendar_word
from coreflab.features.lexical import ANY_LANGUAGE, word_lemma
from coreflab.features.names import is_capitalised, is_title, name_words, pronoun
from coreflab.features.rarity import rarity_bucket
from coreflab.features.windows import sentence_ranges

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_NUMBER_WORDS = {
    "en": "two three four five six seven eight nine ten eleven twelve",
    "nl": "twee drie vier vijf zes zeven acht negen tien elf twaalf",
}
_TITLE_CASE = 0.6  # a sentence with this share of capitalised words is a headline in title case


@dataclass(frozen=True)
class Word:
    """What a word's letters tell. Its terms are empty where it has none of that sort."""

    lemma: str
    name: str  # if it is capitalised, and no title, pronoun, month or weekday
    number: str
    is_ordinary: bool  # whether the dictionary has it in lower case


@lru_cache(maxsize=200_000)
def read_word(text: str, language: str) -> Word:
    plain = "".join(name_words(text))
    is_name = is_capitalised(text) and not (
        is_title(text) or pronoun(text, language) or is_calendar_word(text, language)
    )
    number = found[0].replace(",", "") if (found := _NUMBER.search(text)) else ""
    if plain in (spelt := _NUMBER_WORDS.get(language, "").split()):
        number = str(spelt.index(plain) + 2)
    is_ordinary = is_name and language != ANY_LANGUAGE and _in_dictionary(text.lower(), language)
    return Word(word_lemma(plain, language), plain if is_name else "", number, is_ordinary)


def _in_dictionary(word: str, language: str) -> bool:
    """simplemma also tries the word with a capital, and then gives the lemma one."""
    return simplemma.is_known(word, language) and simplemma.lemmatize(word, language).islower()


def name_terms(document: Document, words: Sequence[Word]) -> list[str]:
    """For each token, its term if it is part of a name, or else "".

    A capital at the start of a sentence or in a title-case headline proves nothing. An ordinary
    word there counts only if the article also has it with a capital elsewhere.
    """
    is_doubtful = np.zeros(len(words), bool)
    for sentence in sentence_ranges(document):
        spelt = [n for n in sentence if words[n].lemma.isalpha()]
        capitals = sum(document.text[document.tokens[n][0]].isupper() for n in spelt)
        is_headline = len(spelt) > 3 and capitals >= _TITLE_CASE * len(spelt)
        is_doubtful[spelt if is_headline else spelt[:1]] = True
    proven = {word.name for word, doubt in zip(words, is_doubtful, strict=True) if not doubt}
    return [word.name if word.name in proven or not word.is_ordinary else "" for word in words]


def document_words(document: Document, language: str) -> list[Word]:
    return [read_word(document.text[start:end], language) for start, end in document.tokens]


@dataclass(frozen=True)
class StoryWords:
    """A row for each word. The three (words, terms) matrices have one entry in a row at most."""

    article_starts: Indices  # each article's first row, and then the number of rows
    articles: Indices
    sentences: Indices  # these numbers rise through the articles
    rarity: Floats
    lemmas: csr_array
    names: csr_array
    numbers: csr_array

    @classmethod
    def of(cls, documents: Sequence[Document], rarity: NDArray[np.float32], language: str) -> Self:
        words: list[Word] = []
        names: list[str] = []
        sentence_sizes: list[int] = []
        for document in documents:
            own = document_words(document, language)
            words += own
            names += name_terms(document, own)
            sentence_sizes += map(len, sentence_ranges(document))
        sizes = [len(document.tokens) for document in documents]
        lemmas = [word.lemma for word in words]
        buckets = {lemma: rarity_bucket(lemma) for lemma in set(lemmas)}
        return cls(
            article_starts=np.cumsum([0, *sizes]),
            articles=np.repeat(np.arange(len(sizes)), sizes),
            sentences=np.repeat(np.arange(len(sentence_sizes)), sentence_sizes),
            rarity=rarity[[buckets[lemma] for lemma in lemmas]],
            lemmas=term_matrix([lemma] if lemma else [] for lemma in lemmas),
            names=term_matrix([name] if name else [] for name in names),
            numbers=term_matrix([word.number] if word.number else [] for word in words),
        )

    def __len__(self) -> int:
        return len(self.articles)

    @property
    def is_name(self) -> NDArray[np.bool_]:
        return np.diff(self.names.indptr) > 0


def term_matrix(rows: Iterable[Iterable[str]]) -> csr_array:
    """(rows, terms), with 1 where a row has a term."""
    vocabulary: dict[str, int] = {}
    columns: list[int] = []
    ends = [0]
    for row in rows:
        columns += (vocabulary.setdefault(term, len(vocabulary)) for term in dict.fromkeys(row))
        ends.append(len(columns))
    layout = (
        np.ones(len(columns), np.float32),
        np.array(columns, np.int32),
        np.array(ends, np.int32),
    )
    return csr_array(layout, shape=(len(ends) - 1, max(len(vocabulary), 1)))
