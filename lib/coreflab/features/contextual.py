"""A vector for each mention from a pretrained transformer, computed once and then cached.

Nothing here imports torch or transformers until the cache misses.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.encoders import Encoder, locate_encoder

Layers = Literal["last", "last4", "sentence"]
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
    vectors = _span_features(mentions, located)
    if layers == "last":
        return np.ascontiguousarray(vectors[:, -1])
    if vectors.shape[1] < 4:
        raise CoreflabError(
            f"last4 needs four layers, and {located.name} has {vectors.shape[1]}. Use `last`."
        )
    return vectors.reshape(len(mentions), -1)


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
    places = [(mention.sentence, spans_in_sentence(mention)) for mention in mentions]
    rows = {place: row for row, place in enumerate(sorted(set(places)))}
    wanted: dict[str, list[Spans]] = {}
    for sentence, spans in rows:
        wanted.setdefault(sentence, []).append(spans)

    arrays = cached_arrays(
        "spans", [VERSION, encoder.revision, wanted], lambda: _encode_spans(wanted, encoder)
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


def _encode_spans(wanted: dict[str, list[Spans]], encoder: Encoder) -> Arrays:
    from coreflab.features.pieces import PieceEncoder

    sentences = list(wanted)
    starts = np.cumsum([0, *map(len, wanted.values())])
    means: dict[int, NDArray[np.float32]] = {}
    dropped = np.zeros(starts[-1], dtype=bool)
    for number, pieces, vectors in PieceEncoder(encoder).encode(sentences, layers=4):
        for row, spans in enumerate(wanted[sentences[number]], start=starts[number]):
            inside = pieces.covering(spans)
            dropped[row] = not len(inside)
            means[row] = vectors[inside if len(inside) else pieces.around(spans[0][0])].mean(0)
    return {"vectors": np.stack([means[row] for row in range(len(means))]), "dropped": dropped}
