"""Text that articles repeat though it is no part of their news: a paywall's notice, a licence.

Reports of one event also share text, such as a wire lead. The main difference is that an article
goes on about its lead, in its title and its other sentences, and never about a notice.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices
from coreflab.clustering.topics import lead_terms
from coreflab.corpus.documents import Document, Span
from coreflab.corpus.tokens import cut_at
from coreflab.features.dates import article_date, is_calendar_word
from coreflab.resolve.spelling import read_word
from coreflab.resolve.stories.copies import WORD, hashed_runs, overlaps, shingles_of

_RUN = 8  # words of one sentence; shorter runs are often mere turns of phrase
_WITNESSES = 15  # of the articles with a passage, so many judge it
_FEWEST_OWN_WORDS = 5  # an article with fewer beside a passage is nothing but that passage
_LONG_PASSAGE = 30  # words; two articles may well share fewer by chance
_SHORT_TEXT = 50  # words, which may well not echo their own lead
_COPY_RATIO = 4  # of a passage's words to the rest, in an article that looks like a copy
_MANY_NAMES = 5
_NEWS_DAYS = 14  # for which a report's sentence is reprinted
# Cosines of sets of content words, chosen on ECB+ train and dev.
_ECHO = 0.1  # between a passage and the rest of an article that goes on about it
_ALIKE = 0.15  # between the rests of two articles on one subject

_CUT = re.compile(r"…|\.\.\.|[\[\]|]")  # a teaser breaks off in the middle of a sentence
_SALES_TALK = re.compile(
    r"subscri|abonn|copyright|cookie|newsletter|nieuwsbrief|\b(?:sign|log) (?:up|in)\b", re.I
)
_SALES_TALK_EVERY = 50  # words, at least, in a text that is nothing else

_Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Article:
    """A text as overlapping runs of words. A sentence that is too short for a run is one."""

    document: Document
    words: NDArray[np.int32]  # (words, 2) spans, each with the punctuation up to the next word
    runs: Indices  # their hashes
    extents: NDArray[np.int32]  # (runs, 2) each run's first word, and the one after its last

    @classmethod
    def of(cls, document: Document) -> "_Article":
        spans: list[Span] = []
        extents: list[Span] = []
        runs = [np.zeros(0, np.int64)]
        cuts = [cut.end() for cut in _CUT.finditer(document.text)]
        for start, end in cut_at(document.text, document.sentences, cuts):
            if found := list(WORD.finditer(document.text, start, end)):
                length = min(_RUN, len(found))
                runs.append(hashed_runs([word[0].lower() for word in found], length))
                extents += ((len(spans) + n, len(spans) + n + length) for n in range(len(runs[-1])))
                spans += pairwise([start, *(word.start() for word in found[1:]), end])
        words = np.array(spans, np.int32).reshape(-1, 2)
        return cls(
            document, words, np.concatenate(runs), np.array(extents, np.int32).reshape(-1, 2)
        )

    @cached_property
    def may_be_stub(self) -> bool:
        """Whether a paywall may have left nothing of the article but its title."""
        return bool(self.document.title) and _is_sales_talk(self.document.text)

    def covered(self, runs: _Mask) -> _Mask:
        """For each word, whether it is in one of these runs."""
        starts, ends = (np.bincount(e, minlength=len(self.words) + 1) for e in self.extents[runs].T)
        return (starts - ends).cumsum()[:-1] > 0

    def read(self, words: _Mask) -> list[str]:
        text = self.document.text
        return WORD.findall(" ".join(text[start:end] for start, end in self.words[words].tolist()))


@dataclass(frozen=True)
class _Witness:
    """An article with a repeated passage. `rest` is what fewer articles have, less its notices."""

    document: Document
    passage: list[str]
    rest: list[str]
    language: str

    @cached_property
    def subject(self) -> set[str]:
        return self._content_words([self.document.title or "", *self.rest])

    @property
    def echo(self) -> float:
        return _cosine(self._content_words(self.passage), self.subject)

    @property
    def reads_as_news(self) -> bool:
        """Whether the passage looks like a report, beside too little other text to echo it."""
        has_long_rest = len(self.rest) >= max(_SHORT_TEXT, len(self.passage))
        if has_long_rest or _is_sales_talk(" ".join(self.passage)):
            return False
        words = (read_word(word, self.language) for word in self.passage)
        names = {word.name for word in words if word.name and not word.is_ordinary}
        if names and any(is_calendar_word(word, self.language) for word in self.passage):
            return True
        if self._content_words([self.document.title or ""]) & self._content_words(self.rest):
            return False  # the title says that the rest is the news
        return len(names) >= _MANY_NAMES or len(self.passage) >= _COPY_RATIO * len(self.rest)

    def _content_words(self, words: list[str]) -> set[str]:
        return {term for term in lead_terms(" ".join(words), self.language) if term.isalpha()}


def find_notices(documents: Sequence[Document], language: str) -> list[list[Span]]:
    """For each tokenised document, the spans of the words that are part of a notice."""
    articles = [_Article.of(document) for document in documents]
    distinct = _without_copies(articles)
    everything = [np.zeros(0, np.int64), *(article.runs for article in articles)]
    runs, numbers = np.unique(np.concatenate(everything), return_inverse=True)
    runs_of = np.split(numbers, np.cumsum([len(own) for own in everything]))[1:-1]
    repeats = np.zeros(len(runs), np.int64)
    for number in distinct:
        repeats[runs_of[number]] += 1

    # The rarest passages come first, so that one notice is not taken to echo another.
    is_notice = np.zeros(len(runs), bool)
    for carriers, passage in _passages(distinct, runs_of, repeats):
        witnesses = []
        for number in carriers[:: math.ceil(len(carriers) / _WITNESSES)]:
            article, own = articles[number], runs_of[number]
            words = article.read(article.covered(np.isin(own, passage)))
            rest = article.read(~article.covered((repeats[own] >= len(carriers)) | is_notice[own]))
            if len(rest) >= _FEWEST_OWN_WORDS or article.may_be_stub:
                witnesses.append(_Witness(article.document, words, rest, language))
        is_notice[passage] = _is_notice(witnesses, len(carriers), language)
    return [
        [(start, end) for start, end in article.words[article.covered(is_notice[own])].tolist()]
        for article, own in zip(articles, runs_of, strict=True)
    ]


def _without_copies(articles: Sequence[_Article]) -> list[int]:
    """The numbers of the articles that no other holds whole, in the order of their texts."""
    documents = [article.document for article in articles]
    order = sorted(
        range(len(documents)),
        key=lambda n: (documents[n].text, documents[n].title or "", documents[n].date or ""),
    )
    titles = [article.document.title if article.may_be_stub else "" for article in articles]
    shingles = [shingles_of(f"{titles[number]} {documents[number].text}") for number in order]
    held = {o.shorter for o in overlaps(shingles) if o.shared == len(shingles[o.shorter])}
    return [number for place, number in enumerate(order) if place not in held]


def _passages(
    distinct: Sequence[int], runs_of: Sequence[Indices], repeats: Indices
) -> list[tuple[tuple[int, ...], list[int]]]:
    """Each set of articles, smallest first, with the runs that just these articles share."""
    carriers = defaultdict(list)
    for number in distinct:
        own = np.unique(runs_of[number])
        for run in own[repeats[own] > 1].tolist():
            carriers[run].append(number)
    passages = defaultdict(list)
    for run, numbers in carriers.items():
        passages[tuple(numbers)].append(run)
    return sorted(passages.items(), key=lambda passage: len(passage[0]))


def _is_sales_talk(text: str) -> bool:
    return _SALES_TALK_EVERY * len(_SALES_TALK.findall(text)) > len(text.split())


def _cosine(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, math.sqrt(len(one) * len(other)))


def _is_notice(witnesses: Sequence[_Witness], carriers: int, language: str) -> bool:
    """Whether nothing shows that a passage of so many `carriers` is part of their news."""
    if len(witnesses) < 2 or median(witness.echo for witness in witnesses) >= _ECHO:
        return False
    if carriers == 2 and all(len(w.passage) < min(_LONG_PASSAGE, len(w.rest)) for w in witnesses):
        return False
    # A quotation has no echo, but the few reports that print it are all on one subject.
    likeness = (_cosine(one.subject, other.subject) for one, other in combinations(witnesses, 2))
    if carriers <= _WITNESSES and min(likeness) >= _ALIKE:
        return False
    days = [day for w in witnesses if (day := article_date(w.document, language=language))]
    if days and (max(days) - min(days)).days > _NEWS_DAYS:
        return True
    return sum(witness.reads_as_news for witness in witnesses) < len(witnesses) / 2
