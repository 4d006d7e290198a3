"""ELMo (Peters et al. 2018) in PyTorch, for inference from the official options and weights."""

import json
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from coreflab.errors import CoreflabError

# Codes beyond the 256 bytes, which index the character table directly.
_BEGIN_SENTENCE, _END_SENTENCE, _BEGIN_WORD, _END_WORD, _PADDING = range(256, 261)
_FORWARD, _BACKWARD = 0, 1  # as the weights file numbers the directions
_WORDS_AT_ONCE = 512

State = tuple[Tensor, Tensor]
"""One LSTM's output (batch, projection) and cell (batch, cell width)."""


def _frozen(weights: h5py.Group, *names: str) -> nn.ParameterList:
    tensors = (torch.from_numpy(np.asarray(weights[name], np.float32)) for name in names)
    return nn.ParameterList(nn.Parameter(tensor, requires_grad=False) for tensor in tensors)


class CharacterEncoder(nn.Module):
    """A word's bytes through convolutions, highway layers and a projection."""

    def __init__(self, options: dict, weights: h5py.File) -> None:
        super().__init__()
        self.codes_per_word = options["max_characters_per_token"]
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[options["activation"]]
        self.embedding = _frozen(weights, "char_embed")
        self.projection = _frozen(weights["CNN_proj"], "W_proj", "b_proj")
        self.convolutions = nn.ModuleList(
            _frozen(weights["CNN"], f"W_cnn_{i}", f"b_cnn_{i}")
            for i in range(len(options["filters"]))
        )
        self.highways = nn.ModuleList(
            _frozen(weights[f"CNN_high_{i}"], "W_carry", "b_carry", "W_transform", "b_transform")
            for i in range(options["n_highway"])
        )

    def forward(self, words: Sequence[Sequence[int]]) -> Tensor:
        """(words, projection), given each word's codes."""
        (table,) = self.embedding
        w_projection, b_projection = self.projection
        marked = ([_BEGIN_WORD, *word[: self.codes_per_word - 2], _END_WORD] for word in words)
        codes = [word + [_PADDING] * (self.codes_per_word - len(word)) for word in marked]
        characters = table[torch.tensor(codes, device=table.device)].transpose(1, 2)
        # A kernel is stored as (1, width, in, out).
        pooled = [
            F.conv1d(characters, kernel[0].permute(2, 1, 0), bias).amax(dim=2)
            for kernel, bias in (layer.parameters() for layer in self.convolutions)
        ]
        x = self.activation(torch.cat(pooled, dim=1))
        for highway in self.highways:
            w_carry, b_carry, w_transform, b_transform = highway.parameters()
            gate = torch.sigmoid(x @ w_carry + b_carry)  # despite its name, it gates the transform
            x = gate * torch.relu(x @ w_transform + b_transform) + (1 - gate) * x
        return x @ w_projection + b_projection


