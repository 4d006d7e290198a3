"""Finding event and entity mentions: a small tagger on the frozen encoder's word vectors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.corpus.documents import KINDS, Mention
from coreflab.features.windows import States
from coreflab.resolve.format1.encoder import FIRST, UPPER
from coreflab.resolve.format1.passages import Passage

# Tag 0 is outside any mention. Then, for each kind, a mention's first word and a later one.
_TAGS = 1 + 2 * len(KINDS)
_STEP_GAIN = 10  # the transitions are stored divided by this
_HIDDEN = 128
_SHAPES = 5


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

    def forward(self, words: Tensor) -> Tensor:
        """(words, tags) logits, from a passage's (words, inputs)."""
        hidden = F.gelu(self.words((words.to(self.mean) - self.mean) / self.scale)).T
        for window in self.windows:
            hidden = hidden + F.gelu(window(hidden))
        return self.tags(hidden.T)

    @torch.no_grad()
    def find(self, passage: Passage, states: States) -> list[Mention]:
        """The passage's mentions, in reading order."""
        logits = self(_inputs(passage, states)).cpu().numpy()
        return _mentions(passage, _best_tags(logits, self.transitions.cpu().numpy()))


def _inputs(passage: Passage, states: States) -> Tensor:
    """Many encoders ignore case and white space, so each word's shape is added."""
    shapes = [
        (word[0].isupper(), word.isupper(), word[0].isdigit(), word[0].isalnum(), position == 0)
        for position, word in enumerate(passage.strings)
    ]
    parts = states[:, FIRST], states[:, UPPER], np.array(shapes, np.float16)
    return torch.from_numpy(np.hstack(parts))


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
