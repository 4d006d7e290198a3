"""The three families of embeddings that the joint model compares, for a list of mentions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import Document, MentionInContext
from coreflab.errors import warn
from coreflab.features.contextual import mention_features
from coreflab.features.embeddings.elmo_features import (
    ElmoSource,
    elmo_features,
    is_elmo,
    locate_elmo,
)
from coreflab.features.embeddings.static import load_static
from coreflab.features.encoders import Encoder, locate_encoder
from coreflab.features.lexical import content_spans, head_span, narrow_to_heads

Vectors = NDArray[np.float32]
EncoderLayers = Literal["last", "mean4"]

_LOW_COVERAGE = 0.5


@dataclass(frozen=True)
class MentionVectors:
    """A row per mention, and the names of what was loaded. A family left out has width 0."""

    contextual: Vectors
    static: Vectors
    strings: list[str]  # what the character LSTM reads
    static_name: str | None = None
    static_coverage: float | None = None

    @property
    def widths(self) -> tuple[int, int]:
        """Of the contextual and of the static vectors."""
        return self.contextual.shape[1], self.static.shape[1]

    def __getitem__(self, rows: slice) -> Self:
        contextual, static, strings = self.contextual[rows], self.static[rows], self.strings[rows]
        return replace(self, contextual=contextual, static=static, strings=strings)

    def standardised(self, train: slice) -> Self:
        """Both frozen families as unit vectors, after scaling each dimension on the `train` rows.

        An encoder's vectors all lean one way, and a few of GPT-2's dimensions dwarf the rest.
        """
        contextual, static = (_standardised(v, train) for v in (self.contextual, self.static))
        return replace(self, contextual=contextual, static=static)


def embed_mentions(
    mentions: Sequence[MentionInContext],
    *,
    contextual: str | None,
    static: str | None,
    language: str = "en",
    training_documents: Sequence[Document] = (),
    encoder_layers: EncoderLayers = "last",
    encoder_scale: float = 1.0,
) -> MentionVectors:
    """Embed each mention as Barhom et al. do.

    The contextual vector is the head's. The static vector is an event's head, or the mean of an
    entity's content words. The characters are an event's head, or an entity's whole string.
    `contextual` is a transformer's name, `elmo` or `elmo:FOLDER`; for `static`, see `load_static`.
    A transformer gives its last layer or the mean of its last four, and ELMo the mean of its three.
    The contextual vectors are multiplied by `encoder_scale`.
    """
    heads = narrow_to_heads(mentions, language=language)
    strings = [
        head.text if item.mention.kind == "event" else item.text
        for item, head in zip(mentions, heads, strict=True)
    ]
    nothing = np.zeros((len(mentions), 0), np.float32)
    vectors = MentionVectors(nothing, nothing, strings)
    if static is not None:
        words = [_static_words(item, language) for item in mentions]
        table = load_static(static, chain.from_iterable(words), documents=training_documents)
        if table.coverage < _LOW_COVERAGE:
            warn(f"{table.name} lists only {table.coverage:.0%} of the mentions' distinct words.")
        means = np.array([table.mean(row) for row in words], np.float32)
        vectors = replace(
            vectors, static=means, static_name=table.name, static_coverage=table.coverage
        )
    if contextual is not None:
        encoded = _contextual_vectors(heads, contextual, encoder_layers)
        vectors = replace(vectors, contextual=encoder_scale * encoded)
    return vectors


def locate_contextual(source: str) -> ElmoSource | Encoder:
    """The name and revision of a contextual embedding, without loading it."""
    return locate_elmo(source) if is_elmo(source) else locate_encoder(source)


def _contextual_vectors(
    heads: Sequence[MentionInContext], source: str, layers: EncoderLayers
) -> Vectors:
    if is_elmo(source):
        return elmo_features(heads, source)
    if layers == "last":
        return mention_features(heads, source)
    concatenated = mention_features(heads, source, layers="last4")
    return concatenated.reshape(len(heads), 4, -1).mean(axis=1)


def _static_words(item: MentionInContext, language: str) -> list[str]:
    if item.mention.kind == "event":
        spans = [head_span(item, language=language)]
    else:
        spans = content_spans(item, language=language)
    return [word for start, end in spans for word in item.document.text[start:end].split()]


def _standardised(vectors: Vectors, train: slice) -> Vectors:
    """A row of zeros stands for an unknown word, and stays as it is."""
    known = np.count_nonzero(vectors, axis=1) > 0
    sample = vectors[train][known[train]]
    if len(sample) > 1:
        vectors = (vectors - sample.mean(axis=0)) / sample.std(axis=0).clip(min=1e-6)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return np.where(known[:, None], vectors / lengths, 0)
