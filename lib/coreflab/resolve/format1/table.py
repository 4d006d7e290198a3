"""Documents read into a table of mentions: all that the pair scorer sees of them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices
from coreflab.corpus.documents import Document, Kind, MentionInContext
from coreflab.features.lexical import head_span
from coreflab.features.windows import States
from coreflab.resolve.format1.detector import Detector
from coreflab.resolve.format1.encoder import FIRST, LAST, UPPER, WordEncoder
from coreflab.resolve.format1.passages import Passage, passages
from coreflab.resolve.format1.wording import Wording

VIEWS = (
    *("span_low", "span_high", "span_top", "head_low", "head_high"),
    *("left", "right", "around", "passage", "phrase"),
)
"""A mention's vectors: its words and its head in several layers, the words on either side of it,
its whole passage, and its string read alone."""

WORDS_AT_ONCE = 30_000

_FADING = 0.75  # what a word counts for, beside its neighbour nearer the mention


@dataclass(frozen=True)
class MentionTable:
    """The first `size` rows are the mentions to resolve, in the order of their documents.

    The rest are only context: detected mentions of a kind that the documents do not mark.
    """

    mentions: list[MentionInContext]
    size: int
    documents: Indices  # each row's document
    passages: Indices  # each row's passage; these numbers rise through the documents
    extents: Indices  # (rows, 2) character offsets
    is_event: NDArray[np.bool_]
    views: States  # (rows, views, width)
    wording: Wording

    @classmethod
    def read(
        cls,
        documents: Sequence[Document],
        encoder: WordEncoder,
        *,
        rarity: NDArray[np.float32],
        language: str,
        detector: Detector | None = None,
        plain: Collection[int] = (),
        context: Collection[Kind] = (),
    ) -> Self | None:
        """Encode tokenised documents; `None` if they turn out to have no mention.

        The `detector` finds the mentions of the documents whose numbers are in `plain`. In the
        others only passages with a mention are read, and it adds those of the `context` kinds.
        """
        wanted = [
            (number, passage)
            for number, document in enumerate(documents)
            for passage in passages(document)
            if passage.mentions or number in plain
        ]
        rows = []
        for place, passage, states in encoded([passage for _, passage in wanted], encoder):
            number = wanted[place][0]
            marked = [(n, passage.document.mentions[n]) for n in passage.mentions]
            found = [((False, number, 0, n), mention) for n, mention in marked]
            if detector and (context or number in plain):
                found += [
                    ((number not in plain, number, place, n), mention)
                    for n, mention in enumerate(detector.find(passage, states))
                    if number in plain or mention.kind in context
                ]
            floats = states.astype(np.float32)
            for order, mention in found:
                item = MentionInContext(passage.document, mention)
                rows.append((order, place, item, _views(item, passage, floats, language)))
        if not rows:
            return None
        orders, places, mentions, vectors = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
        phrases = encoder.phrases([" ".join(item.text.split()) for item in mentions])
        views = np.empty((len(rows), len(VIEWS), phrases.shape[1]), np.float16)
        views[:, -1] = phrases
        np.stack(vectors, out=views[:, :-1])
        spans = [(passage.document, passage.span) for _, passage in wanted]
        return cls(
            list(mentions),
            size=sum(not is_context for is_context, *_ in orders),
            documents=np.array([number for _, number, *_ in orders]),
            passages=np.array(places),
            extents=np.array([(item.mention.start, item.mention.end) for item in mentions]),
            is_event=np.array([item.mention.kind == "event" for item in mentions]),
            views=views,
            wording=Wording.of(
                mentions, spans, np.array(places), documents, rarity=rarity, language=language
            ),
        )

    def view(self, name: str) -> States:
        return self.views[:, VIEWS.index(name)]


def encoded(
    wanted: Sequence[Passage], encoder: WordEncoder
) -> Iterator[tuple[int, Passage, States]]:
    """Each passage's number, itself and its words' vectors, of which only so many are held."""
    chunks = np.cumsum([len(passage.words) for passage in wanted]) // (2 * WORDS_AT_ONCE)
    for chunk in np.unique(chunks):
        numbers = np.flatnonzero(chunks == chunk).tolist()
        states = encoder.words([wanted[number].for_encoder() for number in numbers])
        for number, vectors in zip(numbers, states, strict=True):
            yield number, wanted[number], vectors


def _views(item: MentionInContext, passage: Passage, states: NDArray, language: str) -> States:
    """All the views but the last, in their order."""
    inside = passage.covered(item.mention.spans)
    head = passage.covered([head_span(item, language=language)])[0]
    positions = np.arange(len(states))
    distances = np.stack([inside[0] - positions, positions - inside[-1]])
    weights = np.where(distances > 0, _FADING ** np.abs(distances), 0).astype(np.float32)
    left, right = weights / weights.sum(1, keepdims=True).clip(min=1) @ states[:, FIRST]
    words = [*states[inside].mean(0), *states[head, [FIRST, UPPER]]]
    return np.array([*words, left, right, left + right, states[:, LAST].mean(0)], np.float16)
