"""Word vectors from fine-tuned layers, under which mentions of one thing lie close together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from coreflab.corpus.documents import Mention
from coreflab.device import default_device
from coreflab.features.windows import MIDDLE, States, WindowEncoder
from coreflab.models.tuned_layers import TunedLayers
from coreflab.resolve.read.words import Words

SIZE = 256


@dataclass(frozen=True)
class Tuning:
    """Which layers were tuned, and the shape of what LoRA added to them."""

    layers: PositiveInt  # they follow the frozen encoder's MIDDLE layer
    rank: PositiveInt
    columns: PositiveInt


def first_tuned(encoder: WindowEncoder) -> int:
    """How many frozen layers lie below the tuned ones."""
    return encoder.depth // 2 + 1


def layers_to_tune(encoder: WindowEncoder, count: int, rank: int) -> TunedLayers:
    above = first_tuned(encoder)
    return TunedLayers(encoder.encoder, above=above, count=count, rank=rank).to(default_device())


class TunedReader(nn.Module):
    """Holds only what training changed. The layers come from the encoder when they are needed."""

    updates: Tensor

    def __init__(self, encoder: WindowEncoder, tuning: Tuning) -> None:
        super().__init__()
        self.encoder, self.tuning = encoder, tuning
        self.register_buffer("updates", torch.zeros(tuning.rank, tuning.columns))
        self.projection = nn.Linear(encoder.width, SIZE)

    def __getstate__(self) -> dict[str, object]:
        """A copy on another machine loads the layers anew."""
        return {name: value for name, value in vars(self).items() if name != "_layers"}

    @cached_property
    def _layers(self) -> TunedLayers:
        layers = layers_to_tune(self.encoder, self.tuning.layers, rank=0)
        layers.merge(self.updates)
        return layers

    @torch.inference_mode()
    def forward(self, words: Words, mentions: Sequence[Mention]) -> States:
        """(words, SIZE), with zeros outside the sentences of these mentions."""
        vectors = np.zeros((len(words.strings), SIZE), np.float16)
        if words.strings and mentions:
            covered = [number for mention in mentions for number in words.covered(mention.spans)]
            sentences = [words.sentences[n] for n in np.unique(words.sentence_of[covered])]
            tuned = self._layers([torch.from_numpy(words.states[s, MIDDLE]) for s in sentences])
            vectors[np.concatenate(sentences)] = self.projection(tuned.cpu()).numpy()
        return vectors
