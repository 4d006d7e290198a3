"""Finding event and entity mentions: a small tagger on the frozen encoder's word vectors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from coreflab.corpus.documents import KINDS, Mention
from coreflab.features.words import HIGH, LOW, States
from coreflab.resolve.fitting import OnLoss, fit
from coreflab.resolve.passages import Passage

# Tag 0 is outside any mention. Then, for each kind, a mention's first word and a later one.
_TAGS = 1 + 2 * len(KINDS)
_STEP_GAIN = 10  # Adam would move these few weights too little in a short training
_HIDDEN = 128
_SHAPES = 5
_PASSAGES_AT_ONCE = 16


class Detector(nn.Module):
    """A conditional random field over words, so its mentions are unbroken and never overlap."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(2 * width + _SHAPES))
        self.register_buffer("scale", torch.ones(2 * width + _SHAPES))
        self.words = nn.Linear(2 * width + _SHAPES, _HIDDEN)
        self.windows = nn.ModuleList(nn.Conv1d(_HIDDEN, _HIDDEN, 3, padding=1) for _ in range(2))
        self.tags = nn.Linear(_HIDDEN, _TAGS)
        self.steps = nn.Parameter(torch.zeros(_TAGS, _TAGS))

    @property
    def transitions(self) -> Tensor:
        """(before, after) scores. A later word never comes without its mention's first."""
        tags = torch.arange(_TAGS, device=self.steps.device)
        impossible = (tags > 0) & (tags % 2 == 0) & ((tags[:, None] + 1) // 2 != tags // 2)
        return (_STEP_GAIN * self.steps).masked_fill(impossible, -1e4)

    def loss(self, passages: Sequence[Tensor], tags: Sequence[Tensor]) -> Tensor:
        """The negative log-likelihood of the tags, per word."""
        logits, transitions = self(passages), self.transitions
        gold = pad_sequence(list(tags), batch_first=True, padding_value=-1).to(logits.device)
        real, gold = gold >= 0, gold.clamp(min=0)
        right = logits.gather(2, gold[..., None])[..., 0] + transitions[F.pad(gold, (1, -1)), gold]
        first, *rest = logits.unbind(1)
        paths = transitions[0] + first
        for scores, is_word in zip(rest, real.T[1:], strict=True):
            longer = (paths[..., None] + transitions).logsumexp(1) + scores
            paths = torch.where(is_word[:, None], longer, paths)
        return (paths.logsumexp(1).sum() - right[real].sum()) / real.sum()

    def forward(self, passages: Sequence[Tensor]) -> Tensor:
        """(passages, longest, tags) logits, from each passage's (words, inputs)."""
        sizes = [len(words) for words in passages]
        inputs = (torch.cat(list(passages)).to(self.mean) - self.mean) / self.scale
        hidden = F.gelu(self.words(F.dropout(inputs, 0.3, self.training)))
        hidden = pad_sequence(list(hidden.split(sizes)), batch_first=True).mT
        real = (torch.arange(max(sizes)) < torch.tensor(sizes)[:, None, None]).to(hidden)
        for window in self.windows:
            hidden = hidden + real * F.gelu(window(F.dropout(hidden, 0.2, self.training)))
        return self.tags(F.dropout(hidden.mT, 0.2, self.training))

    @torch.no_grad()
    def find(self, passage: Passage, states: States) -> list[Mention]:
        """The passage's mentions, in reading order."""
        logits = self([_inputs(passage, states)])[0].cpu().numpy()
        return _mentions(passage, _best_tags(logits, self.transitions.cpu().numpy()))


def train_detector(
    detector: Detector,
    passages: Sequence[Passage],
    states: Sequence[States],
    *,
    epochs: int,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Train on passages whose mentions are complete, and return each epoch's loss."""
    inputs, tags = list(map(_inputs, passages, states)), [_tags(passage) for passage in passages]
    sample = torch.cat(inputs[:: 1 + len(inputs) // 2000]).float()
    detector.mean.copy_(sample.mean(0))
    detector.scale.copy_(sample.std(0, correction=0).clamp(min=0.01))

    def loss(batch: Tensor) -> Tensor:
        return detector.loss([inputs[n] for n in batch], [tags[n] for n in batch])

    batches = [torch.randperm(len(inputs)).split(_PASSAGES_AT_ONCE) for _ in range(epochs)]
    return fit(detector, loss, batches, learning_rate=0.002, name="detector", on_loss=on_loss)


def _inputs(passage: Passage, states: States) -> Tensor:
    """Many encoders ignore case and white space, so each word's shape is added."""
    shapes = [
        (word[0].isupper(), word.isupper(), word[0].isdigit(), word[0].isalnum(), position == 0)
        for position, word in enumerate(passage.strings)
    ]
    parts = states[:, LOW], states[:, HIGH], np.array(shapes, np.float16)
    return torch.from_numpy(np.hstack(parts))


def _tags(passage: Passage) -> Tensor:
    """Of overlapping mentions the shortest is learnt, and of a broken one the first part."""
    tags = torch.zeros(len(passage.words), dtype=torch.long)
    mentions = (passage.document.mentions[number] for number in passage.mentions)
    for mention in sorted(mentions, key=lambda mention: mention.end - mention.start):
        words = passage.covered(mention.spans[:1])
        if not tags[words].any():
            tags[words] = 2 + 2 * KINDS.index(mention.kind)
            tags[words[0]] -= 1
    return tags


def _best_tags(logits: np.ndarray, transitions: np.ndarray) -> list[int]:
    """Viterbi's path. A passage begins as if after a word outside any mention."""
    best, came_from = transitions[0] + logits[0], []
    for scores in logits[1:]:
        paths = best[:, None] + transitions
        came_from.append(paths.argmax(0))
        best = paths.max(0) + scores
    path = [int(best.argmax())]
    for step in reversed(came_from):
        path.append(int(step[path[-1]]))
    return path[::-1]


def _mentions(passage: Passage, tags: Sequence[int]) -> list[Mention]:
    found: list[Mention] = []
    for (start, end), tag in zip(passage.words, tags, strict=True):
        if tag:
            first = start if tag % 2 else found.pop().start
            found.append(Mention(((first, end),), KINDS[(tag - 1) // 2]))
    return found
