"""A vector for every word of a sentence, and for a phrase read on its own."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from coreflab.corpus.documents import Span
from coreflab.features.encoders import Encoder
from coreflab.features.windows import States, word_pooling

if TYPE_CHECKING:
    from coreflab.features.pieces import PieceEncoder

FIRST, UPPER, LAST = range(3)
"""The layers kept: the first, which is nearly the word alone; three quarters up; and the last."""

_ALL_LAYERS = 1000
_REMEMBERED_PHRASES = 100_000


class WordEncoder:
    """A frozen encoder, loaded when it is first needed."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._phrases: dict[str, States] = {}

    @cached_property
    def _reader(self) -> "PieceEncoder":
        from coreflab.features.pieces import PieceEncoder

        return PieceEncoder(self.encoder)

    def words(self, sentences: Sequence[tuple[str, tuple[Span, ...]]]) -> list[States]:
        """A (words, 3, width) array for each text and its words: the mean of each word's pieces."""
        distinct, found = list(dict.fromkeys(sentences)), {}
        texts = [text for text, _ in distinct]
        for number, pieces, vectors in self._reader.encode(texts, layers=_ALL_LAYERS):
            depth = vectors.shape[1]
            kept = vectors[:, [0, max(3 * depth // 4 - 1, 0), depth - 1]]
            _, words = distinct[number]
            means = word_pooling(pieces, words) @ kept.reshape(len(kept), -1)
            found[distinct[number]] = means.reshape(-1, *kept.shape[1:]).astype(np.float16)
        return [found[sentence] for sentence in sentences]

    def phrases(self, phrases: Sequence[str]) -> States:
        """A (phrases, width) array: the mean of each one's pieces in the last layer."""
        if len(self._phrases) > _REMEMBERED_PHRASES:
            self._phrases.clear()
        new = sorted(set(phrases) - self._phrases.keys())
        for number, _, vectors in self._reader.encode(new):
            self._phrases[new[number]] = vectors[:, 0].mean(0).astype(np.float16)
        return np.stack([self._phrases[phrase] for phrase in phrases])
