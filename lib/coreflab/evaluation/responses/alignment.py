"""Finding which mentions of a response are which mentions of the key, across formats.

A mention is known by its *place*: its document, and the letters of the key's text that it covers.
`align` gives every mention its place, and `label` then turns the chains into arrays of numbers.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Kind
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import ChainScope
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.overlap import label_mentions
from coreflab.evaluation.responses.heads import match_heads, without_singletons
from coreflab.evaluation.responses.pairing import pair_documents
from coreflab.evaluation.responses.placed import KeyPlace, Placed, merge_spans, place_mentions
from coreflab.evaluation.responses.texts import Text, find_mapping, first_difference

Match = Literal["exact", "head"]
"""What two mentions must share to be the same: all their words, or their head word."""


@dataclass(frozen=True)
class Side:
    """A key or a response. `name` is for messages: "key gold.conll"."""

    name: str
    documents: Sequence[Document]
    chain_scope: ChainScope = "corpus"
    contiguous: bool = False  # its format has no way to write a gap in a mention

    def only(self, kind: Kind | None) -> Self:
        """The same documents with the mentions of one kind, or with all."""
        documents = [
            replace(d, mentions=tuple(m for m in d.mentions if kind in (None, m.kind)))
            for d in self.documents
        ]
        return replace(self, documents=documents)


@dataclass(frozen=True)
class Labels:
    """For each mention that any side has: its document in the key, and its chain on each side."""

    documents: Indices
    chains: list[Indices]


def align(
    key: Side, *responses: Side, match: Match = "exact", singletons: bool = True
) -> list[list[Placed]]:
    """The mentions to score on each side, the key's first.

    The key decides what can be judged: a response's mentions in other documents, outside the
    annotated ranges, or on a mention that the key leaves unlabelled are left out, with a warning.
    """
    sides = [key, *responses]
    key_texts = [Text.without_empty_nodes(document) for document in key.documents]
    placed = [_place_key(key_texts)]
    placed += [_place_response(key_texts, key, response) for response in responses]
    if any(side.contiguous for side in sides):
        placed = _close_gaps(placed)
    if match == "head":
        placed = _match_by_head(sides, placed, singletons=singletons)

    key_mentions, *responses_mentions = placed
    labelled = [mention for mention in key_mentions if mention.chain is not None]
    if count := len(key_mentions) - len(labelled):
        warn(f"The {key.name} has {count} mention(s) without a chain, which are not scored.")
    coverage = _KeyCoverage(key_texts, key_mentions)
    aligned = [labelled]
    for response, mentions in zip(responses, responses_mentions, strict=True):
        aligned.append(_chainless_as_singletons(response, coverage.scorable(response, mentions)))
    return aligned


def label(sides: Sequence[Sequence[Placed]]) -> tuple[Labels, list[int]]:
    """Number the chains of aligned sides, and count the repeated mentions that each side had.

    Kinds are not compared, since many formats have none, except to tell apart an event and an
    entity on the same words.
    """
    key = sides[0]
    key_kinds = {mention.place: mention.kind for mention in key}
    both_kinds_in_key = _places_with_both_kinds(key)
    chains_of_sides = []
    for side in sides:  # each against the key alone, so that no response moves another's score
        both_kinds_in_side = _places_with_both_kinds(side)
        chains: dict[Hashable, list[KeyPlace]] = defaultdict(list)
        for mention in side:
            place = mention.place
            is_extra_kind = place in both_kinds_in_side and mention.kind != key_kinds.get(place)
            if place in both_kinds_in_key or is_extra_kind:
                place = mention.typed_place
            chains[mention.kind, mention.chain].append(place)
        chains_of_sides.append(chains.values())
    places, chain_numbers, repeats = label_mentions(chains_of_sides)
    documents = np.array([place.document for place in places], np.int64)
    return Labels(documents, chain_numbers), repeats


def first_repeat(side: Sequence[Placed]) -> Placed | None:
    """The first mention that a side has for the second time."""
    seen = set()
    for mention in side:
        if mention.typed_place in seen:
            return mention
        seen.add(mention.typed_place)
    return None


class _KeyCoverage:
    """Where the key knows the answer, so that a response's mention can be called right or wrong."""

    def __init__(self, texts: Sequence[Text], mentions: Sequence[Placed]) -> None:
        self._labelled = {mention.place for mention in mentions if mention.chain is not None}
        self._unlabelled = {mention.place for mention in mentions} - self._labelled
        # A document that is annotated throughout has no entry.
        self._annotated_ranges = {
            number: merge_spans([text.span(span) for span in text.document.annotated])
            for number, text in enumerate(texts)
            if text.document.annotated is not None
        }

    def scorable(self, response: Side, mentions: Sequence[Placed]) -> list[Placed]:
        candidates = [mention for mention in mentions if mention.place not in self._unlabelled]
        covered = [mention for mention in candidates if self._covers(mention)]
        if count := len(candidates) - len(covered):
            warn(
                f"The {response.name} has {count} mention(s) outside the key's annotated ranges, "
                "which are not scored."
            )
        return covered

    def _covers(self, mention: Placed) -> bool:
        ranges = self._annotated_ranges.get(mention.document)
        if ranges is None or mention.place in self._labelled:
            return True
        return any(start <= mention.start and mention.end <= end for start, end in ranges)


