"""A story's mentions in one table: where they stand, and what stands around them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, diags_array

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import components, indicator
from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import read_date, weekday
from coreflab.features.names import PRONOUNS, pronoun
from coreflab.resolve.read.analysis import Analysis, ArticleChains
from coreflab.resolve.read.entity_types import ENTITY_TYPES
from coreflab.resolve.spelling import StoryWords

NONE = -1
"""In place of a row, a type, a pronoun, a day or a weekday."""

_LONGEST_NAME = 5  # words on either side of a head
_PHRASE_REACH = 8  # words on either side of a head; a relative clause says little about identity


@dataclass(frozen=True)
class StoryMentions:
    """A row for each mention, article by article. Words are rows of the story's `StoryWords`."""

    items: list[MentionInContext]
    articles: Indices
    sentences: Indices
    first: Indices  # its first word
    head: Indices
    last: Indices
    is_event: NDArray[np.bool_]
    types: Indices  # in ENTITY_TYPES
    pronouns: Indices  # in PRONOUNS
    chains: Indices  # inside its article
    days: Indices  # (mentions, 2) the first and the last day that a mention of time means
    weekdays: Indices

    @classmethod
    def of(
        cls,
        analyses: Sequence[Analysis],
        chosen: Sequence[ArticleChains],
        words: StoryWords,
        language: str,
    ) -> Self:
        """`chosen` is each article's wanted mentions, or each one's found mentions."""
        items: list[MentionInContext] = []
        places, links, pronouns, days, weekdays = [], [], [], [], []
        for analysis, part, offset in zip(analyses, chosen, words.article_starts, strict=False):
            document = replace(analysis.document, mentions=())
            starts = [start for start, _ in document.tokens]
            links.append(len(items) + part.links())
            for mention in part.mentions:
                items.append(item := MentionInContext(document, mention))
                head_start, head_end = mention.head or mention.spans[-1]
                first, head = (
                    max(bisect_right(starts, at) - 1, 0) for at in (mention.start, head_start)
                )
                last = max(bisect_left(starts, mention.end) - 1, first)
                places.append([offset + first, offset + head, offset + last])
                form = (
                    pronoun(document.text[head_start:head_end], language) if first == last else None
                )
                pronouns.append(PRONOUNS.index(form) if form else NONE)
                text = item.text if mention.type == "time" else ""
                period = read_date(item, language=language) if text else None
                days.append(
                    [period.first.toordinal(), period.last.toordinal()] if period else [NONE] * 2
                )
                day = weekday(text, language=language) if text else None
                weekdays.append(NONE if day is None else day)
        first_words, heads, last_words = np.array(places, np.int64).reshape(-1, 3).T
        types = [item.mention.type for item in items]
        return cls(
            items,
            articles=words.articles[heads],
            sentences=words.sentences[heads],
            first=first_words,
            head=heads,
            last=last_words,
            is_event=np.array([item.mention.kind == "event" for item in items], bool),
            types=np.array([ENTITY_TYPES.index(t) if t else NONE for t in types], np.int64),
            pronouns=np.array(pronouns, np.int64),
            chains=components(np.concatenate(links), len(items)),
            days=np.array(days, np.int64).reshape(-1, 2),
            weekdays=np.array(weekdays, np.int64),
        )

    def __len__(self) -> int:
        return len(self.items)

    def has_type(self, *types: str) -> NDArray[np.bool_]:
        return np.isin(self.types, [ENTITY_TYPES.index(name) for name in types])

    def phrase(self, words: StoryWords, fading: float = 1.0) -> csr_array:
        """(mentions, words) weights on a mention's own words, which may fade from its head."""
        steps = np.arange(-_PHRASE_REACH, _PHRASE_REACH + 1)
        at = self.head[:, None] + steps
        inside = (self.first[:, None] <= at) & (at <= self.last[:, None])
        return _weights(at, inside * fading ** np.abs(steps), len(words))

    def beside(self, words: StoryWords, side: int, *, reach: int, fading: float) -> csr_array:
        """(mentions, words) weights on the words of its sentence to the left (-1) or right (1)."""
        steps = np.arange(1, reach + 1)
        edge = self.first if side < 0 else np.minimum(self.last, self.head + _PHRASE_REACH)
        at = edge[:, None] + side * steps
        inside = (at == at.clip(0, len(words) - 1)) & (
            words.sentences.take(at, mode="clip") == self.sentences[:, None]
        )
        return _weights(at, inside * fading**steps, len(words))

    def own_names(self, words: StoryWords) -> csr_array:
        """(mentions, name terms): the unbroken run of name words that holds its head."""
        steps = np.arange(_LONGEST_NAME + 1)
        found = csr_array((len(self), len(words)), dtype=np.float32)
        for side in (-1, 1):
            at = self.head[:, None] + side * steps
            inside = (self.first[:, None] <= at) & (at <= self.last[:, None])
            is_name = inside & words.is_name.take(at, mode="clip") & ~self.is_event[:, None]
            found = found + _weights(at, is_name.cumprod(axis=1), len(words))
        return (found @ words.names).sign()

    def chain_names(self, words: StoryWords) -> csr_array:
        """(mentions, name terms): the names of the whole chain, so that "she" has one too."""
        members = indicator(self.chains, self.chains.max(initial=0) + 1)
        return (members @ (members.T @ self.own_names(words))).sign()


def sentence_mates(one: StoryMentions, other: StoryMentions) -> tuple[Indices, Indices]:
    """All pairs of a row of `one` and a row of `other` that are in one sentence."""
    size = max(one.sentences.max(initial=0), other.sentences.max(initial=0)) + 1
    shared = (indicator(one.sentences, size) @ indicator(other.sentences, size).T).tocoo()
    return shared.row.astype(np.int64), shared.col.astype(np.int64)


def nearest(rows: Indices, candidates: Indices, costs: Floats, size: int) -> Indices:
    """For each of `size` rows, its candidate of the lowest cost, or NONE."""
    order = np.lexsort((candidates, costs, rows))
    having, first = np.unique(rows[order], return_index=True)
    chosen = np.full(size, NONE)
    chosen[having] = candidates[order][first]
    return chosen


def scale_rows(matrix: csr_array, factors: Floats) -> csr_array:
    return csr_array(diags_array(factors.astype(np.float32)) @ matrix)


def _weights(at: Indices, weights: NDArray, size: int) -> csr_array:
    rows, steps = np.nonzero(weights)
    values = weights[rows, steps].astype(np.float32)
    return coo_array((values, (rows, at[rows, steps])), shape=(len(at), size)).tocsr()
