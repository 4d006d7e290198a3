"""Articles into stories, by their words, their names and their dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack
from sklearn.preprocessing import normalize

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.clustering.blocks import UNKNOWN, join_given, with_given
from coreflab.clustering.chains import AverageLink, components, indicator
from coreflab.clustering.topics import (
    ALL_PAIRS_DOCUMENTS,
    comparable_parts,
    lead_terms,
    term_vectors,
)
from coreflab.corpus.documents import Document, Span
from coreflab.features.dates import article_date
from coreflab.resolve.spelling import document_words, name_terms
from coreflab.resolve.stories.copies import overlaps, shingles_of
from coreflab.resolve.stories.notices import find_notices

_NAME_WORDS = 300  # from the top; the names further down are mostly background
_COPY_SHARE = 0.8  # of the shingles of the longer text
_SMALL_COLLECTION = 100  # articles
_LARGE_STORY = 100  # articles
_LARGEST_BOOST = 2.5  # of a term that every article has


@dataclass(frozen=True)
class Grouping:
    """Articles join a story while their mean similarity to it reaches `threshold`."""

    threshold: float = 0.18
    names: float = 0.3  # the names' share of the similarity; the lead's words have the rest
    dates: float = 0.3  # reports of one day gain this share; at 0, dates play no part at all
    days: float = 7  # over which that gain falls by a factor of e
    half_life: float = 730  # the days between two reports that halve their similarity
    # Terms that no other article has are discounted. In a small collection of unrelated articles
    # nearly all terms are such, and a few chance words would make a story. So there the discount
    # may raise a cosine by this factor at most.
    largest_gain: float | None = 2.5

    def date_factors(self, days_apart: Floats) -> Floats:
        """What similarities are multiplied by. A gap that is NaN, for want of a date, gives 1."""
        if not self.dates:
            return np.ones_like(days_apart)
        gain = 1 + self.dates * np.exp(-days_apart / self.days)
        return np.nan_to_num(gain * 0.5 ** (days_apart / self.half_life), nan=1)


@dataclass(frozen=True)
class Outline:
    """The little that grouping needs of an article, so that a large collection fits in memory."""

    lead: list[str]
    names: list[str]
    shingles: Indices
    written_on: date | None

    @classmethod
    def of(cls, document: Document, language: str, notices: Sequence[Span] = ()) -> Self:
        """From a tokenised document, as if the `notices` were not in it."""
        news = _blanked(document, notices) if notices else document
        names = name_terms(news, document_words(news, language))[:_NAME_WORDS]
        return cls(
            lead=lead_terms(f"{news.title or ''}\n{news.text}", language),
            names=[name for name in names if name],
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
    vectors = _vectors(distinct, grouping, discount=True)
    days = np.array([o.written_on.toordinal() if o.written_on else np.nan for o in distinct])
    ceilings = None
    if grouping.largest_gain and len(distinct) <= _SMALL_COLLECTION:
        plain = _vectors(distinct, grouping, discount=False)
        ceilings = grouping.largest_gain * (plain @ plain.T).toarray()
    stories = _average_link(vectors, days, known, grouping, ceilings)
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
    is_near_large = means @ means[sizes >= _LARGE_STORY].T >= grouping.threshold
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


def _average_link(
    vectors: csr_matrix,
    days: Floats,
    known: Indices,
    grouping: Grouping,
    ceilings: Floats | None = None,
) -> Indices:
    """A story for each vector. `ceilings` is a square of the highest cosines that count."""

    def similarity(rows: Indices) -> Floats:
        factors = grouping.date_factors(np.abs(days[rows] - days[rows, None]))
        cosines = (vectors[rows] @ vectors[rows].T).toarray()
        if ceilings is not None:
            cosines = np.minimum(cosines, ceilings[np.ix_(rows, rows)])
        return with_given(cosines * factors, known[rows], merge=False)

    stories = AverageLink(similarity, comparable_parts(vectors)).cut(grouping.threshold)
    return join_given(stories, known)


def _vectors(outlines: Sequence[Outline], grouping: Grouping, *, discount: bool) -> csr_matrix:
    """Each article's lead and names side by side, weighted by their shares of the similarity."""
    leads = _boosted(term_vectors([outline.lead for outline in outlines], discount=discount))
    names = _boosted(term_vectors([outline.names for outline in outlines], discount=discount))
    parts = [np.sqrt(1 - grouping.names) * leads, np.sqrt(grouping.names) * names]
    return csr_matrix(hstack(parts))


def _boosted(vectors: csr_matrix) -> csr_matrix:
    """Unit vectors in which the terms of most articles weigh about as much as those of a third.

    The words of a story that fills the collection would otherwise count as common, and its
    reports would part over their details.
    """
    articles_with = np.bincount(vectors.indices)[vectors.indices]
    shares = articles_with / max(vectors.shape[0], 2 * _SMALL_COLLECTION)
    boosted = vectors.copy()
    boosted.data *= np.maximum(1, _LARGEST_BOOST * shares)
    return normalize(boosted)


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