class ClippedLSTM(nn.Module):
    """One direction of one layer. `nn.LSTM` cannot clip the cell and the projection."""

    def __init__(self, options: dict, weights: h5py.Group) -> None:
        super().__init__()
        self.cell_clip, self.projection_clip = options["cell_clip"], options["proj_clip"]
        self.weights = _frozen(weights, "W_0", "B", "W_P_0")

    def forward(self, x: Tensor, lengths: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Read (batch, steps, projection); a row's state stands still beyond its length."""
        stacked, bias, w_projection = self.weights
        w_input, w_state = stacked.split(x.shape[2])
        h, c = state or (x.new_zeros(len(x), x.shape[2]), x.new_zeros(len(x), len(w_projection)))
        outputs = []
        for step, from_input in enumerate((x @ w_input + bias).unbind(1)):
            enter, candidate, forget, leave = torch.addmm(from_input, h, w_state).chunk(4, dim=1)
            cell = enter.sigmoid() * candidate.tanh() + (forget + 1).sigmoid() * c
            cell = cell.clamp(-self.cell_clip, self.cell_clip)
            output = (leave.sigmoid() * cell.tanh()) @ w_projection
            output = output.clamp(-self.projection_clip, self.projection_clip)
            running = (step < lengths)[:, None]
            h, c = output.where(running, h), cell.where(running, c)
            outputs.append(h)
        return torch.stack(outputs, dim=1), (h, c)


class Elmo(nn.Module):
    """The character encoder and the language model's two directions, which never mix."""

    def __init__(self, options_file: Path, weights_file: Path) -> None:
        super().__init__()
        try:
            options = json.loads(options_file.read_bytes())
            lstm = options["lstm"]
            self.width: int = 2 * lstm["projection_dim"]
            self.layers: int = lstm["n_layers"]
            self.skip_connections: bool = lstm["use_skip_connections"]
            with h5py.File(weights_file, "r") as weights:
                self.characters = CharacterEncoder(options["char_cnn"], weights)
                self.lstms = nn.ModuleList(
                    ClippedLSTM(lstm, weights[f"RNN_{way}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"])
                    for way in (_FORWARD, _BACKWARD)
                    for layer in range(self.layers)
                )
            self([["fit"]])  # options and weights of different models fail here, not later
        except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise CoreflabError(
                f"{options_file} and {weights_file} are not the options and weights of one ELMo "
                f"model ({type(error).__name__}: {error}). Fetch both again."
            ) from error

    @torch.no_grad()
    def forward(
        self, sentences: Sequence[Sequence[str]], states: Sequence[State] | None = None
    ) -> tuple[list[Tensor], list[State]]:
        """Each sentence's (1 + layers, words, width) vectors, and the LSTMs' last states.

        Passing those states on continues each row's text, as AllenNLP does. Without them a
        sentence's vectors depend on that sentence alone.
        """
        # Each distinct word is encoded once. A sentence becomes the numbers of its words.
        numbers: dict[tuple[int, ...], int] = {}
        numbered = [
            [numbers.setdefault(word, len(numbers)) for word in _with_markers(words)]
            for words in sentences
        ]
        codes = list(numbers)
        batches = (codes[i : i + _WORDS_AT_ONCE] for i in range(0, len(codes), _WORDS_AT_ONCE))
        encoded = torch.cat([self.characters(batch) for batch in batches])

        starts: Sequence[State | None] = states or [None] * len(self.lstms)
        forward, forward_states = self._read(
            [encoded[row] for row in numbered], range(self.layers), starts
        )
        backward, backward_states = self._read(
            [encoded[row[::-1]] for row in numbered], range(self.layers, len(self.lstms)), starts
        )
        vectors = []
        for row, words in enumerate(sentences):
            between_markers = slice(1, 1 + len(words))
            halves = forward[row, :, between_markers], backward[row, :, between_markers].flip(1)
            vectors.append(torch.cat(halves, dim=2))
        return vectors, forward_states + backward_states

    def _read(
        self, sentences: list[Tensor], lstms: range, starts: Sequence[State | None]
    ) -> tuple[Tensor, list[State]]:
        """One direction's (batch, 1 + layers, steps, projection) vectors, and its last states."""
        layers, last_states = [pad_sequence(sentences, batch_first=True)], []
        lengths = torch.tensor([len(words) for words in sentences], device=layers[0].device)
        for index in lstms:
            output, state = self.lstms[index](layers[-1], lengths, starts[index])
            if self.skip_connections and index != lstms.start:
                output = output + layers[-1]
            layers.append(output)
            last_states.append(state)
        return torch.stack(layers, dim=1), last_states


def _with_markers(words: Sequence[str]) -> list[tuple[int, ...]]:
    """Each word's codes, between the two words that mark a sentence's beginning and end."""
    codes = [tuple(word.encode(errors="ignore")) for word in words]
    return [(_BEGIN_SENTENCE,), *codes, (_END_SENTENCE,)]
