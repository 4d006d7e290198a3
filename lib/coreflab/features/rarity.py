"""How rare words are, in a table that a model can carry without a word list."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import Document
from coreflab.features.lexical import word_lemma

RARITY_BUCKETS = 2**16

COMMON = 1.9
"""The rarity below which a word is no content word: it is in 40% of the training documents."""

_WORD = re.compile(r"\w+")
_lemma = lru_cache(maxsize=200_000)(word_lemma)


def text_lemmas(text: str, language: str) -> list[str]:
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
    return [_lemma(word, language) for word in words]


def rarity_bucket(term: str) -> int:
    return zlib.crc32(term.encode()) % RARITY_BUCKETS


def word_rarity(documents: Sequence[Document], language: str) -> NDArray[np.float32]:
    """The inverse document frequency of lemmas, by hash, so that a model carries no word list.

    It is fixed in training, so that it does not depend on what else is being resolved.
    """
    counts = np.zeros(RARITY_BUCKETS)
    for document in documents:
        counts[list(set(map(rarity_bucket, text_lemmas(document.text, language))))] += 1
    return (1 + np.log((len(documents) + 1) / (counts + 1))).astype(np.float32)
