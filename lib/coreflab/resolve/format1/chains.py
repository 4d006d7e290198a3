"""Documents into chains with weights of format version 1."""

from collections.abc import Sequence

import numpy as np

from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.topics import predict_topics
from coreflab.corpus.documents import Document, chain_numbers
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError
from coreflab.resolve.collection import Options, is_plain
from coreflab.resolve.linking import merged_chains, scaled
from coreflab.resolve.model import Resolver
from coreflab.resolve.resolution import Placement
from coreflab.resolve.suggestions import PairScores
from coreflab.resolve.topics import tied_by_given_events


def resolve_with_version1(
    documents: Sequence[Document], resolver: Resolver, options: Options
) -> Placement:
    """A confidence is a mention's mean score with the rest of its chain, or, for one that stands
    alone, 1 less its best with any chain. Scores are scaled so that chains merge from 0.5 up."""
    if options.earlier or options.corrections or options.scheduler:
        raise CoreflabError(
            "`--add-to`, corrections and `--scheduler` need a model that reads each article "
            "on its own, and this one has format version 1. Leave out `--model`."
        )
    language = resolver.settings.language
    documents = [tokenise(document, language=language) for document in documents]
    stated = [options.story(document) for document in documents]
    if options.topics == "none":
        topics = np.zeros(len(documents), np.int64)
    elif None not in stated:
        topics = np.unique(np.array(stated), return_inverse=True)[1]
    else:
        topics = tied_by_given_events(documents, predict_topics(documents, language=language))
    plain = {n for n, document in enumerate(documents) if options.detect and is_plain(document)}
    mentions, scores = resolver.score_documents(documents, topics, plain=plain)

    thresholds = resolver.thresholds(mentions)
    known = np.array(chain_numbers(mentions), np.int64)
    is_labelled = np.array([item.mention.chain is not None for item in mentions], bool)
    given = np.where(is_labelled, known, UNKNOWN)
    if options.given == "merge":
        chains = merged_chains(scores, thresholds, given)
    else:
        ids = np.array([item.document.id for item in mentions], object)
        scopes = np.unique(ids, return_inverse=True)[1] if options.given == "across" else None
        chains = scores.chains(thresholds, given=given, scopes=scopes)
    inside, outside = (scaled(side, thresholds) for side in scores.affinities(chains))
    confidences = np.where(np.bincount(chains)[chains] > 1, inside, 1 - outside)
    scored = PairScores(scores, thresholds, np.arange(len(mentions)), known)
    stories = dict(zip((document.id for document in documents), topics.tolist(), strict=True))
    return Placement(mentions, chains, confidences, scored, stories)
