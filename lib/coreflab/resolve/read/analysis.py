"""An analysis: all that the later stages know of one article, and how it is made.

This is the only stage that runs the encoder, and it needs no other article.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from sys import intern
from typing import Any, Self

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import Document, Mention
from coreflab.corpus.tokens import shared_span, tokenise
from coreflab.device import cpu_has_bfloat16
from coreflab.features.cache import Arrays
from coreflab.features.windows import WindowEncoder
from coreflab.resolve.read.compression import Codes, Compression
from coreflab.resolve.read.genders import GenderAxis
from coreflab.resolve.read.model import ArticleModel
from coreflab.resolve.read.words import Words

VERSION = 1
"""Part of every cache key. Raise it with any change that moves an analysis."""

NO_ANTECEDENT = -1


@dataclass(frozen=True)
class ArticleChains:
    """Mentions with their heads and types, and the link that each entity makes inside the article.

    Events have no antecedents here: their links are all left to stage 3.
    """

    mentions: tuple[Mention, ...]
    antecedents: Indices  # a mention's number, or NO_ANTECEDENT
    probabilities: Floats  # of that choice

    @classmethod
    def unlinked(cls, mentions: Sequence[Mention]) -> Self:
        size = len(mentions)
        return cls(tuple(mentions), np.full(size, NO_ANTECEDENT), np.ones(size, np.float32))

    def links(self) -> Indices:
        """(mention, antecedent) pairs, the surest first."""
        linked = np.flatnonzero(self.antecedents != NO_ANTECEDENT)
        linked = linked[np.argsort(-self.probabilities[linked], kind="stable")]
        return np.column_stack([linked, self.antecedents[linked]])

    def arrays(self, prefix: str) -> Arrays:
        fields = [(m.spans, m.kind, m.type, m.head) for m in self.mentions]
        return {
            f"{prefix}_mentions": np.frombuffer(json.dumps(fields).encode(), np.uint8),
            f"{prefix}_antecedents": self.antecedents,
            f"{prefix}_probabilities": self.probabilities,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str) -> Self:
        mentions = tuple(starmap(_mention, json.loads(arrays[f"{prefix}_mentions"].tobytes())))
        return cls(mentions, arrays[f"{prefix}_antecedents"], arrays[f"{prefix}_probabilities"])

    def subset(self, numbers: Sequence[int]) -> Self:
        """Just these mentions. One whose antecedent is left out links to the next one kept."""
        new_number = {old: new for new, old in enumerate(numbers)} | {NO_ANTECEDENT: NO_ANTECEDENT}
        antecedents = []
        for number in numbers:
            antecedent = int(self.antecedents[number])
            while antecedent not in new_number:
                antecedent = int(self.antecedents[antecedent])
            antecedents.append(new_number[antecedent])
        mentions = tuple(self.mentions[number] for number in numbers)
        return type(self)(mentions, np.array(antecedents, np.int64), self.probabilities[[*numbers]])


@dataclass(frozen=True)
class Analysis:
    """All that the later stages know of an article.

    `wanted` are the mentions to resolve: the marked ones in their order, or else the `found` ones.
    The found ones always serve as context, such as the participants of a marked event.
    """

    document: Document  # tokenised, with the labels that it came with
    wanted: ArticleChains
    found: ArticleChains
    codes: Codes  # (words, 3, components)

    @property
    def wants_whole_text(self) -> bool:
        """Whether most of the found entities are wanted, and not only a few of them, as in ECB+."""
        wanted = {mention.spans for mention in self.wanted.mentions}
        is_wanted = [m.spans in wanted for m in self.found.mentions if m.kind == "entity"]
        return 2 * sum(is_wanted) >= len(is_wanted)

    def arrays(self) -> Arrays:
        return {
            **self.found.arrays("found"),
            **({} if self.wanted is self.found else self.wanted.arrays("wanted")),
            "codes": self.codes,
        }

    @classmethod
    def from_arrays(cls, document: Document, arrays: Arrays) -> Self:
        wanted = found = ArticleChains.from_arrays(arrays, "found")
        if "wanted_mentions" in arrays:
            wanted = ArticleChains.from_arrays(arrays, "wanted")
        return cls(document, wanted, found, arrays["codes"])


@dataclass(frozen=True)
class Analyser:
    encoder: WindowEncoder
    model: ArticleModel
    compression: Compression
    language: str

    def words(self, document: Document) -> Words:
        """Of a document with marked mentions, only the windows that hold one are read."""
        document = tokenise(document, language=self.language, headlines=True)
        vectors = self.encoder.read(document, marked_only=bool(document.mentions))
        return Words(document, vectors, self.language)

    def __call__(self, document: Document) -> Analysis:
        words = self.words(document)
        wanted = found = self.chains(words, self.model.find_mentions(words))
        if document.mentions:
            bare = [Mention(mention.spans, mention.kind) for mention in words.document.mentions]
            wanted = self.chains(words, self.model.describe(words, bare))
        return Analysis(words.document, wanted, found, self.compression.encode(words.states))

    def chains(self, words: Words, mentions: Sequence[Mention]) -> ArticleChains:
        """The links among mentions that have their heads and types."""
        chains = ArticleChains.unlinked(mentions)
        entities = np.flatnonzero([mention.kind == "entity" for mention in mentions])
        if len(entities):
            genders = self._genders if self.model.settings.name_genders else None
            own = [mentions[n] for n in entities.tolist()]
            chosen = self.model.antecedents(words, own, genders)
            has_none = chosen.best < 0
            chains.antecedents[entities] = np.where(has_none, NO_ANTECEDENT, entities[chosen.best])
            chains.probabilities[entities] = chosen.probability
        return chains

    @cached_property
    def _genders(self) -> GenderAxis:
        return GenderAxis.of(self.encoder, self.model.detector.standardise, self.language)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the model and of all else, besides the article, that moves an analysis."""
        encoder = self.encoder.encoder.revision, self.encoder.depth, cpu_has_bfloat16()
        digest = hashlib.sha256(
            repr((VERSION, encoder, self.language, self.model.settings)).encode()
        )
        for part in (self.model, self.compression):
            for tensor in part.state_dict().values():
                digest.update(tensor.numpy().tobytes())
        return digest.hexdigest()

    def cache_key(self, document: Document) -> list[Any]:
        """All that a tokenised document's analysis depends on: not its id, date or chains."""
        marked = [(mention.spans, mention.kind) for mention in document.mentions]
        return [self.fingerprint, document.text, document.tokens, document.sentences, marked]


def _mention(
    spans: list[list[int]], kind: str, type_: str | None, head: list[int] | None
) -> Mention:
    """From JSON. A collection's mentions all stay in memory, so they share what they can."""
    return Mention(
        tuple(starmap(shared_span, spans)),
        "event" if kind == "event" else "entity",
        type=type_ and intern(type_),
        head=shared_span(*head) if head else None,
    )
