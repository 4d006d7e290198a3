"""The `masked` protocol: some links are known, and a model is scored on the rest.

The paper does not say how decisions on held-out pairs become chains, so every model is scored
under three views. docs/protocols.md gives the reasons.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from coreflab.clustering.chains import Indices
from coreflab.corpus import Corpus, Kind, MentionInContext, chain_numbers
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.splits import TRAIN_FRACTION, LinkSplit, split_links

Topics = Literal["auto", "gold", "predicted", "none"]


@dataclass(frozen=True)
class MaskedTask:
    """The graph's nodes, and its split. Pairs everywhere are positions in `mentions`."""

    mentions: list[MentionInContext]
    split: LinkSplit
    language: str
    kind: Kind


def masked_task(
    corpus: Corpus,
    *,
    kind: Kind = "event",
    topics: Topics = "auto",
    train_fraction: float = TRAIN_FRACTION,
    split_seed: int = 0,
    language: str = "en",
) -> MaskedTask:
    """Make every labelled mention of one kind a node and every chain a clique, and split them.

    `topics="auto"` takes the corpus's topics if every document has one and they differ, and
    otherwise predicts them from the text.
    """
    of_kind = corpus.mentions(kind)
    mentions = [item for item in of_kind if item.mention.chain is not None]
    if not mentions:
        others = sum(item.mention.chain is not None for item in corpus.mentions())
        other = "entity" if kind == "event" else "event"
        raise CoreflabError(
            f"The corpus {corpus.name} has no {kind} mentions with chains, and the masked protocol "
            "learns from known links. "
            + (f"Set `kind: {other}` to use its {others:,} others." if others else "Label some.")
        )
    if unlabelled := len(of_kind) - len(mentions):
        warn(f"{unlabelled:,} {kind} mentions of {corpus.name} have no chain and are left out.")
    topic_of = dict(
        zip((d.id for d in corpus.documents), _topics(corpus, topics, language), strict=True)
    )
    split = split_links(
        chain_numbers(mentions),
        [topic_of[item.document.id] for item in mentions],
        train_fraction=train_fraction,
        seed=split_seed,
    )
    return MaskedTask(mentions, split, language, kind)


def _topics(corpus: Corpus, source: Topics, language: str) -> Indices:
    given = [document.topic for document in corpus.documents]
    if source == "none":
        return np.zeros(len(given), np.int64)
    if source == "gold" and None in given:
        raise CoreflabError(
            f"{given.count(None):,} documents of {corpus.name} have no topic. Give them one, or "
            "set `topics: predicted`."
        )
    if source == "gold" or (source == "auto" and None not in given and len(set(given)) > 1):
        return np.unique(np.array(given, dtype=object), return_inverse=True)[1]

    from coreflab.clustering.topics import predict_topics  # scikit-learn's text tools load slowly

    if source == "auto" and None in given and any(given):
        warn(f"{given.count(None):,} documents have no topic, so all topics are predicted.")
    return predict_topics(corpus.documents, language=language)
