"""A collection of articles through the four stages, to a chain for every mention."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.sparse import csr_array, hstack

from coreflab.arrays import Indices, groups, renumbered
from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Corpus, Document, Kind, MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.progress import tqdm
from coreflab.resolve.confidence import confidences
from coreflab.resolve.corrections import Correction, disputed_chains, obey
from coreflab.resolve.pipeline import ArticleResolver
from coreflab.resolve.resolution import Given, Placement, Resolution
from coreflab.resolve.stages.analyses import Analyses
from coreflab.resolve.stages.group import Outline, find_originals, group_stories
from coreflab.resolve.stages.link import Links, link_stories, wanted_mentions
from coreflab.resolve.stages.link_names import link_names
from coreflab.resolve.stages.namesakes import namesake_constraints
from coreflab.resolve.stages.nesting import nested_pairs
from coreflab.resolve.suggestions import PairScores
from coreflab.resolve.topics import Topics, stated_topics, tied_by_given_events


@dataclass(frozen=True)
class Options:
    """As `resolve` takes them. `earlier` has the ids of the documents that are added to."""

    given: Given = "keep"
    topics: Topics = "auto"
    detect: bool = True
    link_names: bool = True
    corrections: Sequence[Correction] = ()
    earlier: Collection[str] = frozenset()
    cache: bool = True
    scheduler: str | None = None


@dataclass(frozen=True)
class Grouped:
    """Tokenised documents in an order of their own, so that the input's does not matter."""

    analyses: Analyses
    stories: Indices
    originals: Indices  # of each document, among its copies

    @property
    def documents(self) -> Sequence[Document]:
        return self.analyses.documents


def resolve_collection(corpus: Corpus, resolver: ArticleResolver, options: Options) -> Resolution:
    settings = resolver.settings
    grouped = group(corpus.documents, resolver, options)
    links = link(grouped, resolver, options)
    thresholds = links.thresholds(settings.thresholds, settings.whole_text_threshold)
    chains = links.chains(thresholds)
    sure = confidences(links, chains, settings.calibration)
    if options.link_names:
        chains = link_names(links.mentions, chains, links.constraints, language=settings.language)
    scored = PairScores(links.scores, thresholds, links.representatives, links.known_chains)
    placement = Placement(links.mentions, chains, sure, scored, options.corrections)
    story_of = _story_names(grouped, options)
    has_own_topics = any(document.topic is not None for document in corpus.documents)
    if options.earlier or not has_own_topics:
        documents = (replace(d, topic=d.topic or story_of[d.id]) for d in corpus.documents)
        corpus = replace(corpus, documents=tuple(documents))
    return Resolution._of(corpus, placement, story_of)


def group(documents: Sequence[Document], resolver: ArticleResolver, options: Options) -> Grouped:
    """Stage 2. It needs no encoder and comes first, to tell which articles stage 1 must read."""
    language = resolver.settings.language
    ordered = sorted(documents, key=lambda d: (d.date or "", -len(d.text), d.text, d.id))
    tokenised, outlines = [], []
    for document in tqdm(ordered, "Grouping", unit="article", delay=3, leave=False):
        tokenised.append(tokenise(document, language=language, headlines=True))
        outlines.append(Outline.of(tokenised[-1], language))
    originals = find_originals(outlines)
    stories = stated_topics(tokenised, options.topics, may_lack=bool(options.earlier))
    if stories is None and options.earlier:
        given = _earlier_stories(tokenised, options.earlier)
        predicted = group_stories(outlines, originals, resolver.settings.grouping, given)
        stories = _keeping(given, predicted)
    elif stories is None:
        predicted = group_stories(outlines, originals, resolver.settings.grouping)
        stories = tied_by_given_events(tokenised, predicted)
    analyses = Analyses(resolver.analyser(), tokenised, cache=options.cache)
    return Grouped(analyses, renumbered(stories), originals)


