"""From mentions, and pairs of their numbers, to the tensors that a cross-encoder reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from coreflab.arrays import Indices
from coreflab.corpus.documents import MentionInContext, Span
from coreflab.errors import CoreflabError, warn
from coreflab.features.contextual import spans_in_sentence
from coreflab.features.pieces import Pieces, split_into_pieces

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Context = Literal["span", "sentence"]
Side = tuple[int, ...]
"""The word pieces that stand for one mention in a pair."""

# Rare in news, yet in every vocabulary, so a frozen encoder needs no new embedding for them.
MARKS = (" {", " }")


@dataclass(frozen=True)
class Sides:
    """The distinct sides of a list of mentions in sorted order, and each mention's among them.

    `spans` has the first and the end of the pieces that the mention itself takes up in each side.
    """

    pieces: list[Side]
    of_mention: Indices
    spans: list[tuple[int, int]]

    def inputs(self, pairs: Indices) -> Indices:
        """Turn (n, 2) mention numbers into (n, 2) side numbers, the lower first.

        So a pair's order follows from its words alone: the model is symmetric in one pass, and
        pairs that read the same are equal rows.
        """
        pairs, size = np.asarray(pairs), len(self.of_mention)
        if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
            raise CoreflabError(
                f"Pairs must be an (n, 2) array of mention numbers, not {pairs.dtype} of shape "
                f"{pairs.shape}."
            )
        if len(outside := pairs[(pairs < 0) | (pairs >= size)]):
            raise CoreflabError(
                f"A pair names mention {outside[0]}, but the mentions run from 0 to {size - 1}. "
                "Give the list of mentions that the pairs were made from."
            )
        return np.sort(self.of_mention[pairs], axis=1)

    def lengths(self, inputs: Indices) -> Indices:
        return np.array([len(side) for side in self.pieces], dtype=np.int64)[inputs].sum(1)


class _Marked(NamedTuple):
    """The word pieces of a text, and the range of them that a mention and its marks take up."""

    ids: list[int]
    first: int
    end: int


class PairFormat:
    """How one tokenizer lays out two mentions in a window, as in `[CLS] one [SEP] other [SEP]`."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", window: int, context: Context) -> None:
        self.tokenizer, self.context = tokenizer, context
        probe = tokenizer("a", "a")
        ids, types, texts = probe["input_ids"], probe.get("token_type_ids"), probe.sequence_ids()
        first, second = texts.index(0), texts.index(1)
        first_length, second_length = texts.count(0), texts.count(1)
        self.start = ids[:first]
        self.middle = ids[first + first_length : second]
        self.end = ids[second + second_length :]
        self.second_type = types[second] if types else 0
        self.special = len(ids) - first_length - second_length
        self.room = (window - self.special) // 2
        self.opening, self.closing = (p.ids for p in split_into_pieces(tokenizer, MARKS))

    def sides(self, mentions: Sequence[MentionInContext]) -> Sides:
        """Each mention's bare span, or its sentence with the span marked, cut to half a window."""
        places: list[tuple[str, tuple[Span, ...]]]
        if self.context == "sentence":
            places = [(mention.sentence, spans_in_sentence(mention)) for mention in mentions]
        else:  # after a space, byte-level BPE gives the pieces that a word has in running text
            places = [(f" {m.text}", ((0, len(m.text) + 1),)) for m in mentions]
        texts = list({text: None for text, _ in places})
        pieces = dict(zip(texts, split_into_pieces(self.tokenizer, texts), strict=True))

        sides, cut, dropped = [], [], []
        span_in: dict[Side, tuple[int, int]] = {}
        for mention, (text, spans) in zip(mentions, places, strict=True):
            if self.context == "sentence":
                marked = self._mark(pieces[text], spans)
            else:
                marked = _Marked(pieces[text].ids, first=0, end=len(pieces[text].ids))
            ids, start = marked.ids, 0
            if not len(pieces[text].covering(spans)):
                dropped.append(mention)
            if len(ids) > self.room:
                cut.append(mention)
                centred = max((marked.first + marked.end - self.room) // 2, 0)
                start = min(centred, marked.first, len(ids) - self.room)
                ids = ids[start : start + self.room]
            sides.append(tuple(ids))
            span_in[sides[-1]] = marked.first - start, min(marked.end - start, len(ids))
        _warn_of(dropped, "have no character that the tokenizer keeps")
        _warn_of(cut, f"had their {self.context} cut to {self.room} word pieces to fit the encoder")
        numbers = {side: number for number, side in enumerate(sorted(set(sides)))}
        of_mention = np.array([numbers[side] for side in sides], dtype=np.int64)
        return Sides(list(numbers), of_mention, [span_in[side] for side in numbers])

    def tensors(self, sides: Sides, inputs: Indices) -> dict[str, Tensor]:
        """The encoder's arguments for (n, 2) side numbers, padded to the longest."""
        halves = [
            ([*self.start, *sides.pieces[one], *self.middle], [*sides.pieces[other], *self.end])
            for one, other in inputs.tolist()
        ]
        rows = [first + second for first, second in halves]
        width, padding = max(map(len, rows)), self.tokenizer.pad_token_id or 0
        positions = torch.arange(width)
        mask = positions < torch.tensor([len(row) for row in rows])[:, None]
        tensors = {
            "input_ids": torch.tensor([row + [padding] * (width - len(row)) for row in rows]),
            "attention_mask": mask.long(),
        }
        if self.second_type:
            second = positions >= torch.tensor([len(first) for first, _ in halves])[:, None]
            tensors["token_type_ids"] = (second & mask) * self.second_type
        return tensors

    def mention_masks(self, sides: Sides, inputs: Indices) -> Tensor:
        """(n, 2, positions), true where each of a pair's two mentions lies in `tensors`."""
        bounds = torch.tensor([[sides.spans[side] for side in pair] for pair in inputs.tolist()])
        first_lengths = torch.tensor([len(sides.pieces[side]) for side in inputs[:, 0]])
        bounds += len(self.start)
        bounds[:, 1] += first_lengths[:, None] + len(self.middle)
        positions = torch.arange(int(sides.lengths(inputs).max()) + self.special)
        return (bounds[..., :1] <= positions) & (positions < bounds[..., 1:])

    def _mark(self, pieces: Pieces, spans: Sequence[Span]) -> _Marked:
        """The ids with marks around each run of the spans' pieces, and where those all lie."""
        inside = pieces.covering(spans)
        if not len(inside):
            inside = pieces.around(spans[0][0])
        runs = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        ids = list(pieces.ids)
        for run in reversed(runs):
            part = slice(run[0], run[-1] + 1)
            ids[part] = self.opening + ids[part] + self.closing
        added_marks = len(ids) - len(pieces.ids)
        return _Marked(ids, first=int(inside[0]), end=int(inside[-1]) + 1 + added_marks)


def _warn_of(mentions: list[MentionInContext], problem: str) -> None:
    if mentions:
        first = mentions[0]
        warn(
            f"{len(mentions)} mention(s) {problem}, such as {first.text[:40]!a} at character "
            f"{first.mention.start} of {first.document.id}."
        )
