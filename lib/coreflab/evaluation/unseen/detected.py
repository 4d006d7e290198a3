"""A part whose mentions were found in its text, in place of the labelled ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Mention, MentionInContext
from coreflab.errors import CoreflabError
from coreflab.evaluation.overlap import ABSENT
from coreflab.evaluation.responses.heads import match_heads
from coreflab.evaluation.responses.placed import Placed
from coreflab.evaluation.unseen.part import Detection, UnseenPart
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.embeddings.local_files import content_hash
from coreflab.features.lexical import head_span

_DETECTORS = {"en": "version2", "nl": "dutch"}
"""English keeps to one file, so that results do not move with the default model."""
_VERSION = 1
"""Part of every cache key. Raise it with any change that moves what is found."""


def detector_revision(language: str) -> str:
    """A hash of the shipped weights that find the mentions of this language."""
    if language not in _DETECTORS:
        raise CoreflabError(
            f"`mentions: predicted` needs a detector, and none ships for the language "
            f"{language!r}. Use `mentions: gold`."
        )
    return content_hash([_weights(language)])


def _weights(language: str) -> Path:
    path = files("coreflab") / "resolve" / "weights" / f"{_DETECTORS[language]}.safetensors"
    return Path(str(path))


def with_detected_mentions(part: UnseenPart) -> UnseenPart:
    """The part with what the shipped detector finds in its plain text. That is cached."""

    def compute() -> Arrays:
        from coreflab.resolve.detection import detect_mentions  # torch is slow to import

        found = detect_mentions(part.documents, _weights(part.language))
        fields = [[(*m.spans[0], m.kind, m.type, m.head) for m in own] for own in found]
        return {"mentions": np.frombuffer(json.dumps(fields).encode(), np.uint8)}

    texts = [(document.text, document.annotated) for document in part.documents]
    inputs = [_VERSION, detector_revision(part.language), texts]
    stored = json.loads(cached_arrays("detected", inputs, compute)["mentions"].tobytes())
    found = {
        document.id: [
            Mention(((start, end),), kind, type=type_, head=tuple(head) if head else None)
            for start, end, kind, type_, head in fields
        ]
        for document, fields in zip(part.documents, stored, strict=True)
    }
    return with_found_mentions(part, found)


def with_found_mentions(part: UnseenPart, found: Mapping[str, Sequence[Mention]]) -> UnseenPart:
    """The part with these mentions of each document, less those that its key cannot judge.

    Those are of a kind that the part lacks, or start outside a document's `annotated` ranges, or
    are marked without a chain. A span that either side marks twice counts once.
    """
    once = [replace(d, mentions=_each_span_once(d.mentions)) for d in part.documents]
    labelled = UnseenPart.of(once, part.topic_of, language=part.language)
    kinds = {item.mention.kind for item in labelled.mentions}
    judged = [
        MentionInContext(document, mention)
        for document in once
        for mention in _each_span_once(found.get(document.id, ()))
        if mention.kind in kinds and _is_judged(mention, document)
    ]
    by_span, by_head = _partners(labelled, judged)

    own: dict[str, list[Mention]] = {document.id: [] for document in once}
    for row, (item, partner) in enumerate(zip(judged, by_head.tolist(), strict=True)):
        chain = f"spurious {row}" if partner == ABSENT else f"key {labelled.key[partner]}"
        own[item.document.id].append(replace(item.mention, chain=chain))
    documents = [replace(document, mentions=tuple(own[document.id])) for document in once]
    detected = UnseenPart.of(documents, part.topic_of, language=part.language)
    return replace(detected, detection=Detection(labelled, by_span, by_head))


def _each_span_once(mentions: Sequence[Mention]) -> tuple[Mention, ...]:
    """The last mention of each span and kind that has a chain, or else the first."""
    kept: dict[object, Mention] = {}
    for mention in mentions:
        if mention.chain is not None or (mention.spans, mention.kind) not in kept:
            kept[mention.spans, mention.kind] = mention
    return tuple(kept.values())


def _is_judged(mention: Mention, document: Document) -> bool:
    chains = {marked.chain for marked in document.mentions if marked.spans == mention.spans}
    if chains == {None}:
        return False
    ranges = document.annotated
    return ranges is None or any(start <= mention.start < end for start, end in ranges)


def _partners(labelled: UnseenPart, found: Sequence[MentionInContext]) -> tuple[Indices, Indices]:
    """Each found mention's position among the labelled ones, by span and by head."""
    numbers = {document.id: number for number, document in enumerate(labelled.documents)}

    def placed(item: MentionInContext) -> Placed:
        head = head_span(item, language=labelled.language)
        return Placed(numbers[item.document.id], item.mention.spans, item.mention.kind, None, head)

    key, response = list(map(placed, labelled.mentions)), list(map(placed, found))
    row_at = {mention.typed_place: row for row, mention in enumerate(key)}
    by_span = np.array([row_at.get(m.typed_place, ABSENT) for m in response], np.int64)

    # A mention with the right span is right, whatever its head. The others pair off by theirs.
    by_head, taken = by_span.copy(), set(by_span.tolist())
    for kind in {mention.kind for mention in key}:
        missed = [m for row, m in enumerate(key) if m.kind == kind and row not in taken]
        rows = [n for n, m in enumerate(response) if m.kind == kind and by_span[n] == ABSENT]
        matched = match_heads(missed, [response[row] for row in rows])
        by_head[rows] = [row_at.get(mention.typed_place, ABSENT) for mention in matched]
    return by_span, by_head