def link(grouped: Grouped, resolver: ArticleResolver, options: Options) -> Links:
    """Stages 1 and 3, for the stories in which something may change."""
    documents, analyses = grouped.documents, grouped.analyses
    disputed = disputed_chains(options.corrections, documents)
    is_open = [
        document.id not in options.earlier
        or any(m.chain is None or (m.kind, m.chain) in disputed for m in document.mentions)
        for document in documents
    ]
    in_open_story = np.isin(grouped.stories, grouped.stories[np.array(is_open, bool)])
    to_read = [
        number
        for number, document in enumerate(documents)
        if in_open_story[number]
        and (document.mentions or (options.detect and not document.annotated))
    ]
    analyses.compute(to_read, scheduler=options.scheduler)
    mentions = wanted_mentions(analyses)
    flat = [item for own in mentions for item in own]
    partition = Partition(len(flat))
    obey(options.corrections, flat, partition)
    _keep_given_chains(flat, partition, options.given, disputed)
    _keep_nested_apart(mentions, analyses.detected, partition, resolver.settings.language)
    links = link_stories(
        analyses,
        mentions,
        partition,
        stories=grouped.stories,
        originals=grouped.originals,
        score=resolver.score_story,
    )
    if not resolver.settings.namesake_rule:
        return links
    stories = np.repeat(grouped.stories, [len(own) for own in mentions])
    namesakes = namesake_constraints(flat, links.candidate_of, stories, resolver.settings.language)
    return replace(links, constraints=csr_array(hstack([links.constraints, namesakes])))


def _keep_given_chains(
    mentions: Sequence[MentionInContext],
    partition: Partition,
    mode: Given,
    disputed: Collection[tuple[Kind, str]],
) -> None:
    members = defaultdict(list)
    for row, item in enumerate(mentions):
        name = item.mention.kind, item.mention.chain
        if item.mention.chain is not None and name not in disputed:
            members[name].append(row)
    for rows in members.values():
        for row in rows[1:]:
            partition.join(rows[0], row)
    if mode != "merge":
        for row in (row for rows in members.values() for row in rows):
            scope = mentions[row].document.id if mode == "across" else None
            partition.keep_apart(row, ("given", scope))


def _keep_nested_apart(
    mentions: Sequence[Sequence[MentionInContext]],
    detected: Collection[int],
    partition: Partition,
    language: str,
) -> None:
    """Only among detected mentions. A link that a person has made already stays."""
    first_row = 0
    for number, own in enumerate(mentions):
        for outer, inner in nested_pairs(own, language) if number in detected else ():
            pair = first_row + outer, first_row + inner
            for row in pair:
                partition.keep_apart(row, ("nested", pair))
        first_row += len(own)


def _earlier_stories(documents: Sequence[Document], earlier: Collection[str]) -> Indices:
    numbers: dict[str, int] = {}
    topics = (d.topic if d.id in earlier else None for d in documents)
    return np.array([UNKNOWN if t is None else numbers.setdefault(t, len(numbers)) for t in topics])


def _keeping(given: Indices, predicted: Indices) -> Indices:
    """The given stories as they are, even two that hold copies of one article."""
    given_of_predicted = np.full(len(predicted), UNKNOWN)
    np.maximum.at(given_of_predicted, predicted, given)
    joined = np.where(given != UNKNOWN, given, given_of_predicted[predicted])
    return np.where(joined != UNKNOWN, joined, len(given) + predicted)


def _story_names(grouped: Grouped, options: Options) -> dict[str, str]:
    """The story of each document, by its id. New stories are `t1` and so on, the largest first."""
    topics = {d.id: d.topic for d in grouped.documents if d.topic is not None}
    if options.topics == "auto" and len(topics) == len(grouped.documents):
        return topics
    kept = topics if options.earlier else {}
    taken = set(kept.values())
    fresh = (name for number in count(1) if (name := f"t{number}") not in taken)
    story_of: dict[str, str] = {}
    for story in sorted(groups(grouped.stories), key=len, reverse=True):
        members = [grouped.documents[number].id for number in story]
        old_names = [kept[id] for id in members if id in options.earlier and id in kept]
        story_of |= dict.fromkeys(members, old_names[0] if old_names else next(fresh))
    return story_of | kept
