"""From the stories' mentions to scored candidates, and from those to chains.

The linker scores pairs of candidates. A candidate is an event mention, or those mentions of one
article that are known to be one entity.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices, groups, renumbered
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.chains import indicator
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.features.names import pronoun
from coreflab.progress import tqdm
from coreflab.resolve.link.mentions import nearest
from coreflab.resolve.read.analysis import Analysis
from coreflab.resolve.read.articles import Analyses

ScoreStory = Callable[[Sequence[Analysis], Indices], BlockScores]
"""Scores a story's candidates, given its analyses and the candidate of each wanted mention."""


@dataclass(frozen=True)
class Links:
    """The scored candidates of a collection. Rows are `mentions` unless said otherwise."""

    mentions: list[MentionInContext]  # with the model's heads and types, and the given chains
    probabilities: Floats  # of each one's choice of antecedent inside its article
    candidate_of: Indices
    scores: BlockScores  # a row for each candidate
    known_chains: Indices  # of each candidate, before any score is looked at
    constraints: csr_array  # (mentions, reasons to keep chains apart)
    in_whole_text: NDArray[np.bool_]  # whether each candidate's story wants all its entity phrases

    @cached_property
    def representatives(self) -> Indices:
        """For each candidate, its first mention that is no pronoun, or else its first."""
        rows = np.arange(len(self.mentions))
        is_pronoun = np.array([pronoun(item.text) is not None for item in self.mentions], bool)
        return nearest(self.candidate_of, rows, is_pronoun.astype(float), len(self.scores))

    def thresholds(self, by_kind: Mapping[Kind, float], whole_text: float | None) -> Floats:
        """Each candidate's. `whole_text` is for the entities of stories that want every phrase."""
        kinds = [self.mentions[row].mention.kind for row in self.representatives]
        thresholds = np.array([by_kind[kind] for kind in kinds])
        if whole_text is not None and kinds:
            thresholds[self.in_whole_text & (np.array(kinds) == "entity")] = whole_text
        return thresholds

    def chains(self, thresholds: Floats) -> Indices:
        """A chain number for each mention, by average link down to its candidate's threshold."""
        if not self.mentions:
            return np.zeros(0, np.int64)
        constraints = csr_array(indicator(self.candidate_of, len(self.scores)).T @ self.constraints)
        merged = self.scores.merged(self.known_chains, thresholds, constraints)
        return merged[self.candidate_of]


def wanted_mentions(analyses: Analyses) -> list[list[MentionInContext]]:
    """Each document's mentions as stage 1 described them. Marked ones keep their given chains."""
    found = []
    for number, document in enumerate(analyses.documents):
        mentions = analyses.chains(number).mentions
        if document.mentions:
            pairs = zip(mentions, document.mentions, strict=True)
            mentions = tuple(replace(mention, chain=marked.chain) for mention, marked in pairs)
        found.append([MentionInContext(document, mention) for mention in mentions])
    return found


def link_stories(
    analyses: Analyses,
    mentions: Sequence[Sequence[MentionInContext]],
    partition: Partition,
    *,
    stories: Indices,
    originals: Indices,
    score: ScoreStory,
    scheduler: str | None = None,
) -> Links:
    """`mentions` are each document's, and `partition` holds what a person has said of them all.

    A copy's mentions follow those of its original, and are left out of the scoring. A story whose
    documents were not analysed keeps its given chains, and gets no scores. With a `scheduler`,
    the workers of that Dask cluster call `score`.
    """
    ends = np.cumsum([len(own) for own in mentions], dtype=np.int64)
    rows = [np.arange(end - len(own), end) for own, end in zip(mentions, ends, strict=True)]
    flat = [item for own in mentions for item in own]
    follows = _join_copies(analyses, flat, rows, partition, stories=stories, originals=originals)
    is_scored = follows == np.arange(len(flat))
    _join_antecedents(analyses, rows, is_scored, partition)
    known = partition.chains()

    members = (
        {n: rows[n] for n in story.tolist() if is_scored[rows[n]].any()}
        for story in groups(stories)
    )
    scored = [_Story.of(articles, flat, is_scored, known) for articles in members if articles]
    scores = _score_stories(scored, analyses, score, scheduler)
    candidate_of = _across_stories(scored, len(flat))[follows]
    known_chains = np.zeros(len(scores), np.int64)
    known_chains[candidate_of] = known
    probabilities = [analyses.chains(number).probabilities for number in range(len(rows))]
    is_whole_text = np.array([story.is_whole_text(analyses) for story in scored], bool)
    return Links(
        flat,
        probabilities=np.concatenate([np.zeros(0), *probabilities]),
        candidate_of=candidate_of,
        scores=scores,
        known_chains=known_chains,
        constraints=partition.constraints(),
        in_whole_text=np.repeat(is_whole_text, [story.size for story in scored]),
    )


