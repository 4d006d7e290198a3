"""The data model that every format is read into: a corpus of documents with mentions."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Kind = Literal["event", "entity"]
KINDS: tuple[Kind, ...] = ("event", "entity")
PLURALS: dict[Kind, str] = {"event": "Events", "entity": "Entities"}
METRIC_PREFIXES: dict[Kind, str] = {"event": "", "entity": "entity_"}

ARTICLE_FIELDS = ("title", "date", "url", "meta")
"""The fields of a `Document` that describe it as an article."""

EditedRole = Literal["news", "planned", "background", "removed"]

Span = tuple[int, int]
"""Character offsets into a document's text, end exclusive."""


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of text, or several in reading order when the mention is discontinuous.

    Chain ids hold across documents, and inside one kind: an event and an entity never corefer.
    A mention without a chain is unlabelled, which is not the same as a singleton. `confidence`,
    from 0 to 1, is how sure the model that gave the mention its chain was.
    """

    spans: tuple[Span, ...]
    kind: Kind = "entity"
    chain: str | None = None
    id: str | None = None
    type: str | None = None
    head: Span | None = None
    confidence: float | None = None

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]


@dataclass(frozen=True, slots=True, order=True)
class Place:
    """Where a mention is in a corpus."""

    document: str
    start: int
    end: int
    kind: Kind


@dataclass(frozen=True, slots=True, order=True)
class Decision:
    """A person's ruling that two mentions are the same thing, or different things."""

    left: Place
    right: Place
    is_same: bool

    @property
    def pair(self) -> frozenset[Place]:
        return frozenset((self.left, self.right))


@dataclass(frozen=True, slots=True)
class Move:
    """A person's ruling that a document is in the story of the document `beside`.

    It names a document because a fresh run numbers the stories anew. One that is beside itself
    begins a story of its own. `name` is the story's name, if that is more than a number.
    """

    document: str
    beside: str
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    """A person's change to the timeline row of the event that is mentioned at `place`.

    `date` is a day, a month or a year in ISO 8601. What is `None` is left to the resolver. Where
    one event has several edits, the one with the highest `number` has the last word.
    """

    place: Place
    number: int = 1
    label: str | None = None
    date: str | None = None
    role: EditedRole | None = None

    def after(self, earlier: "Edit") -> "Edit":
        """This edit, with what an earlier one changed and it does not."""
        label, date = self.label or earlier.label, self.date or earlier.date
        return Edit(self.place, self.number, label, date, self.role or earlier.role)


Ruling = Decision | Move | Edit


@dataclass(frozen=True, slots=True)
class Document:
    """A text and what is known about it. Ranges are sorted, and empty where none are known.

    `topic` groups the documents that are resolved together (on ECB+ a subtopic), and
    `coarse_topic` groups topics. `annotated` is where the mentions are complete; `None` means
    everywhere. An article may have a `title`, which is no part of its text, a `date` in ISO 8601,
    a `url`, and `meta`, the other values that its file gave it.

    The resolver records the `language` of the text, and in `unresolved` why it passed the document
    over, if it did. `decisions` are those whose left mention is in this document. With its `move`
    and its `edits`, they are all that a person has ruled on it.
    """

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    topic: str | None = None
    coarse_topic: str | None = None
    split: str | None = None
    tokens: tuple[Span, ...] = ()
    sentences: tuple[Span, ...] = ()
    annotated: tuple[Span, ...] | None = None
    title: str | None = None
    date: str | None = None
    url: str | None = None
    meta: Mapping[str, Any] | None = field(default=None, hash=False)
    language: str | None = None
    unresolved: str | None = None
    decisions: tuple[Decision, ...] = ()
    move: Move | None = None
    edits: tuple[Edit, ...] = ()

    @property
    def rulings(self) -> tuple[Ruling, ...]:
        return (*self.decisions, *filter(None, [self.move]), *self.edits)


@dataclass(frozen=True, slots=True)
class MentionInContext:
    """A mention together with its document: what features and models work on."""

    document: Document
    mention: Mention

    @property
    def text(self) -> str:
        """The mention's words; the parts of a discontinuous one are joined by a space."""
        return " ".join(self.document.text[start:end] for start, end in self.mention.spans)

    @property
    def place(self) -> Place:
        return Place(self.document.id, self.mention.start, self.mention.end, self.mention.kind)

    @property
    def sentence_span(self) -> Span:
        """The sentences that the mention touches, or the whole text if it has no sentences."""
        sentences, start, end = self.document.sentences, self.mention.start, self.mention.end
        if not sentences:
            return 0, len(self.document.text)
        first = bisect_right(sentences, start, key=lambda span: span[1])
        last = bisect_left(sentences, end, key=lambda span: span[0]) - 1
        if first > last:
            return start, end
        return min(start, sentences[first][0]), max(end, sentences[last][1])

    @property
    def sentence(self) -> str:
        start, end = self.sentence_span
        return self.document.text[start:end]


@dataclass(frozen=True)
class Corpus:
    """Documents under a name. The name goes into run records, so it is never a path."""

    name: str
    documents: tuple[Document, ...]

    def mentions(self, kind: Kind | None = None) -> list[MentionInContext]:
        """The mentions of one kind, or all, in the corpus's order."""
        return [
            MentionInContext(document, mention)
            for document in self.documents
            for mention in document.mentions
            if kind in (None, mention.kind)
        ]

    def decisions(self) -> list[Decision]:
        return [decision for document in self.documents for decision in document.decisions]

    def rulings(self) -> list[Ruling]:
        return [ruling for document in self.documents for ruling in document.rulings]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a model or a protocol can see; the name and mention ids are not."""
        digest = hashlib.sha256()
        for d in self.documents:
            mentions = [(m.spans, m.kind, m.chain, m.type, m.head) for m in d.mentions]
            labels = (d.topic, d.coarse_topic, d.split)
            ranges = (d.tokens, d.sentences, d.annotated)
            digest.update(json.dumps((d.id, d.text, mentions, labels, ranges)).encode())
            if d.title or d.date:  # a corpus without them keeps the hash that its runs logged
                digest.update(json.dumps((d.title, d.date)).encode())
        return digest.hexdigest()[:16]


def chain_numbers(mentions: Sequence[MentionInContext]) -> list[int]:
    """Number each mention's chain from 0, by first appearance. Unlabelled mentions stand alone."""
    numbers: dict[object, int] = {}
    return [
        numbers.setdefault(row if m.chain is None else (m.kind, m.chain), len(numbers))
        for row, m in enumerate(item.mention for item in mentions)
    ]


def sentence_numbers(mentions: Sequence[MentionInContext]) -> list[int]:
    """Number each mention's sentence from 0, by first appearance."""
    numbers: dict[object, int] = {}
    return [numbers.setdefault((m.document.id, m.sentence_span), len(numbers)) for m in mentions]
