"""A vector for every word of a sentence, and for a phrase read on its own."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.corpus.documents import Span
from coreflab.features.cache import cached_arrays
from coreflab.features.encoders import Encoder

if TYPE_CHECKING:
    from coreflab.features.pieces import PieceEncoder, Pieces

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the vectors."""

LOW, HIGH, TOP = range(3)
"""The layers kept: the first, which is nearly the word alone; three quarters up; and the last."""

States = NDArray[np.float16]

_ALL_LAYERS = 1000
_REMEMBERED_PHRASES = 100_000


class WordEncoder:
    """A frozen encoder, loaded when it is first needed.

    With `cache`, each call's result is kept on disk. That is about 5 kB a word for a base-size
    encoder, which suits a study's corpus and not a pile of articles.
    """

    def __init__(self, encoder: Encoder, *, cache: bool = False) -> None:
        self.encoder = encoder
        self._cache = cache
        self._phrases: dict[str, States] = {}

    @cached_property
    def _reader(self) -> "PieceEncoder":
        from coreflab.features.pieces import PieceEncoder

        return PieceEncoder(self.encoder)

    def words(self, sentences: Sequence[tuple[str, tuple[Span, ...]]]) -> list[States]:
        """A (words, 3, width) array for each text and its words: the mean of each word's pieces."""
        if not sentences:
            return []
        distinct = list(dict.fromkeys(sentences))

        def compute() -> States:
            found = {}
            texts = [text for text, _ in distinct]
            for number, pieces, vectors in self._reader.encode(texts, layers=_ALL_LAYERS):
                depth = vectors.shape[1]
                low, high, top = 0, max(3 * depth // 4 - 1, 0), depth - 1
                kept = vectors[:, [low, high, top]]
                _, words = distinct[number]
                means = word_pooling(pieces, words) @ kept.reshape(len(kept), -1)
                found[number] = means.reshape(-1, *kept.shape[1:]).astype(np.float16)
            return np.concatenate([found[number] for number in range(len(texts))])

        ends = np.cumsum([len(words) for _, words in distinct])
        states = np.split(self._cached("words", distinct, compute), ends[:-1])
        by_sentence = dict(zip(distinct, states, strict=True))
        return [by_sentence[sentence] for sentence in sentences]

    def phrases(self, phrases: Sequence[str]) -> States:
        """A (phrases, width) array: the mean of each one's pieces in the last layer."""
        distinct = sorted(set(phrases))

        def compute() -> States:
            if len(self._phrases) > _REMEMBERED_PHRASES:
                self._phrases.clear()
            new = [phrase for phrase in distinct if phrase not in self._phrases]
            for number, _, vectors in self._reader.encode(new):
                self._phrases[new[number]] = vectors[:, 0].mean(0).astype(np.float16)
            return np.stack([self._phrases[phrase] for phrase in distinct])

        rows = {phrase: row for row, phrase in enumerate(distinct)}
        return self._cached("phrases", distinct, compute)[[rows[phrase] for phrase in phrases]]

    def _cached(self, kind: str, inputs: object, compute: Callable[[], States]) -> States:
        if not self._cache:
            return compute()
        key = [VERSION, self.encoder.revision, inputs]
        return cached_arrays(kind, key, lambda: {"vectors": compute()})["vectors"]


def word_pooling(pieces: "Pieces", words: Sequence[Span]) -> csr_array:
    """(words, pieces) weights. A word that the tokenizer drops takes the pieces on either side."""
    covering = [
        inside if len(inside := pieces.covering([word])) else pieces.around(word[0])
        for word in words
    ]
    sizes = np.array([len(inside) for inside in covering])
    weights = np.repeat(1 / sizes, sizes).astype(np.float32)
    layout = weights, np.concatenate(covering), np.append(0, sizes.cumsum())
    return csr_array(layout, shape=(len(words), len(pieces.ids)))
