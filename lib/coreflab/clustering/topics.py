"""Documents into topics, from their text alone."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from coreflab.arrays import renumbered
from coreflab.clustering.chains import AverageLink
from coreflab.clustering.neighbours import neighbourhoods
from coreflab.corpus.documents import Document
from coreflab.errors import CoreflabError
from coreflab.features.lexical import check_language

DEFAULT_THRESHOLD = 0.16
"""Tuned on ECB+ dev, whole and in small samples, as were the three constants below."""

ALL_PAIRS_DOCUMENTS = 2000
"""A larger collection is first cut into neighbourhoods of this size, which no topic outgrows."""

# A report names its event at the top; the background further down is shared with similar events.
_LEAD_WORDS = 100
# Rarity is judged as if among this many documents. In a handful about one event, the words that
# they share would otherwise count as common.
_SMALLEST_COLLECTION = 200
# A term of one document links nothing, but dropping it would make one shared word a full match.
# Among very few documents, where that is likeliest, it weighs more than this.
_UNSHARED_WEIGHT = 0.25

_WORD = re.compile(r"\w\w+")
_DUTCH = """aan af al alle alleen als ben bij daar dan dat de deze die dit doen door dus echter een
    eens en er gaan gaat geen geweest haar had hadden heb hebben heeft hem het hier hij hoe hun iets
    ik in is je kan kon kunnen maar me meer men met mij mijn moet moeten na naar niet niets nog nu
    of om omdat onder ons onze ook op over sinds te tegen ten ter tijdens toch toe toen tot tussen
    uit van veel volgens voor waar want waren was wat we weer wel werd werden wie wij wil worden
    wordt zal ze zegt zei zelf zich zij zijn zo zoals zonder zou zouden zullen"""
_STOP_WORDS = {"en": ENGLISH_STOP_WORDS, "nl": frozenset(_DUTCH.split())}


def predict_topics(
    documents: Sequence[Document], *, language: str = "en", threshold: float = DEFAULT_THRESHOLD
) -> NDArray[np.int64]:
    """A topic number for each document, from 0 by first appearance.

    Average link, down to `threshold`, on the cosine of TF-IDF vectors of the words and word pairs
    in each document's lead. A document without words stands alone.
    """
    check_language(language)
    terms = [lead_terms(document.text, language) for document in documents]
    if not any(terms):
        return np.arange(len(documents))
    vectors = term_vectors(terms)
    parts = comparable_parts(vectors)
    tree = AverageLink(lambda rows: (vectors[rows] @ vectors[rows].T).toarray(), parts)
    return renumbered(tree.cut(threshold))


def term_vectors(terms: Sequence[list[str]]) -> csr_matrix:
    """A TF-IDF vector of unit length for each document. A term that no other has weighs less."""
    if not any(terms):
        return csr_matrix((len(terms), 1), dtype=np.float32)
    weights = CountVectorizer(analyzer=list, dtype=np.float32).fit_transform(terms)
    frequency = np.bincount(weights.indices)
    rarity = 1 + np.log((max(len(terms), _SMALLEST_COLLECTION) + 1) / (frequency + 1))
    rarity[frequency == 1] *= max(_UNSHARED_WEIGHT, len(terms) ** -0.5)
    weights.data = (1 + np.log(weights.data)) * rarity[weights.indices].astype(np.float32)
    return normalize(weights)


def comparable_parts(vectors: csr_matrix) -> NDArray[np.int64]:
    """A label for each document. Only those with one label are compared."""
    if vectors.shape[0] > ALL_PAIRS_DOCUMENTS:
        return neighbourhoods(vectors, ALL_PAIRS_DOCUMENTS)
    return np.zeros(vectors.shape[0], np.int64)


def kmeans_topics(
    documents: Sequence[Document], *, count: int, language: str = "en"
) -> NDArray[np.int64]:
    """The clustering of Barhom et al. 2019: k-means on TF-IDF of 1- to 3-grams of the whole text.

    It must be told the number of topics; theirs was 20, the true number in ECB+ test. The best of
    100 starts is kept: with 20, the seed moved the lemma rule by a point on ECB+ dev.
    """
    check_language(language)
    if not 1 <= count <= len(documents):
        raise CoreflabError(
            f"k-means cannot make {count} topics of {len(documents)} documents. "
            f"Ask for between 1 and {len(documents)}."
        )
    if count == 1:
        return np.zeros(len(documents), np.int64)
    stop_words = sorted(_STOP_WORDS.get(language, ()))
    tfidf = TfidfVectorizer(ngram_range=(1, 3), stop_words=stop_words, min_df=3, max_df=0.5)
    try:
        vectors = tfidf.fit_transform(document.text for document in documents)
    except ValueError as error:
        raise CoreflabError(
            f"k-means has nothing to go by: no term occurs in at least 3 and at most half of these "
            f"{len(documents)} documents. Cluster them by average link instead."
        ) from error
    return renumbered(KMeans(count, n_init=100, random_state=0).fit_predict(vectors))


def lead_terms(text: str, language: str, length: int = _LEAD_WORDS) -> list[str]:
    """The content words among a text's first `length` words, and each pair of neighbours there."""
    lead = [match.group().lower() for match in islice(_WORD.finditer(text), length)]
    if language in _STOP_WORDS:
        words = [word for word in lead if word not in _STOP_WORDS[language]]
    else:  # without a list, length is the best sign of a function word
        words = [word for word in lead if len(word) > 3]
    return words + [f"{left} {right}" for left, right in pairwise(words)]