def _place_key(texts: Sequence[Text]) -> list[Placed]:
    placed = []
    for number, text in enumerate(texts):
        placed += place_mentions(text.document, number, to_key=text.span)
    return placed


def _place_response(key_texts: Sequence[Text], key: Side, response: Side) -> list[Placed]:
    texts = [Text.without_empty_nodes(document) for document in response.documents]
    pairs = pair_documents(key_texts, texts, key_name=key.name, response_name=response.name)
    placed = []
    ids_by_caveat = defaultdict(list)
    for number, text in pairs.items():
        if not text.letters and not text.document.mentions:
            continue  # an empty block: the key's mentions are missed
        key_text = key_texts[number]
        mapping = find_mapping(text, key_text)
        if mapping is None:
            in_key, in_response = first_difference(key_text, text)
            raise CoreflabError(
                f"Cannot align the document {quote(key_text.document.id)}: the {key.name} has "
                f"{in_key} where the {response.name} has {in_response}. Give both the same text, "
                "however it is spaced or tokenised. A file without words needs as many tokens."
            )
        if mapping.caveat:
            ids_by_caveat[mapping.caveat].append(key_text.document.id)
        placed += place_mentions(text.document, number, to_key=mapping.carry)
    for caveat, ids in ids_by_caveat.items():
        warn(
            f"The text of the {response.name} differs from the key's in {len(ids)} document(s), "
            f"first {quote(ids[0])}. {caveat}"
        )
    return placed


def _close_gaps(placed: list[list[Placed]]) -> list[list[Placed]]:
    """Make each discontinuous mention one span, from its first letter to its last."""
    discontinuous = {m.place for mentions in placed for m in mentions if len(m.extent) > 1}
    if discontinuous:
        warn(
            f"{len(discontinuous)} discontinuous mention(s) are matched by their first and last "
            "word, because the format of one file cannot hold a gap."
        )
    return [[m._replace(extent=((m.start, m.end),)) for m in mentions] for mentions in placed]


def _match_by_head(
    sides: Sequence[Side], placed: list[list[Placed]], *, singletons: bool
) -> list[list[Placed]]:
    for side, mentions in zip(sides, placed, strict=True):
        if count := sum(mention.head is None for mention in mentions):
            warn(
                f"The {side.name} gives no head for {count} mention(s) of several words, "
                "which are matched by their whole span."
            )
    if not singletons:
        placed = [without_singletons(mentions) for mentions in placed]
    key, *responses = placed
    return [key, *(match_heads(key, response) for response in responses)]


def _chainless_as_singletons(response: Side, mentions: Sequence[Placed]) -> list[Placed]:
    if count := sum(mention.chain is None for mention in mentions):
        warn(f"The {response.name} has {count} mention(s) without a chain; each stands alone.")
    return [m._replace(chain=m.typed_place) if m.chain is None else m for m in mentions]


def _places_with_both_kinds(side: Sequence[Placed]) -> set[KeyPlace]:
    """The places that hold both an event and an entity."""
    distinct = {(mention.place, mention.kind) for mention in side}
    kinds_at = Counter(place for place, _ in distinct)
    return {place for place, count in kinds_at.items() if count > 1}
