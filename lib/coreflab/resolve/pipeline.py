"""Documents through the four stages: read, group into stories, link, and join names."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, hstack

from coreflab.arrays import Indices, renumbered
from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Document
from coreflab.corpus.tokens import tokenise
from coreflab.progress import tqdm
from coreflab.resolve.collection.topics import tied_by_given_events
from coreflab.resolve.link.confidence import confidences
from coreflab.resolve.link.constraints import keep_given_chains, keep_nested_apart, namesakes
from coreflab.resolve.link.links import Links, link_stories, wanted_mentions
from coreflab.resolve.link.own import OWN_THRESHOLD, OwnLinker
from coreflab.resolve.model import Resolver
from coreflab.resolve.names import link_names
from coreflab.resolve.options import Options
from coreflab.resolve.read.articles import Analyses
from coreflab.resolve.resolution import Placement
from coreflab.resolve.review.corrections import disputed_chains, obey
from coreflab.resolve.review.moves import obey_moves
from coreflab.resolve.review.suggestions import PairScores
from coreflab.resolve.stories.grouping import find_originals, group_stories, outline_articles


def resolve_documents(
    documents: Sequence[Document], resolver: Resolver, options: Options
) -> Placement:
    settings = resolver.settings
    analyses = read(documents, resolver, options)
    stories = group(analyses.documents, resolver, options)
    links = link(analyses, stories, resolver, options)
    thresholds = links.thresholds(settings.thresholds, settings.whole_text_threshold)
    if options.linker is not None:
        thresholds = np.full(len(thresholds), OWN_THRESHOLD)
    chains = links.chains(thresholds)
    # The confidences are calibrated on the scores of the resolver's own linker.
    sure = confidences(links, chains, settings.calibration) if options.linker is None else None
    if options.link_names:
        chains = link_names(links.mentions, chains, links.constraints, language=settings.language)
    scored = PairScores(links.scores, thresholds, links.representatives, links.known_chains)
    story_of = {d.id: int(n) for d, n in zip(analyses.documents, stories.numbers, strict=True)}
    return Placement(links.mentions, chains, sure, scored, story_of)


def read(documents: Sequence[Document], resolver: Resolver, options: Options) -> Analyses:
    """Stage 1. The documents get an order of their own, so that the input's does not matter."""
    ordered = sorted(documents, key=lambda d: (d.date or "", -len(d.text), d.text, d.id))
    shown = tqdm(ordered, "Tokenising", unit="article", delay=3, leave=False)
    tokenised = [tokenise(d, language=resolver.settings.language, headlines=True) for d in shown]
    analyses = Analyses(resolver.analyser(), tokenised, cache=options.cache)
    _analyse(analyses, (n for n, d in enumerate(tokenised) if options.is_new(d)), options)
    return analyses


def _analyse(analyses: Analyses, numbers: Iterable[int], options: Options) -> None:
    documents = analyses.documents
    wanted = (n for n in numbers if documents[n].mentions or options.needs_mentions(documents[n]))
    analyses.compute([n for n in wanted if n not in analyses], scheduler=options.scheduler)


@dataclass(frozen=True)
class Stories:
    """Each field has a value for each document."""

    numbers: Indices
    originals: Indices  # the first of its copies, often itself


def group(documents: Sequence[Document], resolver: Resolver, options: Options) -> Stories:
    """Stage 2. Documents that come with a story stay in it, and the others may join them."""
    outlines = outline_articles(documents, resolver.settings.language)
    originals = find_originals(outlines)
    names = [options.story(document) for document in documents]
    has_story = np.array([name is not None for name in names], bool)
    given = np.where(has_story, renumbered([name or "" for name in names]), UNKNOWN)
    if options.topics == "none":
        stories = np.zeros(len(documents), np.int64)
    elif has_story.all():
        stories = given
    else:
        predicted = group_stories(outlines, originals, resolver.settings.grouping, given)
        free = [replace(d, mentions=()) if options.story(d) or d.move else d for d in documents]
        stories = _keeping(given, tied_by_given_events(free, predicted))
    return Stories(renumbered(obey_moves(documents, stories, has_story)), originals)


def _keeping(given: Indices, predicted: Indices) -> Indices:
    """The given stories as they are, even two that hold copies of one article."""
    given_of_predicted = np.full(len(predicted), UNKNOWN)
    np.maximum.at(given_of_predicted, predicted, given)
    joined = np.where(given != UNKNOWN, given, given_of_predicted[predicted])
    return np.where(joined != UNKNOWN, joined, len(given) + predicted)


def link(analyses: Analyses, stories: Stories, resolver: Resolver, options: Options) -> Links:
    """Stage 3, for the stories in which something may change.

    The earlier articles of those stories are fetched from the cache, or else read again.
    """
    documents, language = analyses.documents, resolver.settings.language
    disputed = disputed_chains(options.corrections, documents)
    is_open = [
        options.is_new(document) or any((m.kind, m.chain) in disputed for m in document.mentions)
        for document in documents
    ]
    in_open_story = np.isin(stories.numbers, stories.numbers[np.array(is_open, bool)])
    _analyse(analyses, np.flatnonzero(in_open_story).tolist(), options)

    mentions = wanted_mentions(analyses)
    flat = [item for own in mentions for item in own]
    partition = Partition(len(flat))
    obey(options.corrections, flat, partition)
    keep_given_chains(flat, partition, options, disputed)
    keep_nested_apart(mentions, analyses.detected, partition, language)
    score, scheduler = resolver.score_story, options.scheduler
    if options.linker is not None:  # it stays here, since the workers may not have its code
        score, scheduler = OwnLinker(options.linker, resolver.candidates).score_story, None
    elif scheduler:
        score = deepcopy(resolver).cpu().score_story  # the workers may have no GPU
    links = link_stories(
        analyses,
        mentions,
        partition,
        stories=stories.numbers,
        originals=stories.originals,
        score=score,
        scheduler=scheduler,
    )
    if not resolver.settings.namesake_rule:
        return links
    story_of_mention = np.repeat(stories.numbers, [len(own) for own in mentions])
    apart = namesakes(flat, links.candidate_of, story_of_mention, language)
    return replace(links, constraints=csr_array(hstack([links.constraints, apart])))
