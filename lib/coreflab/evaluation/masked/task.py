"""From a corpus to the graph of its mentions, with its links split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from coreflab.arrays import Indices, dense_ranks
from coreflab.corpus import Corpus, Kind, MentionInContext, chain_numbers
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.masked.splits import (
    TRAIN_FRACTION,
    Holdout,
    LinkSplit,
    enough_non_links,
    split_links,
)

Topics = Literal["auto", "gold", "predicted", "none"]


@dataclass(frozen=True)
class MaskedTask:
    """The graph's nodes, and its split. Pairs everywhere are positions in `mentions`."""

    mentions: list[MentionInContext]
    split: LinkSplit
    language: str
    kind: Kind
    tuning: bool = False
    """Whether `split.test` is the validation part, so that no test pair can be scored."""


def masked_task(
    corpus: Corpus,
    *,
    kind: Kind = "event",
    topics: Topics = "auto",
    train_fraction: float = TRAIN_FRACTION,
    split_seed: int = 0,
    language: str = "en",
    holdout: Holdout = "links",
    tuning: bool = False,
) -> MaskedTask:
    """Make every labelled mention of one kind a node and every chain a clique, and split them.

    `topics="auto"` takes the corpus's topics if every document has one and they differ, and
    otherwise predicts them from the text. With `tuning`, the validation part replaces the test.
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
    chains = chain_numbers(mentions)
    position = {document.id: number for number, document in enumerate(corpus.documents)}
    documents = [position[item.document.id] for item in mentions]
    for attempt, topic_of in enumerate(_topics(corpus, topics, language)):
        if enough_non_links(chains, topic_of[documents]):
            if attempt:
                warn(
                    f"The predicted topics of {corpus.name} hold too few non-links for the hard "
                    f"view, so they are merged into {len(set(topic_of)):,} broader ones."
                )
            break
    split = split_links(
        chains, topic_of[documents], train_fraction=train_fraction, seed=split_seed, holdout=holdout
    )
    if tuning:
        split = replace(split, test=split.validation)
    return MaskedTask(mentions, split, language, kind, tuning)


def _topics(corpus: Corpus, source: Topics, language: str) -> Iterator[Indices]:
    """A topic for each document; for predicted ones, ever broader choices down to one topic."""
    given = [document.topic for document in corpus.documents]
    if source == "gold" and None in given:
        raise CoreflabError(
            f"{given.count(None):,} documents of {corpus.name} have no topic. Give them one, or "
            "set `topics: predicted`."
        )
    if source == "gold" or (source == "auto" and None not in given and len(set(given)) > 1):
        yield dense_ranks(np.array(given, dtype=object))
        return
    if source != "none":
        # scikit-learn's text tools load slowly, and most corpora have topics.
        from coreflab.clustering.topics import DEFAULT_THRESHOLD, predict_topics

        if source == "auto" and None in given and any(given):
            warn(f"{given.count(None):,} documents have no topic, so all topics are predicted.")
        for halvings in range(4):
            threshold = DEFAULT_THRESHOLD / 2**halvings
            yield predict_topics(corpus.documents, language=language, threshold=threshold)
    yield np.zeros(len(given), np.int64)
