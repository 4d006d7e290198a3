"""Articles into stories, by their words, their names and their dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, diags, hstack
from sklearn.preprocessing import normalize

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.clustering.blocks import UNKNOWN, join_given, with_given
from coreflab.clustering.chains import AverageLink, components, indicator
from coreflab.clustering.topics import ALL_PAIRS_DOCUMENTS, comparable_parts, lead_terms
from coreflab.corpus.documents import Document, Span
from coreflab.features.dates import article_date
from coreflab.resolve.spelling import document_words, name_terms
from coreflab.resolve.stories.copies import hashed_runs, overlaps, shingles_of
from coreflab.resolve.stories.notices import find_notices

_LEAD_WORDS = 200
_NAME_WORDS = 300  # from the top; the names further down are mostly background
_COPY_SHARE = 0.8  # of the shingles of the longer text
_LARGE_STORY = 100  # articles

# Rarity is judged as if so many unrelated articles were there too. In a handful of reports on one
# event, the words that they share would otherwise count as common.
_UNSEEN_ARTICLES = 50
# No term counts as commoner than this, or a story that fills the collection would part over the
# details of its reports.
_LARGEST_SHARE = 0.25
_RARITY_POWER = 1.75  # above 1, a few rare terms outweigh the vocabulary of a kind of news
# Terms that no other article has link nothing, so they are left out of a lead's length. But in a
# lone article nearly all terms are such, and a few chance words would make a story. So this share
# of the squared length always counts.
_LEAST_LENGTH = 0.4
# In place of the dates' factor. Where either report lacks a date, they may well be of one day, so
# they get the benefit of the doubt. The value was chosen on ECB+ and WEC-Eng dev, which have few.
_UNDATED_FACTOR = 1.4


@dataclass(frozen=True)
class Grouping:
    """Articles join a story while their mean similarity to it reaches `threshold`."""

    threshold: float = 0.18
    names: float = 0.3  # the names' share of the similarity; the lead's words have the rest
    dates: float = 0.3  # reports of one day gain this share; at 0, dates play no part at all
    days: float = 7  # over which that gain falls by a factor of e
    half_life: float = 730  # the days between two reports that halve their similarity

    def date_factors(self, days_apart: Floats) -> Floats:
        """What similarities are multiplied by. A gap is NaN for want of a date."""
        if not self.dates:
            return np.full_like(days_apart, _UNDATED_FACTOR)
        gain = 1 + self.dates * np.exp(-days_apart / self.days)
        return np.nan_to_num(gain * 0.5 ** (days_apart / self.half_life), nan=_UNDATED_FACTOR)


@dataclass(frozen=True)
class Outline:
    """The little that grouping needs of an article, so that a large collection fits in memory."""

    lead: Indices  # a hash for each use of a word or a pair of words
    names: Indices  # likewise, for the words of names
    shingles: Indices
    written_on: date | None

    @classmethod
    def of(cls, document: Document, language: str, notices: Sequence[Span] = ()) -> Self:
        """From a tokenised document, as if the `notices` were not in it."""
        news = _blanked(document, notices) if notices else document
        names = name_terms(news, document_words(news, language))[:_NAME_WORDS]
        lead = lead_terms(f"{news.title or ''}\n{news.text}", language, _LEAD_WORDS)
        return cls(
            lead=hashed_runs(lead, 1),
            names=hashed_runs([name for name in names if name], 1),
            shingles=shingles_of(news.text),
            written_on=article_date(document, language=language),
        )


def outline_articles(documents: Sequence[Document], language: str) -> list[Outline]:
    """The outlines of tokenised documents, without the notices that they share."""
    notices = find_notices(documents, language)
    return [Outline.of(d, language, own) for d, own in zip(documents, notices, strict=True)]


def _blanked(document: Document, spans: Sequence[Span]) -> Document:
    """With spaces in place of the spans, and without the tokens that begin in them."""
    characters = list(document.text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    text = "".join(characters)
    tokens = tuple((start, end) for start, end in document.tokens if text[start] != " ")
    return replace(document, text=text, tokens=tokens, mentions=())


def group_stories(
    outlines: Sequence[Outline],
    originals: Indices,
    grouping: Grouping,
    given: Indices | None = None,
) -> Indices:
    """A story number for each article. Copies count once, and share the story of their original.

    Articles with a `given` story stay in it, and two given stories stay apart.
    """
    if not outlines:
        return np.zeros(0, np.int64)
    counted, copy_of = np.unique(originals, return_inverse=True)
    known = _given_of(copy_of, np.full(len(outlines), UNKNOWN) if given is None else given)
    distinct = [outlines[number] for number in counted]
    vectors = _vectors(distinct, grouping)
    days = np.array([o.written_on.toordinal() if o.written_on else np.nan for o in distinct])
    stories = _average_link(vectors, days, known, grouping)
    if len(distinct) > ALL_PAIRS_DOCUMENTS:
        stories = _rejoined(renumbered(stories), vectors, days, known, grouping)
    return stories[copy_of]


def _rejoined(
    stories: Indices, vectors: csr_matrix, days: Floats, known: Indices, grouping: Grouping
) -> Indices:
    """A large collection is cut into parts, and so is a story that outgrows one. Join its pieces.

    The product of two stories' mean vectors is the mean cosine of their articles.
    """
    sizes = np.bincount(stories)
    means = normalize(csr_matrix(indicator(stories, len(sizes)).T), "l1") @ vectors
    is_near_large = means @ means[sizes >= _LARGE_STORY].T >= grouping.threshold / _UNDATED_FACTOR
    pieces = np.unique(is_near_large.nonzero()[0])
    if not len(pieces):
        return stories
    mean_days = pd.Series(days).groupby(stories).mean().to_numpy()
    given = _given_of(stories, known)
    joined = np.arange(len(sizes))
    joined[pieces] = len(sizes) + _average_link(
        means[pieces], mean_days[pieces], given[pieces], grouping
    )
    return joined[stories]


def _given_of(sets: Indices, given: Indices) -> Indices:
    """For each set of articles, the given story of one of them, if any has one."""
    known = np.full(sets.max() + 1, UNKNOWN)
    np.maximum.at(known, sets, given)
    return known


def _average_link(vectors: csr_matrix, days: Floats, known: Indices, grouping: Grouping) -> Indices:
    """A story for each vector."""

    def similarity(rows: Indices) -> Floats:
        factors = grouping.date_factors(np.abs(days[rows] - days[rows, None]))
        cosines = (vectors[rows] @ vectors[rows].T).toarray()
        return with_given(cosines * factors, known[rows], merge=False)

    stories = AverageLink(similarity, comparable_parts(vectors)).cut(grouping.threshold)
    return join_given(stories, known)


def _vectors(outlines: Sequence[Outline], grouping: Grouping) -> csr_matrix:
    """Each article's lead and names side by side, weighted by their shares of the similarity."""
    leads = _shared_part(_weighted([outline.lead for outline in outlines]))
    names = _weighted([outline.names for outline in outlines])
    parts = [np.sqrt(1 - grouping.names) * leads, np.sqrt(grouping.names) * names]
    return csr_matrix(hstack(parts))


