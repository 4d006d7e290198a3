"""The sentences that hold some mentions, as an encoder's lower layers have read them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from coreflab.arrays import Indices, numbered
from coreflab.corpus.documents import Document, Mention, MentionInContext, Span
from coreflab.device import default_device
from coreflab.features.encoders import Encoder
from coreflab.features.windows import HIGH, LOW, WindowEncoder, sentence_ranges
from coreflab.progress import tqdm

Context = Literal["window", "sentence"]

_Key = tuple[str, tuple[Span, ...]]
"""A document's text, and the tokens of one of its sentences."""


@dataclass(frozen=True)
class Sentences:
    """The words of the sentences, and sparse (mentions, words) weights that pool them."""

    top: list[Tensor]  # each sentence's (words, width) vectors from the highest frozen layer
    first: Tensor  # (words, width) from the first layer, which is nearly the word alone
    mention: Tensor
    sentence: Tensor
    numbers: Indices  # of each mention's sentence


@dataclass(frozen=True)
class _Place:
    """Where a mention stands in its document, in words."""

    key: _Key
    sentence: range
    words: list[int]


class FrozenSentences:
    """A function from any mentions of tokenised documents to their `Sentences`.

    The first `depth` layers of the encoder read each sentence in its `window` of the document, or
    as a `sentence` alone. The documents of the `known` mentions are read once, and cached.
    """

    def __init__(
        self,
        encoder: Encoder,
        depth: int,
        *,
        context: Context = "window",
        known: Iterable[MentionInContext] = (),
    ) -> None:
        self._encoder, self._context = WindowEncoder(encoder, depth), context
        self._known: dict[_Key, Tensor] = {}
        cached = WindowEncoder(encoder, depth, cache=True)
        for mentions in tqdm(
            _by_document(known), "Encoding", unit="document", delay=2, leave=False
        ):
            self._known |= self._read(cached, mentions)

    def __call__(self, mentions: Sequence[MentionInContext]) -> Sentences:
        places = _places(mentions)
        states = {place.key: self._known[place.key] for place in places if place.key in self._known}
        new = (m for m, place in zip(mentions, places, strict=True) if place.key not in states)
        for own in _by_document(new):
            states |= self._read(self._encoder, own)
        owners = [
            (item.document.id, place.key) for item, place in zip(mentions, places, strict=True)
        ]
        sentences = [states[key].to(default_device()) for _, key in dict.fromkeys(owners)]
        numbers = numbered(owners)
        starts = np.cumsum([0, *map(len, sentences)])

        def pooling(weights: Iterable[np.ndarray]) -> Tensor:
            """From each mention's weights on the words of its own sentence."""
            by_mention = list(weights)
            rows = np.repeat(np.arange(len(places)), list(map(len, by_mention)))
            columns = np.concatenate([np.arange(starts[n], starts[n + 1]) for n in numbers])
            values = np.concatenate(by_mention).astype(np.float32)
            kept = np.flatnonzero(values)
            return torch.sparse_coo_tensor(
                torch.from_numpy(np.stack([rows, columns])[:, kept]),
                torch.from_numpy(values[kept]),
                size=(len(places), int(starts[-1])),
                device=default_device(),
                check_invariants=True,
            )

        return Sentences(
            top=[words[:, 1] for words in sentences],
            first=torch.cat([words[:, 0] for words in sentences]).float(),
            mention=pooling(_shares(p) for p in places),
            sentence=pooling(np.ones(len(p.sentence)) / len(p.sentence) for p in places),
            numbers=numbers,
        )

    def _read(
        self, encoder: WindowEncoder, mentions: Sequence[MentionInContext]
    ) -> dict[_Key, Tensor]:
        """(words, 2, width) for each sentence of these mentions, which share a document."""
        document = mentions[0].document
        sentences = {place.sentence: place.key for place in _places(mentions)}
        if self._context == "sentence":
            states = [_read_alone(encoder, document, sentence) for sentence in sentences]
        else:
            marks = tuple(Mention((document.tokens[sentence.start],)) for sentence in sentences)
            read = encoder.read(replace(document, mentions=marks), marked_only=True)
            states = [read.states[sentence.start : sentence.stop] for sentence in sentences]
        return {
            key: torch.from_numpy(words[:, [LOW, HIGH]])
            for key, words in zip(sentences.values(), states, strict=True)
        }


def _by_document(mentions: Iterable[MentionInContext]) -> list[list[MentionInContext]]:
    found: dict[int, list[MentionInContext]] = {}
    for item in mentions:
        found.setdefault(id(item.document), []).append(item)
    return list(found.values())


def _places(mentions: Sequence[MentionInContext]) -> list[_Place]:
    documents = {id(item.document): item.document for item in mentions}
    sentences = {own: sentence_ranges(document) for own, document in documents.items()}
    return [_place(item, sentences[id(item.document)]) for item in mentions]


def _place(item: MentionInContext, sentences: Sequence[range]) -> _Place:
    """Of a mention that runs over the end of a sentence, the first part counts."""
    tokens = item.document.tokens
    words = [
        number
        for start, end in item.mention.spans
        for number in range(
            bisect_right(tokens, start, key=lambda token: token[1]),
            bisect_left(tokens, end, key=lambda token: token[0]),
        )
    ] or [min(bisect_left(tokens, item.mention.spans[0]), len(tokens) - 1)]
    sentence = next(each for each in sentences if words[0] in each)
    key = item.document.text, tokens[sentence.start : sentence.stop]
    return _Place(key, sentence, [word for word in words if word in sentence])


def _read_alone(encoder: WindowEncoder, document: Document, sentence: range) -> np.ndarray:
    tokens = document.tokens[sentence.start : sentence.stop]
    start, end = tokens[0][0], tokens[-1][1]
    return encoder.words(document.text[start:end], [(a - start, b - start) for a, b in tokens])


def _shares(place: _Place) -> np.ndarray:
    """Equal weights for the mention's own words."""
    offsets = np.subtract(place.words, place.sentence.start)
    return np.bincount(offsets, minlength=len(place.sentence)) / len(offsets)
