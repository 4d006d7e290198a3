"""A few of an encoder's layers, to be fine-tuned on top of the frozen ones below them.

The frozen layers read each text once, and their vectors are kept. Only these layers run in
training, and only on the sentences that hold a mention, which is why a CPU can afford it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.device import cpu_has_bfloat16
from coreflab.errors import CoreflabError
from coreflab.features.encoders import Encoder

_STACKS = dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert", "mpnet"], "encoder.layer")
_STACKS["distilbert"] = "transformer.layer"
_ROW = 96  # positions; short sentences share a row of the batch, so that little is padding
_ROWS_AT_ONCE = 12
_NO_SENTENCE = -1
_LORA_SCALE = 2


class TunedLayers(nn.Module):
    """The `count` layers of an encoder that follow its first `above` layers.

    They are trained through LoRA of this `rank`, or whole if it is `None`. At 0 they stay frozen.
    """

    edges: Tensor

    def __init__(self, encoder: Encoder, *, above: int, count: int, rank: int | None) -> None:
        super().__init__()
        self.transformer = encoder.load_model()
        stack = _layer_stack(self.transformer, encoder.name, needed=above + count)
        tuned = list(stack[above : above + count])
        del stack[above:]
        with torch.no_grad():
            probe = encoder.load_tokenizer()("A sentence.", return_tensors="pt")
            states = self.transformer(**probe).last_hidden_state[0]
        # Attention rests on the pieces that begin and end a text, so each sentence gets a pair.
        self.register_buffer("edges", states[[0, -1]], persistent=False)
        self.width = states.shape[1]
        del stack[:]
        stack.extend(tuned)
        self.transformer.embeddings = _AsGiven()
        self.transformer.set_attn_implementation("eager")  # whose gradient is faster on a CPU
        self.transformer.requires_grad_(rank is None)
        if rank:
            self._add_lora(rank)
        if rank is not None and cpu_has_bfloat16():  # once, or autocast would do it in every step
            for layer in self._linear_layers().values():
                layer.bfloat16()

    def train(self, mode: bool = True) -> "TunedLayers":
        """The layers never use dropout, which is slow on a CPU."""
        super().train(mode)
        self.transformer.eval()
        return self

    def forward(self, sentences: Sequence[Tensor]) -> Tensor:
        """From each sentence's frozen (words, width) vectors to new ones for all their words."""
        start, end = self.edges.split(1)
        inputs = [torch.cat([start, words.to(start), end]) for words in sentences]
        lengths = [len(sentence) for sentence in inputs]
        sentence_at, places = (each.to(start.device) for each in _packed(lengths))
        rows = start.new_zeros(*sentence_at.shape, self.width)
        rows.view(-1, self.width)[places] = torch.cat(inputs)
        outputs = map(self._run, rows.split(_ROWS_AT_ONCE), sentence_at.split(_ROWS_AT_ONCE))
        by_sentence = torch.cat(list(outputs)).flatten(0, 1)[places].split(lengths)
        return torch.cat([sentence[1:-1] for sentence in by_sentence])

    def _run(self, rows: Tensor, sentence_at: Tensor) -> Tensor:
        is_one_sentence = sentence_at[:, None, :, None] == sentence_at[:, None, None, :]
        mask = torch.where(is_one_sentence, 0.0, -1e4)
        with torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bfloat16()):
            output = self.transformer(inputs_embeds=rows, attention_mask=mask)
        return output.last_hidden_state.float()

    def _linear_layers(self) -> dict[str, nn.Linear]:
        """The encoder's own, without LoRA's."""
        modules = self.transformer.named_modules()
        return {n: m for n, m in modules if isinstance(m, nn.Linear) and "lora_" not in n}

    def _add_lora(self, rank: int) -> None:
        from peft import LoraConfig, inject_adapter_in_model  # needed only for training

        if targets := list(self._linear_layers()):
            config = LoraConfig(r=rank, lora_alpha=_LORA_SCALE * rank, target_modules=targets)
            inject_adapter_in_model(config, self.transformer)
        for module in self._lora_layers():
            module.cast_input_dtype_enabled = False  # autocast sees to that

    def _lora_layers(self) -> list[Any]:
        return [module for module in self.transformer.modules() if hasattr(module, "lora_A")]

    def updates(self) -> Tensor:
        """What LoRA has learnt: both factors of every linear layer, side by side in `rank` rows."""
        factors = [
            factor
            for layer in self._lora_layers()
            for factor in (layer.lora_A["default"].weight, layer.lora_B["default"].weight.T)
        ]
        return torch.cat(factors, dim=1).detach().cpu()

    def merge(self, updates: Tensor) -> None:
        """Add another copy's `updates` to these frozen layers, which then run at no extra cost."""
        layers = list(self._linear_layers().values())
        sizes = [size for layer in layers for size in (layer.in_features, layer.out_features)]
        if sum(sizes) != updates.shape[1]:
            raise CoreflabError("The weights are damaged: they do not fit the tuned layers.")
        factors = updates.float().split(sizes, dim=1)
        for layer, down, up in zip(layers, factors[::2], factors[1::2], strict=True):
            layer.weight += _LORA_SCALE * (up.T @ down).to(layer.weight.device)


class _AsGiven(nn.Module):
    """Takes the place of the embeddings, since the inputs have passed through those already."""

    def forward(self, input_ids: None, inputs_embeds: Tensor, *_: object, **__: object) -> Tensor:
        return inputs_embeds


def can_be_tuned(encoder: Encoder) -> bool:
    return encoder.settings("config.json").get("model_type") in _STACKS


def _layer_stack(transformer: Any, name: str, *, needed: int) -> nn.ModuleList:
    family = transformer.config.model_type
    if family not in _STACKS:
        raise CoreflabError(
            f"Layers can be tuned in encoders of the types {', '.join(_STACKS)}, and {name} is of "
            f"type {family}. Use one of those."
        )
    stack = transformer.get_submodule(_STACKS[family])
    if needed > len(stack):
        raise CoreflabError(
            f"The frozen and the tuned layers come to {needed}, but {name} has {len(stack)}. Ask "
            "for fewer."
        )
    return stack


def _packed(lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Lay sentences out in rows: the longest first, each in the row that is emptiest.

    Gives the sentence at each (row, position), and where the sentences' positions lie, in their
    order, once the rows are flattened.
    """
    filled = np.zeros(-(-sum(lengths) // max(_ROW, *lengths)), np.int64)
    rows, starts = np.zeros((2, len(lengths)), np.int64)
    for number in np.argsort(lengths)[::-1]:
        row = filled.argmin()
        rows[number], starts[number] = row, filled[row]
        filled[row] += lengths[number]
    row_length = -(-filled.max() // 8) * 8  # bfloat16 code is compiled anew for each shape
    firsts = rows * row_length + starts
    places = np.concatenate(
        [first + np.arange(n) for first, n in zip(firsts, lengths, strict=True)]
    )
    sentence_at = np.full((len(filled), row_length), _NO_SENTENCE)
    sentence_at.flat[places] = np.repeat(np.arange(len(lengths)), lengths)
    return torch.from_numpy(sentence_at), torch.from_numpy(places)