def _join_copies(
    analyses: Analyses,
    mentions: Sequence[MentionInContext],
    rows: Sequence[Indices],
    partition: Partition,
    *,
    stories: Indices,
    originals: Indices,
) -> Indices:
    """Join each mention of a copy to its twin. Gives the row that each follows, or else its own."""
    follows = np.arange(len(mentions))
    for number, original in enumerate(originals.tolist()):
        if original != number and stories[original] == stories[number] and number in analyses:
            for row, twin in _twins(mentions, rows[number], rows[original]):
                if partition.join(row, twin):
                    follows[row] = twin
    return follows


def _join_antecedents(
    analyses: Analyses, rows: Sequence[Indices], is_scored: NDArray[np.bool_], partition: Partition
) -> None:
    for number, own in enumerate(rows):
        for row, antecedent in own[analyses.chains(number).links()].tolist():
            if is_scored[row]:
                partition.join(row, antecedent)


@dataclass(frozen=True)
class _Story:
    """The mentions of a story that are to be scored."""

    articles: dict[int, Indices]  # under each document's number, their numbers in that document
    rows: Indices
    candidate_of: Indices  # for each row, numbered from 0 in this story

    @classmethod
    def of(
        cls,
        articles: Mapping[int, Indices],
        mentions: Sequence[MentionInContext],
        is_scored: NDArray[np.bool_],
        known: Indices,
    ) -> Self:
        """`articles` holds the rows of each document, under the document's number."""
        rows = np.concatenate([own[is_scored[own]] for own in articles.values()])
        candidate_of = candidate_numbers([mentions[row] for row in rows], known[rows])
        scored = {number: np.flatnonzero(is_scored[own]) for number, own in articles.items()}
        return cls(scored, rows, candidate_of)

    @property
    def size(self) -> int:
        """How many candidates it has."""
        return int(self.candidate_of.max()) + 1

    def is_read(self, analyses: Analyses) -> bool:
        return all(number in analyses for number in self.articles)

    def is_whole_text(self, analyses: Analyses) -> bool:
        share = fmean(number in analyses.whole_texts for number in self.articles)
        return share >= 0.5 or not self.is_read(analyses)

    def inputs(self, analyses: Analyses) -> tuple[list[Analysis], Indices]:
        """What a `ScoreStory` takes. This fetches the story's vectors."""
        return [_only(analyses[n], own) for n, own in self.articles.items()], self.candidate_of


def _score_stories(
    stories: Sequence[_Story], analyses: Analyses, score: ScoreStory, scheduler: str | None
) -> BlockScores:
    """The largest go first, so that no worker begins a long one when the others are ending."""
    read = [number for number, story in enumerate(stories) if story.is_read(analyses)]
    read.sort(key=lambda number: -stories[number].size)
    tasks = ((number, stories[number].inputs(analyses)) for number in read)
    if scheduler:
        from coreflab.resolve.workers import on_cluster  # Dask is an extra

        results = on_cluster(score, tasks, scheduler)
    else:
        results = ((number, score(*inputs)) for number, inputs in tasks)
    scores = {}
    articles = sum(len(stories[number].articles) for number in read)
    with tqdm(total=articles, desc="Linking", unit="article", delay=3, smoothing=0) as bar:
        for number, result in results:
            scores[number] = result
            bar.update(len(stories[number].articles))
    parts = (scores.get(n) or BlockScores.of(story.size, []) for n, story in enumerate(stories))
    return BlockScores.joined([BlockScores.of(0, []), *parts])


def _across_stories(stories: Sequence[_Story], size: int) -> Indices:
    """The candidate of each scored mention, numbered through one story after another."""
    candidate_of, first = np.zeros(size, np.int64), 0
    for story in stories:
        candidate_of[story.rows] = first + story.candidate_of
        first += story.size
    return candidate_of


def candidate_numbers(mentions: Sequence[MentionInContext], chains: Indices) -> Indices:
    """One number for each event, and one for the entities of each document and chain."""
    articles = renumbered([item.document.id for item in mentions])
    is_event = np.array([item.mention.kind == "event" for item in mentions])
    rows = np.arange(len(mentions))
    return renumbered(np.where(is_event, -1 - rows, chains * (articles.max() + 1) + articles))


def _only(analysis: Analysis, numbers: Indices) -> Analysis:
    if len(numbers) == len(analysis.wanted.mentions):
        return analysis
    return replace(analysis, wanted=analysis.wanted.subset(numbers.tolist()))


def _twins(
    mentions: Sequence[MentionInContext], copy: Indices, original: Indices
) -> Iterator[tuple[int, int]]:
    """The pairs of rows that stand at the same place in the same sentence."""

    def by_place(rows: Indices) -> dict[object, int]:
        seen: Counter[object] = Counter()
        places: dict[object, int] = {}
        for row in rows.tolist():
            item, offset = mentions[row], mentions[row].sentence_span[0]
            place = item.sentence, item.mention.start - offset, item.text, item.mention.kind
            seen[place] += 1
            places[place, seen[place]] = row
        return places

    in_original = by_place(original)
    for place, row in by_place(copy).items():
        if place in in_original:
            yield row, in_original[place]
