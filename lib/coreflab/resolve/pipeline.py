"""A collection of articles through the four stages, to a chain for every mention."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array, hstack

from coreflab.arrays import Indices, renumbered
from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Document, Kind, MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.errors import warn
from coreflab.progress import tqdm
from coreflab.resolve.cache import ArticleCache
from coreflab.resolve.confidence import confidences
from coreflab.resolve.corrections import Corrections, disputed_chains, obey, rivals
from coreflab.resolve.pipeline import ArticleResolver
from coreflab.resolve.resolution import Given, Placement
from coreflab.resolve.stages.analyses import Analyses
from coreflab.resolve.stages.group import find_originals, group_stories, outline_articles
from coreflab.resolve.stages.link import Links, link_stories, wanted_mentions
from coreflab.resolve.stages.link_names import link_names
from coreflab.resolve.stages.namesakes import namesake_constraints
from coreflab.resolve.stages.nesting import nested_pairs
from coreflab.resolve.suggestions import PairScores
from coreflab.resolve.topics import Topics, tied_by_given_events


@dataclass(frozen=True)
class Options:
    """As `resolve` takes them. `earlier` has the ids of the documents that are added to."""

    given: Given = "keep"
    topics: Topics = "auto"
    detect: bool = True
    link_names: bool = True
    corrections: Corrections = field(default_factory=dict)
    earlier: Collection[str] = frozenset()
    cache: ArticleCache | None = None
    scheduler: str | None = None

    def story(self, document: Document) -> str | None:
        """The story that a document comes with, if it is to stay in it."""
        stays = self.topics in ("auto", "given") or document.id in self.earlier
        return document.topic if stays else None


@dataclass(frozen=True)
class Grouped:
    """Tokenised documents in an order of their own, so that the input's does not matter."""

    analyses: Analyses
    stories: Indices
    originals: Indices  # of each document, among its copies

    @property
    def documents(self) -> Sequence[Document]:
        return self.analyses.documents


def resolve_documents(
    documents: Sequence[Document], resolver: ArticleResolver, options: Options
) -> Placement:
    settings = resolver.settings
    grouped = group(documents, resolver, options)
    links = link(grouped, resolver, options)
    thresholds = links.thresholds(settings.thresholds, settings.whole_text_threshold)
    chains = links.chains(thresholds)
    sure = confidences(links, chains, settings.calibration)
    if options.link_names:
        chains = link_names(links.mentions, chains, links.constraints, language=settings.language)
    scored = PairScores(links.scores, thresholds, links.representatives, links.known_chains)
    stories = dict(zip((d.id for d in grouped.documents), grouped.stories.tolist(), strict=True))
    return Placement(links.mentions, chains, sure, scored, stories)


def group(documents: Sequence[Document], resolver: ArticleResolver, options: Options) -> Grouped:
    """Stage 2. It needs no encoder and comes first, to tell which articles stage 1 must read."""
    language = resolver.settings.language
    ordered = sorted(documents, key=lambda d: (d.date or "", -len(d.text), d.text, d.id))
    shown = tqdm(ordered, "Grouping", unit="article", delay=3, leave=False)
    tokenised = [tokenise(document, language=language, headlines=True) for document in shown]
    outlines = outline_articles(tokenised, language)
    originals = find_originals(outlines)
    given = _given_stories(tokenised, options)
    if options.topics == "none":
        stories = np.zeros(len(tokenised), np.int64)
    elif UNKNOWN not in given:
        stories = given
    else:
        predicted = group_stories(outlines, originals, resolver.settings.grouping, given)
        free = [replace(d, mentions=()) if options.story(d) else d for d in tokenised]
        stories = _keeping(given, tied_by_given_events(free, predicted))
    analyses = Analyses(resolver.analyser(), tokenised, cache=options.cache)
    return Grouped(analyses, renumbered(stories), originals)


def link(grouped: Grouped, resolver: ArticleResolver, options: Options) -> Links:
    """Stages 1 and 3, for the stories in which something may change."""
    documents, analyses = grouped.documents, grouped.analyses
    disputed = disputed_chains(options.corrections, documents)
    is_open = [
        document.id not in options.earlier
        or document.topic is None  # it was left unresolved then
        or any(m.chain is None or (m.kind, m.chain) in disputed for m in document.mentions)
        for document in documents
    ]
    in_open_story = np.isin(grouped.stories, grouped.stories[np.array(is_open, bool)])
    to_read = [
        number
        for number, document in enumerate(documents)
        if in_open_story[number] and (document.mentions or (options.detect and is_plain(document)))
    ]
    analyses.compute(to_read, scheduler=options.scheduler)
    mentions = wanted_mentions(analyses)
    flat = [item for own in mentions for item in own]
    partition = Partition(len(flat))
    obey(options.corrections, flat, partition)
    _keep_given_chains(flat, partition, options, disputed)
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


def is_plain(document: Document) -> bool:
    return not document.mentions and not document.annotated


def _keep_given_chains(
    mentions: Sequence[MentionInContext],
    partition: Partition,
    options: Options,
    disputed: Collection[tuple[Kind, str]],
) -> None:
    members = defaultdict(list)
    for row, item in enumerate(mentions):
        name = item.mention.kind, item.mention.chain
        if item.mention.chain is not None and name not in disputed:
            members[name].append(row)
    for (_, chain), (first, *others) in members.items():
        if apart := [row for row in others if not partition.join(first, row)]:
            warn(
                f"The chain {chain!r} contradicts the corrections: with those that say `same`, it "
                f"would join what is `different` in {rivals(partition, first, apart[0])}. The "
                "corrections hold, and the chain is split."
            )
    if options.given != "merge":
        for row in (row for rows in members.values() for row in rows):
            partition.keep_apart(row, ("given", _scope(mentions[row], options)))


def _scope(item: MentionInContext, options: Options) -> object:
    """Given chains stay apart inside one scope. Those of two results have never been compared."""
    if options.given == "across":
        return item.document.id
    is_added = bool(options.earlier) and item.document.id not in options.earlier
    return is_added and item.document.mentions[0].confidence is not None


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


def _given_stories(documents: Sequence[Document], options: Options) -> Indices:
    numbers: dict[str, int] = {}
    topics = map(options.story, documents)
    return np.array([UNKNOWN if t is None else numbers.setdefault(t, len(numbers)) for t in topics])


def _keeping(given: Indices, predicted: Indices) -> Indices:
    """The given stories as they are, even two that hold copies of one article."""
    given_of_predicted = np.full(len(predicted), UNKNOWN)
    np.maximum.at(given_of_predicted, predicted, given)
    joined = np.where(given != UNKNOWN, given, given_of_predicted[predicted])
    return np.where(joined != UNKNOWN, joined, len(given) + predicted)
