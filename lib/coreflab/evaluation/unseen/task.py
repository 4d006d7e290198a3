"""From a corpus to its training, dev and test parts, with a topic for every mention."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from coreflab.arrays import Indices, dense_ranks, groups
from coreflab.corpus.documents import Corpus, Document, Kind, MentionInContext, chain_numbers
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.unseen.splits import known_topics, split_documents

TopicSource = Literal["predicted", "kmeans", "gold", "coarse", "none"]


@dataclass(frozen=True)
class UnseenPart:
    """Documents with their labelled mentions of both kinds, and the topic of each mention.

    `rows` is where these mentions lie among those of the whole split.
    """

    documents: list[Document]
    mentions: list[MentionInContext]
    topics: Indices
    rows: slice

    @cached_property
    def key(self) -> Indices:
        """Each mention's gold chain."""
        return np.array(chain_numbers(self.mentions), np.int64)

    def of_kind(self, kind: Kind) -> Indices:
        """The positions of the events, or of the entities."""
        return np.flatnonzero([item.mention.kind == kind for item in self.mentions])

    def pairs(self) -> Indices:
        """All (n, 2) pairs of one topic and one kind, as positions in the task's mentions."""
        is_event = np.array([item.mention.kind == "event" for item in self.mentions])
        blocks = groups(2 * self.topics + is_event)
        pairs = [rows[np.column_stack(np.triu_indices(len(rows), 1))] for rows in blocks]
        return self.rows.start + np.concatenate(pairs)

    def documents_to_resolve(self, *, chains: bool = False) -> list[Document]:
        """The documents with just these mentions, and with no labels unless `chains` are wanted."""
        documents = []
        for document in self.documents:
            kept = (m for m in document.mentions if m.chain is not None)
            mentions = tuple(replace(m, chain=m.chain if chains else None, type=None) for m in kept)
            documents.append(replace(document, mentions=mentions, topic=None, coarse_topic=None))
        return documents

    @property
    def document_topics(self) -> Indices:
        """Each document's topic. One without mentions has the first, to which it adds nothing."""
        topic_of = dict(zip((item.document.id for item in self.mentions), self.topics, strict=True))
        return np.array([topic_of.get(document.id, 0) for document in self.documents], np.int64)


@dataclass(frozen=True)
class UnseenSplit:
    """Three parts that share no document. In the trial of a search, `test` is the dev part."""

    train: UnseenPart
    dev: UnseenPart
    test: UnseenPart

    @property
    def mentions(self) -> list[MentionInContext]:
        test = [] if self.test is self.dev else self.test.mentions
        return self.train.mentions + self.dev.mentions + test

    @property
    def fingerprint(self) -> str:
        """Equal for two runs exactly when each part had the same documents and topics."""
        parts = [
            ([document.id for document in part.documents], part.topics.tolist())
            for part in (self.train, self.dev, self.test)
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class UnseenTask:
    """A split, and the part of it that is scored. Pairs are positions in `mentions`."""

    split: UnseenSplit
    scored: UnseenPart
    language: str = "en"

    @property
    def mentions(self) -> list[MentionInContext]:
        return self.split.mentions

    @property
    def dev(self) -> UnseenPart:
        return self.split.dev


def unseen_task(
    corpus: Corpus,
    *,
    topics: TopicSource = "predicted",
    score_on: Literal["test", "dev"] = "test",
    topic_limit: int | None = None,
    split_seed: int = 0,
    language: str = "en",
    tuning: bool = False,
) -> UnseenTask:
    """Split a corpus as `split_unseen` does. With `tuning`, the dev part replaces the test."""
    split = split_unseen(
        corpus, topics=topics, topic_limit=topic_limit, language=language, seed=split_seed
    )
    if tuning:
        split = replace(split, test=split.dev)
    return UnseenTask(split, split.test if score_on == "test" else split.dev, language)


def split_unseen(
    corpus: Corpus,
    *,
    topics: TopicSource = "predicted",
    topic_limit: int | None = None,
    language: str = "en",
    seed: int = 0,
) -> UnseenSplit:
    """Take the corpus's own split, or make one from `seed`, and give each document a topic.

    Training and dev documents keep their gold topics where the corpus has them. `topics` says
    where the test documents get theirs: from their text by average link (`predicted`) or by the
    k-means of Barhom et al., from the corpus (`gold`, `coarse`), or nowhere (`none`).
    `topic_limit` keeps only so many topics of each part, for measuring a model too slow for all.
    """
    unlabelled = sum(item.mention.chain is None for item in corpus.mentions())
    if unlabelled == len(corpus.mentions()):
        raise CoreflabError(
            f"{corpus.name} has no mentions with chains, so there is nothing to learn or to score. "
            "Use a labelled corpus."
        )
    if unlabelled:
        warn(f"{unlabelled} mentions of {corpus.name} have no chain and are left out.")

    parts, start = [], 0
    has_topics = known_topics(corpus.documents) is not None
    training_topics: TopicSource = "gold" if has_topics else "predicted"
    if 0 < (lacking := sum(d.topic is None for d in corpus.documents)) < len(corpus.documents):
        warn(f"{lacking} documents of {corpus.name} have no topic, so all topics are predicted.")
    for name, documents in split_documents(corpus, language=language, seed=seed).items():
        source = topics if name == "test" else training_topics
        topic_of = _document_topics(documents, source, language)
        kept_topics = set(list(dict.fromkeys(topic_of))[:topic_limit])
        with_topics = zip(documents, topic_of, strict=True)
        kept = [(document, topic) for document, topic in with_topics if topic in kept_topics]
        parts.append(_part(kept, start))
        if not parts[-1].mentions:
            raise CoreflabError(
                f"The {name} documents of {corpus.name} have no mentions with chains. Label some, "
                "or remove every document's `split` so that one is made."
            )
        start = parts[-1].rows.stop
    return UnseenSplit(*parts)


def whole_part(corpus: Corpus, *, language: str = "en") -> UnseenPart:
    """All of a corpus in predicted topics, for scoring a model that was trained on another."""
    from coreflab.clustering.topics import predict_topics  # scikit-learn loads slowly

    topics = predict_topics(corpus.documents, language=language)
    part = _part(list(zip(corpus.documents, topics, strict=True)), 0)
    if not part.mentions:
        raise CoreflabError(f"{corpus.name} has no mentions with chains, so nothing to score.")
    return part


def _part(documents: Sequence[tuple[Document, int]], start: int) -> UnseenPart:
    labelled = [
        (MentionInContext(document, mention), topic)
        for document, topic in documents
        for mention in document.mentions
        if mention.chain is not None
    ]
    return UnseenPart(
        [document for document, _ in documents],
        [item for item, _ in labelled],
        np.array([topic for _, topic in labelled], np.int64),
        slice(start, start + len(labelled)),
    )


def _document_topics(documents: Sequence[Document], source: TopicSource, language: str) -> Indices:
    from coreflab.clustering.topics import kmeans_topics, predict_topics

    if source == "predicted":
        return predict_topics(documents, language=language)
    if source == "none":
        return np.zeros(len(documents), np.int64)
    field = "coarse_topic" if source == "coarse" else "topic"
    labels = [getattr(document, field) for document in documents]
    if None in labels:
        raise CoreflabError(
            f"`topics: {source}` needs each test document's `{field}`, and "
            f"{documents[labels.index(None)].id!r} has none. Use `topics: predicted`."
        )
    if source == "kmeans":
        return kmeans_topics(documents, count=len(set(labels)), language=language)
    return dense_ranks(labels)
