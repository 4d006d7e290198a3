"""Finding which mentions of a response are which mentions of the key, across formats.

A mention is known by its document, and by the letters of the key's text that it covers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Kind, Span
from coreflab.corpus.formats.corefud import ZERO
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import ChainScope
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.overlap import label_mentions
from coreflab.evaluation.responses.heads import match_heads, without_singletons
from coreflab.evaluation.responses.placed import Placed
from coreflab.evaluation.responses.texts import Text, find_bridge, first_difference

Match = Literal["exact", "head"]
"""What two mentions must share to be the same: all their words, or their head word."""

_QUOTED_CHARACTERS = 200
# What tools add to a document's name: the file's extension, and zeros before the part's number.
_ID_PADDING = re.compile(r"\.(txt|xml|tsv|conllu?)$|_0+$|(?<=_)0+(?=[0-9]+$)")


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
    texts = [_text(document) for document in key.documents]
    sides = [
        [m for number, text in enumerate(texts) for m in _place(number, text, text.span)],
        *(_place_response(texts, key, response) for response in responses),
    ]
    if any(side.contiguous for side in (key, *responses)):
        sides = _close_gaps(sides)
    if match == "head":
        for side, mentions in zip((key, *responses), sides, strict=True):
            if count := sum(m.head is None for m in mentions):
                warn(
                    f"The {side.name} gives no head for {count} mention(s) of several words, "
                    "which are matched by their whole span."
                )
        sides = sides if singletons else [without_singletons(side) for side in sides]
        sides = [sides[0], *(match_heads(sides[0], side) for side in sides[1:])]

    labelled = {m.place for m in sides[0] if m.chain is not None}
    unknown = {m.place for m in sides[0]} - labelled
    if count := sum(m.chain is None for m in sides[0]):
        warn(f"The {key.name} has {count} mention(s) without a chain, which are not scored.")
    annotated = [
        None if t.document.annotated is None else _join(list(map(t.span, t.document.annotated)))
        for t in texts
    ]

    def is_judged(m: Placed) -> bool:
        ranges = annotated[m.document]
        if ranges is None or m.place in labelled:
            return True
        return any(start <= m.extent[0][0] and m.extent[-1][1] <= end for start, end in ranges)

    aligned = [[m for m in sides[0] if m.chain is not None]]
    for response, mentions in zip(responses, sides[1:], strict=True):
        known = [m for m in mentions if m.place not in unknown]
        judged = [m for m in known if is_judged(m)]
        if count := len(known) - len(judged):
            warn(
                f"The {response.name} has {count} mention(s) outside the key's annotated ranges, "
                "which are not scored."
            )
        if count := sum(m.chain is None for m in judged):
            warn(f"The {response.name} has {count} mention(s) without a chain; each stands alone.")
        aligned.append([m._replace(chain=m.typed_place) if m.chain is None else m for m in judged])
    return aligned


def label(sides: Sequence[Sequence[Placed]]) -> tuple[Labels, list[int]]:
    """Number the chains of aligned sides, and count the repeated mentions that each side had.

    Kinds are not compared, since many formats have none, except to tell apart an event and an
    entity on the same words.
    """
    key_kinds = {m.place: m.kind for m in sides[0]}
    in_key, chained = _ambiguous(sides[0]), []
    for side in sides:  # each against the key alone, so that no response moves another's score
        chains, own = defaultdict(list), _ambiguous(side)
        for m in side:
            typed = m.place in in_key or (m.place in own and m.kind != key_kinds.get(m.place))
            chains[m.kind, m.chain].append(m.typed_place if typed else m.place)
        chained.append(chains.values())
    mentions, labels, repeats = label_mentions(chained)
    return Labels(np.array([m[0] for m in mentions], np.int64), labels), repeats


def first_repeat(side: Sequence[Placed]) -> Placed | None:
    """The first mention that a side has for the second time."""
    seen = set()
    for m in side:
        if m.typed_place in seen:
            return m
        seen.add(m.typed_place)
    return None


def _ambiguous(side: Sequence[Placed]) -> set[Hashable]:
    """The places that hold both an event and an entity."""
    kinds = Counter(place for place, _ in {(m.place, m.kind) for m in side})
    return {place for place, count in kinds.items() if count > 1}


def _text(document: Document) -> Text:
    """Empty nodes are blanked: each file shows only those that it takes for mentions."""
    if ZERO not in document.text:
        return Text(document)
    text = document.text.replace(ZERO, " ")
    tokens = tuple(token for token in document.tokens if text[slice(*token)].strip())
    return Text(replace(document, text=text, tokens=tokens))


def _place(number: int, text: Text, convert: Callable[[Span], Span]) -> list[Placed]:
    """A mention without letters is known by the letter after it, and by its rank at that place."""
    placed = []
    ranks: dict[int, dict[int, int]] = defaultdict(dict)
    for m in text.document.mentions:
        extent = _join(list(map(convert, m.spans)))
        words = text.document.text[m.start : m.end]
        head = m.head or (m.spans[0] if len(words.split(maxsplit=1)) == 1 else None)
        head = head and convert(head)
        if not words.strip():
            start = extent[0][0]
            extent = ((start, start - ranks[start].setdefault(m.start, len(ranks[start]))),)
            head = extent[0]
        placed.append(Placed(number, extent, m.kind, m.chain, head, words[:_QUOTED_CHARACTERS]))
    return placed


def _join(spans: Sequence[Span]) -> tuple[Span, ...]:
    """Merge the sorted spans that only white space kept apart."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return tuple(joined)


