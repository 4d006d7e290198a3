"""A vector for every word of an article, which is read in windows of whole sentences."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.corpus.documents import Document, Span
from coreflab.device import cpu_has_bfloat16
from coreflab.errors import CoreflabError
from coreflab.features.cache import cached_arrays
from coreflab.features.encoders import Encoder

if TYPE_CHECKING:
    from coreflab.features.pieces import PieceEncoder, Pieces

States = NDArray[np.float16]

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the vectors."""

LOW, MIDDLE, HIGH = range(3)
"""The layers kept: the first, which is nearly the word alone; one halfway; and the last one run."""

WINDOW_WORDS = 260
_LONGEST_SENTENCE = 128  # words; a list, or a text without full stops, is one endless sentence


def sentence_ranges(document: Document) -> list[range]:
    """The token numbers of each sentence of a tokenised document. A very long one is cut."""
    starts = [start for start, _ in document.tokens]
    edges = sorted({0, len(starts), *(bisect_left(starts, s) for s, _ in document.sentences)})
    return [
        range(first, min(first + _LONGEST_SENTENCE, end))
        for start, end in pairwise(edges)
        for first in range(start, end, _LONGEST_SENTENCE)
    ]


def window_ranges(document: Document) -> list[range]:
    """The token numbers of each window. Windows hold whole sentences, and are of about one size."""
    size = len(document.tokens)
    target = size / max(ceil(size / WINDOW_WORDS), 1)
    first_words: dict[int, int] = {}
    for sentence in sentence_ranges(document):
        middle = (sentence.start + sentence.stop) / 2
        first_words.setdefault(int(middle // target), sentence.start)
    return [range(start, end) for start, end in pairwise([*first_words.values(), size])]


@dataclass(frozen=True)
class WordVectors:
    """A document's words as an encoder read them. A word that was not read has zeros."""

    states: States  # (words, 3, width), of the layers LOW, MIDDLE and HIGH
    windows: list[range]  # the token numbers of the windows that were read


class WindowEncoder:
    """A frozen encoder that stops at layer `depth`, loaded when it is first needed.

    With `cache`, each window's vectors are kept on disk. That is about 5 kB a word for a base-size
    encoder, which suits training corpora and not a pile of articles.

    `from_top` runs the whole encoder, and takes its highest `depth` layers in place of the lowest.

    A processor with instructions for bfloat16 uses them, which moves the vectors by less than 1%.
    With `exact` it does not, so that all machines agree.
    """

    def __init__(
        self,
        encoder: Encoder,
        depth: int | None = None,
        *,
        cache: bool = False,
        from_top: bool = False,
        exact: bool = False,
    ) -> None:
        config = encoder.settings("config.json")
        layers = next(config[key] for key in _LAYER_COUNTS if key in config)
        if depth is not None and not 1 <= depth <= layers:
            raise CoreflabError(f"depth is {depth}, but {encoder.name} has {layers} layers.")
        self.encoder, self.depth, self.layer_count = encoder, depth or layers, layers
        self._cache, self._from_top, self._exact = cache, from_top, exact
        self._is_albert = config.get("model_type") == "albert"

    def __getstate__(self) -> dict[str, object]:
        """A copy on another machine loads the encoder anew."""
        return {name: value for name, value in vars(self).items() if name != "_reader"}

    @cached_property
    def _reader(self) -> "PieceEncoder":
        from coreflab.features.pieces import PieceEncoder

        depth = None if self._from_top else self.depth
        return PieceEncoder(self.encoder, depth=depth, progress=False, bfloat16=self._bfloat16)

    @property
    def _bfloat16(self) -> bool:
        return cpu_has_bfloat16() and not self._exact

    @property
    def _kept_layers(self) -> list[int]:
        return [0, self.depth // 2, self.depth - 1]

    @cached_property
    def width(self) -> int:
        return int(self.words("a", [(0, 1)]).shape[-1])

    def read(self, document: Document, *, marked_only: bool = False) -> WordVectors:
        """Encode a tokenised document; with `marked_only`, just the windows that hold a mention."""
        tokens, windows = document.tokens, window_ranges(document)
        if marked_only:
            windows = [window for window in windows if _holds_mention(document, window)]
        states = np.zeros((len(tokens), 3, self.width), np.float16)
        for window in windows:
            start, end = tokens[window.start][0], tokens[window.stop - 1][1]
            spans = [(a - start, b - start) for a, b in tokens[window.start : window.stop]]
            states[window.start : window.stop] = self.words(document.text[start:end], spans)
        return WordVectors(states, windows)

    def words(self, text: str, spans: list[tuple[int, int]]) -> States:
        """A (words, 3, width) array: the mean of each word's pieces."""

        def compute() -> dict[str, States]:
            [(_, pieces, vectors)] = self._reader.encode([text], layers=self.depth)
            kept = vectors[:, self._kept_layers]
            means = word_pooling(pieces, spans) @ kept.reshape(len(kept), -1)
            return {"vectors": means.reshape(-1, *kept.shape[1:]).astype(np.float16)}

        if not self._cache:
            return compute()["vectors"]
        key = [VERSION, self.encoder.revision, self.depth, self._bfloat16, text, spans]
        if self._is_albert:  # a cache may hold its top layers under the key above
            key.append(self._from_top)
        return cached_arrays("windows", key, compute)["vectors"]

    def lone_words(self, words: Sequence[str]) -> States:
        """As `words`, for words that are each read without context, but in one batch."""
        states = np.zeros((len(words), 3, self.width), np.float16)
        for number, _, vectors in self._reader.encode(words, layers=self.depth):
            states[number] = vectors[:, self._kept_layers].mean(axis=0)
        return states


_LAYER_COUNTS = ("num_hidden_layers", "n_layers", "n_layer", "num_layers")


def word_pooling(pieces: "Pieces", words: Sequence[Span]) -> csr_array:
    """(words, pieces) weights. A word that the tokenizer drops takes the pieces on either side."""
    starts, ends = np.array(words).T[:, :, None]
    piece_starts, piece_ends = pieces.offsets.T
    covers = np.maximum(starts, piece_starts) < np.minimum(ends, piece_ends)
    for dropped in np.flatnonzero(~covers.any(axis=1)).tolist():
        covers[dropped, pieces.around(words[dropped][0])] = True
    return csr_array(covers / covers.sum(axis=1, keepdims=True), dtype=np.float32)


def _holds_mention(document: Document, window: range) -> bool:
    start, end = document.tokens[window.start][0], document.tokens[window.stop - 1][1]
    return any(mention.start < end and start < mention.end for mention in document.mentions)
