"""Documents into topics, and the scores of their mentions into chains."""

from collections.abc import Mapping, Sequence

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import UNKNOWN, BlockScores
from coreflab.clustering.chains import components
from coreflab.clustering.odds import scaled, with_odds
from coreflab.clustering.topics import predict_topics
from coreflab.corpus.documents import Document, MentionInContext, chain_numbers
from coreflab.resolve.collection.topics import tied_by_given_events
from coreflab.resolve.options import Given, Options
from coreflab.resolve.resolution import Placement
from coreflab.resolve.review.suggestions import PairScores

_SURE = 6  # times the threshold's odds; chosen on ECB+ dev, as was the rise below


def topic_numbers(documents: Sequence[Document], options: Options, language: str) -> Indices:
    """Unless every document comes with a topic, all are predicted."""
    stated = [options.story(document) for document in documents]
    if options.topics == "none":
        return np.zeros(len(documents), np.int64)
    if None not in stated:
        return np.unique(np.array(stated), return_inverse=True)[1]
    return tied_by_given_events(documents, predict_topics(documents, language=language))


def place(
    mentions: Sequence[MentionInContext],
    scores: BlockScores,
    thresholds: Floats,
    mode: Given,
    stories: Mapping[str, int],
) -> Placement:
    """Cluster the scores, which are then scaled so that chains merge from 0.5 up.

    A confidence is a mention's mean score with the rest of its chain. For one that stands alone,
    it is 1 less its best with any chain.
    """
    known = np.array(chain_numbers(mentions), np.int64)
    is_labelled = np.array([item.mention.chain is not None for item in mentions], bool)
    given = np.where(is_labelled, known, UNKNOWN)
    if mode == "merge":
        chains = _merged_chains(scores, thresholds, given)
    else:
        ids = np.array([item.document.id for item in mentions], object)
        scopes = np.unique(ids, return_inverse=True)[1] if mode == "across" else None
        chains = scores.chains(thresholds, given=given, scopes=scopes)
    inside, outside = (scaled(side, thresholds) for side in scores.affinities(chains))
    confidences = np.where(np.bincount(chains)[chains] > 1, inside, 1 - outside)
    scored = PairScores(scores, thresholds, np.arange(len(mentions)), known)
    return Placement(mentions, chains, confidences, scored, stories)


def _merged_chains(scores: BlockScores, thresholds: Floats, given: Indices) -> Indices:
    """Chains that hold each `given` one whole, and may hold several.

    A given link often joins two wordings, and a mean over both would hide that each has close
    matches. So the surest chains are made first, and the given ones join them. The more mentions
    have a chain, the fewer links are left to find, and the higher the threshold for the rest.
    """
    labelled = np.flatnonzero(given != UNKNOWN)
    if not len(labelled):
        return scores.chains(thresholds)
    sure, size = scores.chains(with_odds(thresholds, _SURE)), len(given)
    ties = np.column_stack([sure[labelled], size + given[labelled]])
    start = components(ties, size + given.max() + 1)[sure]
    stricter = with_odds(thresholds, 1 + len(labelled) / size)
    return scores.chains(stricter, given=start, merge_given=True)
