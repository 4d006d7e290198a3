"""What the text says about mentions, without an encoder: lemmas, bags of words and traits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from coreflab.arrays import Floats, Indices, numbered, renumbered
from coreflab.corpus.documents import MentionInContext, sentence_numbers
from coreflab.features.lexical import head_lemmas
from coreflab.models.chain_gae.vectors import Columns, Vectors, cross_counts, unordered

_WORD = re.compile(r"\w+")
_WINDOW_WORDS = 8  # on either side of a mention; they stand in for its arguments
_WINDOW_CHARACTERS = 200  # how far to look for them


@dataclass(frozen=True)
class LexicalFeatures:
    """Per mention: the number of its head lemma, vectors to compare, and traits of its own."""

    lemmas: Indices
    topic_lemmas: Indices  # equal for the same lemma in the same topic
    vectors: dict[str, Vectors]
    traits: dict[str, Floats]

    @classmethod
    def build(cls, mentions: Sequence[MentionInContext], topics: Indices, language: str) -> Self:
        lemmas = numbered(head_lemmas(mentions, language=language))
        topic_lemmas = renumbered(lemmas * (topics.max() + 1) + topics)
        sentences = np.array(sentence_numbers(mentions))
        vectors = {
            "lemma": Vectors.one_hot(lemmas),
            "sentence": Vectors.one_hot(sentences),
            "document": Vectors.one_hot(numbered([item.document.id for item in mentions])),
            "letters": _tf_idf([m.text for m in mentions], analyzer="char_wb", ngram_range=(3, 4)),
            "window_words": _tf_idf([_window(item) for item in mentions]),
            "sentence_words": _tf_idf([item.sentence for item in mentions]),
            "document_words": _tf_idf([item.document.text for item in mentions]),
        }
        counts = {
            "words": np.array([len(item.text.split()) for item in mentions]),
            "offset": np.array([item.mention.start / 100 for item in mentions]),
            "lemma_in_topic": _group_sizes(topic_lemmas),
            "lemma_in_corpus": _group_sizes(lemmas),
            "topic_size": _group_sizes(topics),
            "sentence_size": _group_sizes(sentences),
        }
        traits = {name: np.log1p(values) for name, values in counts.items()}
        traits["capital"] = np.array([item.text[:1].isupper() for item in mentions], np.float32)
        return cls(lemmas, topic_lemmas, vectors, traits)

    def describe(self, pairs: Indices) -> Columns:
        columns = {name: vectors.products(pairs) for name, vectors in self.vectors.items()}
        for name, values in self.traits.items():
            columns |= unordered(name, *values[pairs.T])
        return columns


class LemmaLinks:
    """What the known links say about lemmas: which are linked to which, and how often."""

    def __init__(self, lexical: LexicalFeatures, links: Indices, chains: Indices) -> None:
        lemmas, local = lexical.lemmas, lexical.topic_lemmas
        self._lexical, self._sizes = lexical, np.bincount(local)
        sources, targets = np.concatenate([links, links[:, ::-1]]).T
        ones, count = np.ones(len(sources), np.float32), len(self._sizes)
        self._between = csr_array((ones, (local[sources], local[targets])), (count, count))
        self._chains_in_topic = Vectors(cross_counts(local, chains), local)
        self._chains_in_corpus = Vectors(cross_counts(lemmas, chains).sign(), lemmas)
        # Of the lemma's other mentions, and of one more that is like the corpus as a whole.
        linked = (_group_sizes(chains) > 1).astype(np.float32)
        others_linked = np.bincount(lemmas, linked)[lemmas] - linked + linked.mean()
        self._linked_share = others_linked / _group_sizes(lemmas)

    def describe(self, pairs: Indices) -> Columns:
        left, right = self._lexical.topic_lemmas[pairs.T]
        with_itself = np.where(left == right, self._sizes[left], 0)
        possible = (self._sizes[left] * self._sizes[right] - with_itself).clip(min=1)
        links = self._between[left, right]
        in_one_chain = self._chains_in_topic.products(pairs) - with_itself
        same_lemma = np.equal(*self._lexical.lemmas[pairs.T])
        shared_chains = np.where(same_lemma, 0, self._chains_in_corpus.products(pairs))
        return {
            "lemma_links": np.log1p(links),
            "lemma_link_rate": np.log((links + 0.3) / (possible + 3)),
            "lemma_share_in_one_chain": in_one_chain / possible,
            "lemma_shared_chains": np.log1p(shared_chains),
            **unordered("lemma_linked_share", *self._linked_share[pairs.T]),
        }


def _group_sizes(labels: Indices) -> Indices:
    return np.bincount(labels)[labels]


def _window(item: MentionInContext) -> str:
    (first, last), start, end = item.sentence_span, item.mention.start, item.mention.end
    before = _WORD.findall(item.document.text[max(first, start - _WINDOW_CHARACTERS) : start])
    after = _WORD.findall(item.document.text[end : min(last, end + _WINDOW_CHARACTERS)])
    return " ".join(before[-_WINDOW_WORDS:] + after[:_WINDOW_WORDS])


def _tf_idf(texts: Sequence[str], **options: Any) -> Vectors:
    """Each distinct text is counted and stored once."""
    distinct = list(dict.fromkeys(texts))
    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options)
    if not any(map(vectorizer.build_analyzer(), distinct)):  # scikit-learn refuses this case
        return Vectors(csr_array((1, 1), dtype=np.float32), np.zeros(len(texts), np.int64))
    return Vectors(csr_array(vectorizer.fit_transform(distinct)), numbered(texts))
