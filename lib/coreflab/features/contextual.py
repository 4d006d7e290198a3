"""A vector for each mention from a pretrained transformer, computed once and then cached.

Nothing here imports torch or transformers until the cache misses.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.encoders import Encoder, locate_encoder

if TYPE_CHECKING:
    from coreflab.features.pieces import PieceEncoder

Layers = Literal["last", "last4", "sentence"]
SpanLayers = Literal["last", "last4"]
Spans = tuple[Span, ...]

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the vectors."""


def mention_features(
    mentions: Sequence[MentionInContext], encoder: str, *, layers: Layers = "last"
) -> NDArray[np.float32]:
    """A (mentions, width) array from an encoder, given by hub name or folder.

    - `last`: the mean of the span's word pieces in the last layer, encoded in its sentence.
    - `last4`: the same in the last four layers, concatenated with the last one at the end.
    - `sentence`: a sentence encoder's vector of the mention's sentence.

    A discontinuous mention leaves out its gaps. A span of which the tokenizer keeps nothing takes
    the pieces on either side, with a warning.

    Each distinct sentence is encoded once, for `last` and `last4` together. A cache entry belongs
    to the encoder's revision and the whole set of sentences and spans, in any order: so ask for
    all mentions at once, and take rows from the result.
    """
    check_choice("layers", layers, Layers)
    if not mentions:
        raise CoreflabError("There are no mentions to encode. Check the corpus and the kind.")
    located = locate_encoder(encoder)
    if layers == "sentence":
        return _sentence_features(mentions, located)
    return _of_layers(_span_features(mentions, located), layers, located)


class MentionVectors:
    """A function from any mentions to their `mention_features`, for a model to keep.

    Each of the `known` lists of mentions is one entry of the cache. Any other mention is encoded
    when it is asked for, and leaves no trace on disk.
    """

    def __init__(
        self,
        encoder: str,
        *,
        layers: SpanLayers = "last",
        known: Iterable[Sequence[MentionInContext]] = (),
    ) -> None:
        check_choice("layers", layers, SpanLayers)
        self._encoder, self._layers = locate_encoder(encoder), layers
        self._known: dict[tuple[str, Spans], NDArray[np.float32]] = {}
        for mentions in filter(None, known):
            features = mention_features(mentions, encoder, layers=layers)
            self._known.update(zip(map(_place, mentions), features, strict=True))

    def __call__(self, mentions: Sequence[MentionInContext]) -> NDArray[np.float32]:
        """A (mentions, width) array."""
        places = list(map(_place, mentions))
        new = self._encode(sorted({place for place in places if place not in self._known}))
        return np.stack([new[place] if place in new else self._known[place] for place in places])

    @cached_property
    def width(self) -> int:
        some = self._known or self._encode([("a", ((0, 1),))])
        return len(next(iter(some.values())))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_reader"}

    def __deepcopy__(self, _: object) -> "MentionVectors":
        """The copy of a model that keeps its best epoch shares these frozen vectors."""
        return self

    @cached_property
    def _reader(self) -> "PieceEncoder":
        return _load(self._encoder, progress=False)

    def _encode(
        self, places: list[tuple[str, Spans]]
    ) -> dict[tuple[str, Spans], NDArray[np.float32]]:
        if not places:
            return {}
        vectors = _encode_spans(_by_sentence(places), self._reader)["vectors"]
        return dict(zip(places, _of_layers(vectors, self._layers, self._encoder), strict=True))


def _of_layers(
    vectors: NDArray[np.float32], layers: SpanLayers, encoder: Encoder
) -> NDArray[np.float32]:
    if layers == "last":
        return np.ascontiguousarray(vectors[:, -1])
    if vectors.shape[1] < 4:
        raise CoreflabError(
            f"last4 needs four layers, and {encoder.name} has {vectors.shape[1]}. Use `last`."
        )
    return vectors.reshape(len(vectors), -1)


def _place(mention: MentionInContext) -> tuple[str, Spans]:
    """All that a mention's vector depends on."""
    return mention.sentence, spans_in_sentence(mention)


def _by_sentence(places: Iterable[tuple[str, Spans]]) -> dict[str, list[Spans]]:
    wanted: dict[str, list[Spans]] = {}
    for sentence, spans in places:
        wanted.setdefault(sentence, []).append(spans)
    return wanted


def _load(encoder: Encoder, *, progress: bool = True) -> "PieceEncoder":
    from coreflab.features.pieces import PieceEncoder

    return PieceEncoder(encoder, progress=progress)


def spans_in_sentence(mention: MentionInContext) -> Spans:
    """The mention's spans, as offsets into `mention.sentence`."""
    origin = mention.sentence_span[0]
    return tuple((start - origin, end - origin) for start, end in mention.mention.spans)


def _sentence_features(
    mentions: Sequence[MentionInContext], encoder: Encoder
) -> NDArray[np.float32]:
    sentences = [mention.sentence for mention in mentions]
    rows = {sentence: row for row, sentence in enumerate(sorted(set(sentences)))}

    def compute() -> Arrays:
        from coreflab.features.sentences import sentence_vectors

        return {"vectors": sentence_vectors(list(rows), encoder)}

    arrays = cached_arrays("sentences", [VERSION, encoder.revision, list(rows)], compute)
    return arrays["vectors"][[rows[sentence] for sentence in sentences]]


def _span_features(mentions: Sequence[MentionInContext], encoder: Encoder) -> NDArray[np.float32]:
    """A (mentions, layers, width) array of the last four layers, or of all if there are fewer."""
    places = list(map(_place, mentions))
    rows = {place: row for row, place in enumerate(sorted(set(places)))}
    wanted = _by_sentence(rows)
    arrays = cached_arrays(
        "spans", [VERSION, encoder.revision, wanted], lambda: _encode_spans(wanted, _load(encoder))
    )
    order = [rows[place] for place in places]
    dropped = np.flatnonzero(arrays["dropped"][order])
    if len(dropped):
        first = mentions[dropped[0]]
        warn(
            f"The tokenizer of {encoder.name} keeps nothing of {len(dropped)} mention(s), such as "
            f"{first.text!a} at character {first.mention.start} of {first.document.id}. "
            "They take the vectors of the word pieces on either side."
        )
    return arrays["vectors"][order]


def _encode_spans(wanted: dict[str, list[Spans]], reader: "PieceEncoder") -> Arrays:
    sentences = list(wanted)
    starts = np.cumsum([0, *map(len, wanted.values())])
    means: dict[int, NDArray[np.float32]] = {}
    dropped = np.zeros(starts[-1], dtype=bool)
    for number, pieces, vectors in reader.encode(sentences, layers=4):
        for row, spans in enumerate(wanted[sentences[number]], start=starts[number]):
            inside = pieces.covering(spans)
            dropped[row] = not len(inside)
            means[row] = vectors[inside if len(inside) else pieces.around(spans[0][0])].mean(0)
    return {"vectors": np.stack([means[row] for row in range(len(means))]), "dropped": dropped}
