"""Stage 2: articles into stories, by their words, their names and their dates."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix, hstack, triu

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import UNKNOWN, join_given, with_given
from coreflab.clustering.chains import AverageLink, components
from coreflab.clustering.topics import comparable_parts, lead_terms, term_vectors
from coreflab.corpus.documents import Document
from coreflab.features.dates import article_date
from coreflab.resolve.linker.words import document_words, name_terms

_NAME_WORDS = 300  # from the top; the names further down are mostly background
_WORD = re.compile(r"\w+")
_SHINGLE = 5  # words
_COPY_SHARE = 0.8  # of the shingles of the longer text
_BOILERPLATE = 300  # a shingle in more articles is a notice or a byline
_SMALL_COLLECTION = 100  # articles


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
    def of(cls, document: Document, language: str) -> Self:
        """From a tokenised document."""
        names = name_terms(document, document_words(document, language))[:_NAME_WORDS]
        words = _WORD.findall(document.text.lower())
        runs = (" ".join(words[n : n + _SHINGLE]) for n in range(len(words) - _SHINGLE + 1))
        return cls(
            lead=lead_terms(f"{document.title or ''}\n{document.text}", language),
            names=[name for name in names if name],
            shingles=np.unique(np.array([zlib.crc32(run.encode()) for run in runs], np.int64)),
            written_on=article_date(document, language=language),
        )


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
    known = np.full(len(counted), UNKNOWN)
    if given is not None:
        np.maximum.at(known, copy_of, given)
    distinct = [outlines[number] for number in counted]
    vectors = _vectors(distinct, grouping, discount=True)
    days = np.array([o.written_on.toordinal() if o.written_on else np.nan for o in distinct])

    def similarity(rows: Indices) -> Floats:
        factors = grouping.date_factors(np.abs(days[rows] - days[rows, None]))
        cosines = (vectors[rows] @ vectors[rows].T).toarray()
        if grouping.largest_gain and len(distinct) <= _SMALL_COLLECTION:
            plain = _vectors(distinct, grouping, discount=False)[rows]
            cosines = np.minimum(cosines, grouping.largest_gain * (plain @ plain.T).toarray())
        return with_given(cosines * factors, known[rows], merge=False)

    stories = AverageLink(similarity, comparable_parts(vectors)).cut(grouping.threshold)
    return join_given(stories, known)[copy_of]


def _vectors(outlines: Sequence[Outline], grouping: Grouping, *, discount: bool) -> csr_matrix:
    """Each article's lead and names side by side, weighted by their shares of the similarity."""
    leads = term_vectors([outline.lead for outline in outlines], discount=discount)
    names = term_vectors([outline.names for outline in outlines], discount=discount)
    parts = [np.sqrt(1 - grouping.names) * leads, np.sqrt(grouping.names) * names]
    return csr_matrix(hstack(parts))


def find_originals(outlines: Sequence[Outline]) -> Indices:
    """For each article, the first of those that are copies of one wire article, often itself.

    A copy may have lost or gained a little at its ends.
    """
    if not outlines:
        return np.zeros(0, np.int64)
    sizes = np.array([len(outline.shingles) for outline in outlines])
    everything = np.concatenate([outline.shingles for outline in outlines])
    _, columns, counts = np.unique(everything, return_inverse=True, return_counts=True)
    is_telling = (counts[columns] > 1) & (counts[columns] <= _BOILERPLATE)
    rows = np.repeat(np.arange(len(outlines)), sizes)
    layout = np.ones(is_telling.sum(), np.float32), (rows[is_telling], columns[is_telling])
    shingles = csr_matrix(layout, (len(outlines), len(counts) + 1))
    shared = triu(shingles @ shingles.T, 1, "coo")
    is_copy = shared.data >= _COPY_SHARE * np.maximum(sizes[shared.row], sizes[shared.col])
    labels = components(np.column_stack([shared.row, shared.col])[is_copy], len(outlines))
    return np.unique(labels, return_index=True)[1][labels]
