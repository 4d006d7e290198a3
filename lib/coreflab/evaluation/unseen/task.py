"""From a corpus to its training, dev and test parts, with a topic for every document."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from coreflab.arrays import dense_ranks
from coreflab.corpus.documents import Corpus, Document, MentionInContext
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.evaluation.unseen.detected import detector_revision, with_detected_mentions
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.splits import known_topics, split_documents
from coreflab.features.contextual import MentionVectors, SpanLayers

TopicSource = Literal["predicted", "kmeans", "gold", "coarse", "none"]
MentionSource = Literal["gold", "predicted"]

ALSO_FOR_DEV = ("coarse", "none")
"""The groupings that are wider than the gold topics, so that they need thresholds of their own."""


@dataclass(frozen=True)
class UnseenSplit:
    """Three parts that share no document. In the trial of a search, `test` is the dev part."""

    train: UnseenPart
    dev: UnseenPart
    test: UnseenPart
    sources: tuple[str, ...] = ()  # hashes of another test corpus and of a detector, if used

    @property
    def parts(self) -> list[UnseenPart]:
        return [self.train, self.dev, *([] if self.test is self.dev else [self.test])]

    @property
    def mentions(self) -> list[MentionInContext]:
        return [item for part in self.parts for item in part.mentions]

    @property
    def fingerprint(self) -> str:
        """Equal for two runs exactly when each part had the same documents, mentions and topics."""
        parts = [
            ([document.id for document in part.documents], part.labelled.topics.tolist())
            for part in (self.train, self.dev, self.test)
        ]
        return hashlib.sha256(json.dumps([*parts, *self.sources]).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class UnseenTask:
    """A split, and the part of it that is scored. Pairs are positions in `mentions`."""

    split: UnseenSplit
    scored: UnseenPart
    times_tested: Counter[type] = field(default_factory=Counter, repr=False, compare=False)

    @property
    def mentions(self) -> list[MentionInContext]:
        return self.split.mentions

    @property
    def train(self) -> UnseenPart:
        return self.split.train

    @property
    def dev(self) -> UnseenPart:
        return self.split.dev

    @property
    def language(self) -> str:
        """That of the scored part."""
        return self.scored.language

    def vectors(self, encoder: str, *, layers: SpanLayers = "last") -> MentionVectors:
        """A function from any mentions to their vectors, which has the task's own ready.

        Each part is cached alone, so a search, its final runs and a transfer share the work.
        """
        parts = [part for part in self.split.parts if part.rows.start <= self.scored.rows.start]
        return MentionVectors(encoder, layers=layers, known=[part.mentions for part in parts])


def unseen_task(
    corpus: Corpus,
    *,
    topics: TopicSource = "predicted",
    mentions: MentionSource = "gold",
    test_corpus: Corpus | None = None,
    score_on: Literal["test", "dev"] = "test",
    topic_limit: int | None = None,
    split_seed: int = 0,
    language: str = "en",
    test_language: str | None = None,
    tuning: bool = False,
) -> UnseenTask:
    """Split a corpus as `split_unseen` does. With `tuning`, the dev part replaces the test.

    All of `test_corpus` takes the place of the test part. With predicted `mentions`, those of dev
    and test come from the shipped detector.
    """
    check_choice("mentions", mentions, MentionSource)
    split = split_unseen(
        corpus, topics=topics, topic_limit=topic_limit, language=language, seed=split_seed
    )
    train, dev, test, sources = split.train, split.dev, split.test, []
    if tuning:
        test = dev
    elif test_corpus is not None:
        unseen = _without_texts_of(test_corpus, [*train.documents, *dev.documents])
        test = whole_part(unseen, language=test_language or language, topics=topics)
        sources += [test_corpus.fingerprint, test.language]
    if mentions == "predicted":
        sources += [detector_revision(part.language) for part in (dev, test)]
        dev, test = with_detected_mentions(dev), test if tuning else with_detected_mentions(test)
    dev = dev.after(train)
    split = UnseenSplit(train, dev, dev if tuning else test.after(dev), tuple(sources))
    return UnseenTask(split, split.test if score_on == "test" else split.dev)


def split_unseen(
    corpus: Corpus,
    *,
    topics: TopicSource = "predicted",
    topic_limit: int | None = None,
    language: str = "en",
    seed: int = 0,
) -> UnseenSplit:
    """Take the corpus's own split, or make one from `seed`, and give each document a topic.

    `topics` says where the test documents get theirs: from their text by average link
    (`predicted`) or by the k-means of Barhom et al., from the corpus (`gold`, `coarse`), or nowhere
    (`none`). Training and dev documents keep their gold topics where the corpus has them, except
    that dev follows `coarse` and `none`. `topic_limit` keeps only so many topics of each part, for
    measuring a model too slow for all.
    """
    check_choice("topics", topics, TopicSource)
    unlabelled = sum(item.mention.chain is None for item in corpus.mentions())
    if unlabelled == len(corpus.mentions()):
        raise CoreflabError(
            f"{corpus.name} has no mentions with chains, so there is nothing to learn or to score. "
            "Use a labelled corpus."
        )
    if unlabelled:
        warn(f"{unlabelled} mentions of {corpus.name} have no chain and are left out.")

    parts: list[UnseenPart] = []
    has_topics = known_topics(corpus.documents) is not None
    training_topics: TopicSource = "gold" if has_topics else "predicted"
    if 0 < (lacking := sum(d.topic is None for d in corpus.documents)) < len(corpus.documents):
        warn(f"{lacking} documents of {corpus.name} have no topic, so all topics are predicted.")
    for name, documents in split_documents(corpus, language=language, seed=seed).items():
        topic_of = group(documents, topics if name == "test" else training_topics, language)
        kept_topics = set(list(dict.fromkeys(topic_of.values()))[:topic_limit])
        kept = [document for document in documents if topic_of[document.id] in kept_topics]
        if name == "dev" and topics in ALSO_FOR_DEV:
            topic_of = group(kept, topics, language)
        part = UnseenPart.of(kept, topic_of, language=language)
        if not part.mentions:
            raise CoreflabError(
                f"The {name} documents of {corpus.name} have no mentions with chains. Label some, "
                "or remove every document's `split` so that one is made."
            )
        parts.append(part.after(parts[-1]) if parts else part)
    train, dev, test = parts
    return UnseenSplit(train, dev, test)


def whole_part(
    corpus: Corpus, *, language: str = "en", topics: TopicSource = "predicted"
) -> UnseenPart:
    """All of a corpus as one part, for scoring a model that was trained on another."""
    if all(item.mention.chain is None for item in corpus.mentions()):
        raise CoreflabError(f"{corpus.name} has no mentions with chains, so nothing to score.")
    topic_of = group(corpus.documents, topics, language)
    return UnseenPart.of(corpus.documents, topic_of, language=language)


def group(documents: Sequence[Document], source: TopicSource, language: str) -> dict[str, int]:
    """A topic number for the id of each document."""
    from coreflab.clustering.topics import kmeans_topics, predict_topics  # these load slowly

    ids = [document.id for document in documents]
    if source == "none":
        return dict.fromkeys(ids, 0)
    if source == "predicted":
        return dict(zip(ids, predict_topics(documents, language=language).tolist(), strict=True))
    label = "coarse_topic" if source == "coarse" else "topic"
    labels = [getattr(document, label) for document in documents]
    if None in labels:
        raise CoreflabError(
            f"`topics: {source}` needs each document's `{label}`, and "
            f"{ids[labels.index(None)]!r} has none. Use `topics: predicted`."
        )
    numbers = dense_ranks(labels)
    if source == "kmeans":
        numbers = kmeans_topics(documents, count=len(set(labels)), language=language)
    return dict(zip(ids, numbers.tolist(), strict=True))


def _without_texts_of(corpus: Corpus, seen: Sequence[Document]) -> Corpus:
    """The corpus less any document that the model may learn from, however either is spaced."""
    texts = {"".join(document.text.split()) for document in seen}
    kept = tuple(d for d in corpus.documents if "".join(d.text.split()) not in texts)
    if left_out := len(corpus.documents) - len(kept):
        warn(f"{left_out} documents of {corpus.name} are in training or dev, and are not scored.")
    return replace(corpus, documents=kept)