def _weighted(terms: Sequence[Indices]) -> csr_matrix:
    """A TF-IDF vector of unit length for each article's terms."""
    vocabulary, columns = np.unique(np.concatenate(terms), return_inverse=True)
    rows = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    shape = len(terms), max(len(vocabulary), 1)
    vectors = csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
    shares = (_articles_with(vectors) + 1) / (len(terms) + _UNSEEN_ARTICLES + 1)
    rarity = 1 - np.log(np.minimum(shares, _LARGEST_SHARE))
    vectors.data[:] = (1 + np.log(vectors.data)) * rarity**_RARITY_POWER
    return normalize(vectors)


def _shared_part(vectors: csr_matrix) -> csr_matrix:
    """Unit vectors without the terms of just one article, stretched back towards unit length."""
    shared = vectors.copy()
    shared.data[_articles_with(vectors) == 1] = 0
    shared.eliminate_zeros()
    squared_lengths = np.asarray(shared.power(2).sum(axis=1)).ravel()
    return csr_matrix(diags(np.maximum(squared_lengths, _LEAST_LENGTH) ** -0.5) @ shared)


def _articles_with(vectors: csr_matrix) -> Indices:
    """For each stored entry, how many rows have its term."""
    return np.bincount(vectors.indices)[vectors.indices]


def find_originals(outlines: Sequence[Outline]) -> Indices:
    """For each article, the first of those that are copies of one wire article, often itself.

    A copy may have lost or gained a little at its ends.
    """
    if not outlines:
        return np.zeros(0, np.int64)
    shingles = [outline.shingles for outline in outlines]
    copies = [
        (pair.longer, pair.shorter)
        for pair in overlaps(shingles)
        if pair.shared >= _COPY_SHARE * len(shingles[pair.longer])
    ]
    labels = components(np.array(copies, np.int64).reshape(-1, 2), len(outlines))
    return np.unique(labels, return_index=True)[1][labels]
