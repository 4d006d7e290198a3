"""The network that scores every span of a sentence as a mention, and finds heads and types."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from coreflab.corpus.documents import KINDS
from coreflab.resolve.read.entity_types import ENTITY_TYPES
from coreflab.resolve.read.words import SHAPES, Words

_HIDDEN = 192
_SPAN_HIDDEN = 96
_HEAD_HIDDEN = 64
_LENGTHS = 24  # spans of more words than this share one embedding of their length
_OFFSETS = 8


@dataclass(frozen=True)
class Sentence:
    words: Words
    numbers: range


class Standardiser(nn.Module):
    """Gives each of the encoder's numbers a mean of 0 and a variance of 1."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3, width))
        self.register_buffer("scale", torch.ones(3, width))

    def measure(self, states: Tensor) -> None:
        self.mean.copy_(states.float().mean(0))
        self.scale.copy_(states.float().std(0, correction=0).clamp(min=0.01))

    def forward(self, states: Tensor) -> Tensor:
        return states.to(torch.float32, copy=True).sub_(self.mean).div_(self.scale)


class _BiLSTM(nn.Module):
    """Two one-way LSTMs, which on a CPU are much faster than one on packed sequences."""

    def __init__(self) -> None:
        super().__init__()
        self.forwards = nn.LSTM(_HIDDEN, _HIDDEN // 2, batch_first=True)
        self.backwards = nn.LSTM(_HIDDEN, _HIDDEN // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        count, longest, _ = inputs.shape
        mirrored = (lengths[:, None] - 1 - torch.arange(longest)) % longest
        rows = (mirrored + longest * torch.arange(count)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, rows).view(count, longest, -1)

        return torch.cat([self.forwards(inputs)[0], reverse(self.backwards(reverse(inputs))[0])], 2)


class MentionDetector(nn.Module):
    """Each word is projected once, and a span is scored from its two ends (Stern et al. 2017)."""

    def __init__(self, width: int, *, layers: int) -> None:
        super().__init__()
        self.standardise = Standardiser(width)
        self.words = nn.Linear(3 * width, _HIDDEN)
        self.shapes = nn.Linear(SHAPES, _HIDDEN, bias=False)
        self.context = nn.ModuleList(_BiLSTM() for _ in range(layers))
        self.ends = nn.Linear(_HIDDEN, 2 * _SPAN_HIDDEN)
        self.lengths = nn.Parameter(torch.zeros(_LENGTHS, _SPAN_HIDDEN))
        self.kinds = nn.Linear(_SPAN_HIDDEN, len(KINDS))
        self.head_word = nn.Linear(_HIDDEN, _HEAD_HIDDEN)
        self.head_ends = nn.Linear(2 * _HIDDEN, _HEAD_HIDDEN)
        self.head_offsets = nn.Parameter(torch.zeros(2, _OFFSETS, _HEAD_HIDDEN))
        self.head = nn.Linear(_HEAD_HIDDEN, 1)
        self.types = nn.Linear(3 * _HIDDEN, len(ENTITY_TYPES))
        # A kind of mention that training never shows is then never found.
        nn.init.zeros_(self.kinds.weight)
        nn.init.constant_(self.kinds.bias, -3)

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        """The (sentences, longest, hidden) states of the words."""
        cuts = [(s.words, slice(s.numbers.start, s.numbers.stop)) for s in sentences]
        states = pad_sequence([torch.from_numpy(w.states[cut]) for w, cut in cuts], True)
        shapes = pad_sequence([torch.from_numpy(w.shapes[cut]) for w, cut in cuts], True)
        lengths = torch.tensor([len(sentence.numbers) for sentence in sentences])
        inputs = self._dropout(self.standardise(states).flatten(2), 0.3)
        hidden = F.gelu(self.words(inputs) * _INPUT_GAIN + self.shapes(shapes))
        for layer in self.context:
            hidden = hidden + _CONTEXT_GAIN * layer(self._dropout(hidden, 0.2), lengths)
        return self._dropout(hidden, 0.2)

    def _dropout(self, states: Tensor, rate: float) -> Tensor:
        """One mask for all words of a sentence, since drawing random numbers is slow."""
        if not self.training:
            return states
        return states * F.dropout(torch.ones_like(states[:, :1]), rate)

    def span_logits(self, hidden: Tensor) -> Tensor:
        """(sentences, first word, last word, kinds). Only first <= last means anything."""
        firsts, lasts = self.ends(hidden).chunk(2, 2)
        positions = torch.arange(hidden.shape[1])
        lengths = F.embedding((positions - positions[:, None]).clamp(0, _LENGTHS - 1), self.lengths)
        spans = (firsts[:, :, None] + lasts[:, None]).add_(_EMBEDDING_GAIN * lengths)
        return self.kinds(spans.relu_())

    def describe(self, hidden: Tensor, members: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of each mention's head, (mentions, longest), and of its type.

        `hidden` is (words, hidden). `members` has each mention's rows of it, padded with -1, and
        `allowed` says which of those may be the head.
        """
        last = (members >= 0).sum(1, keepdim=True) - 1
        members = members.clamp(min=0)
        ends = F.embedding(torch.cat([members[:, :1], members.gather(1, last)], 1), hidden).flatten(
            1
        )
        positions = torch.arange(members.shape[1])
        from_start, from_end = _EMBEDDING_GAIN * self.head_offsets
        words = (
            F.embedding(members, self.head_word(hidden))
            + self.head_ends(ends)[:, None]
            + from_start[positions.clamp(max=_OFFSETS - 1)]
            + F.embedding((last - positions).clamp(0, _OFFSETS - 1), from_end)
        )
        heads = self.head(words.relu())[..., 0].masked_fill(~allowed, -1e4)
        head_states = F.embedding(members.gather(1, heads.argmax(1, keepdim=True))[:, 0], hidden)
        return heads, self.types(torch.cat([head_states, ends], 1))


# Adam moves all weights equally fast, which is too fast for a wide input and too slow for these.
_INPUT_GAIN, _CONTEXT_GAIN, _EMBEDDING_GAIN = 0.3, 2.0, 5.0


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    """The rows as one matrix, filled up with -1."""
    matrix = np.full((len(rows), max(map(len, rows))), -1)
    for number, row in enumerate(rows):
        matrix[number, : len(row)] = row
    return torch.from_numpy(matrix)


def batches_by_length(lengths: Sequence[float], size: int) -> list[list[int]]:
    """The items' numbers, in batches of like lengths that hold about `size` words when padded."""
    batches: list[list[int]] = []
    for number in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[number] > size:
            batches.append([])
        batches[-1].append(number)
    return batches