def _close_gaps(sides: list[list[Placed]]) -> list[list[Placed]]:
    if count := len({m.place for side in sides for m in side if len(m.extent) > 1}):
        warn(
            f"{count} discontinuous mention(s) are matched by their first and last word, because "
            "the format of one file cannot hold a gap."
        )
    return [[m._replace(extent=((m.extent[0][0], m.extent[-1][1]),)) for m in s] for s in sides]


def _place_response(texts: Sequence[Text], key: Side, response: Side) -> list[Placed]:
    placed: list[Placed] = []
    inexact: dict[str, list[str]] = defaultdict(list)
    for number, theirs in _pair_documents(texts, key, response).items():
        if not theirs.letters and not theirs.document.mentions:
            continue  # an empty block: the key's mentions are missed
        ours = texts[number]
        bridge = find_bridge(theirs, ours)
        if bridge is None:
            here, there = first_difference(ours, theirs)
            raise CoreflabError(
                f"Cannot align the document {quote(ours.document.id)}: the {key.name} has {here} "
                f"where the {response.name} has {there}. Give both the same text, however it is "
                "spaced or tokenised, or the same number of tokens."
            )
        if bridge.caveat:
            inexact[bridge.caveat].append(ours.document.id)
        placed += _place(number, theirs, bridge.carry)
    for caveat, ids in inexact.items():
        warn(
            f"The text of the {response.name} differs from the key's in {len(ids)} document(s), "
            f"first {quote(ids[0])}. {caveat}"
        )
    return placed


def _letters(text: Text) -> str:
    return text.letters


def _bare_id(text: Text) -> str:
    return _ID_PADDING.sub("", text.document.id)


def _pair_documents(texts: Sequence[Text], key: Side, response: Side) -> Mapping[int, Text]:
    """The response's document for each of the key's: by id, by text, or by a similar id."""
    left = {document.id: _text(document) for document in response.documents}
    if len(texts) == len(left) == 1:
        return dict(enumerate(left.values()))
    pairs = {n: left.pop(t.document.id) for n, t in enumerate(texts) if t.document.id in left}
    for name_of in (_letters, _bare_id):
        alike: dict[str, tuple[list[int], list[Text]]] = defaultdict(lambda: ([], []))
        for number, text in enumerate(texts):
            if number not in pairs:
                alike[name_of(text)][0].append(number)
        for text in left.values():
            alike[name_of(text)][1].append(text)
        for numbers, theirs in alike.values():
            if len(numbers) == len(theirs) == 1:
                pairs[numbers[0]] = left.pop(theirs[0].document.id)

    missing = [text.document.id for n, text in enumerate(texts) if n not in pairs]
    if missing and left and not pairs:
        raise CoreflabError(
            f"The {key.name} and the {response.name} have no document in common, by id or by "
            f"text: the key starts with {quote(missing[0])} and the response with "
            f"{quote(next(iter(left)))}. Give both the same documents under the same ids. A file "
            "that lists a whole corpus as one document needs a key of the same layout."
        )
    if missing:
        warn(
            f"The {response.name} lacks {len(missing)} of the key's {len(texts)} documents, first "
            f"{quote(missing[0])}. Their mentions count as missed."
        )
    if left:
        warn(
            f"The {response.name} has {len(left)} document(s) that the key lacks, first "
            f"{quote(next(iter(left)))}. They are not scored."
        )
    return dict(sorted(pairs.items()))
