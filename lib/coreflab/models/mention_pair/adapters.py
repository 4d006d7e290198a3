"""Small trainable parts for a frozen transformer: bottleneck adapters, and LoRA through peft."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor, nn

from coreflab.errors import CoreflabError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

REDUCTION = 16
LORA_RANK = 24  # on query and value, this comes to about the size of the bottleneck adapters


@dataclass(frozen=True)
class Layout:
    """Where a family of encoders keeps its blocks, and the parts inside each block."""

    blocks: str
    attention_norm: str
    output_norm: str
    query_and_value: tuple[str, str]


_BERT = Layout(
    "encoder.layer", "attention.output.LayerNorm", "output.LayerNorm", ("query", "value")
)
LAYOUTS = {
    "bert": _BERT,
    "roberta": _BERT,
    "xlm-roberta": _BERT,
    "distilbert": Layout(
        "transformer.layer", "sa_layer_norm", "output_layer_norm", ("q_lin", "v_lin")
    ),
}


class Bottleneck(nn.Module):
    """A Pfeiffer adapter, which takes the place of a block's last layer norm.

    With x the sum of the feed-forward layer's input and output, it gives
    norm(x + up(relu(down(norm(x))))). `up` starts at zero, so training starts from the
    pretrained encoder exactly.
    """

    def __init__(self, norm: nn.Module, width: int) -> None:
        super().__init__()
        self.norm = norm
        self.down = nn.Linear(width, max(width // REDUCTION, 1))
        self.up = nn.Linear(self.down.out_features, width)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x + self.up(self.down(self.norm(x)).relu()))


def add_bottlenecks(transformer: "PreTrainedModel") -> None:
    """Freeze the transformer and put an adapter in each block: 894,528 parameters on BERT-base."""
    layout = _layout(transformer)
    transformer.requires_grad_(False)
    for block in transformer.get_submodule(layout.blocks):
        norm = block.get_submodule(layout.output_norm)
        block.set_submodule(layout.output_norm, Bottleneck(norm, transformer.config.hidden_size))


def add_lora(transformer: "PreTrainedModel") -> None:
    """Freeze the transformer and add LoRA to query and value: 884,736 parameters on BERT-base."""
    from peft import LoraConfig, inject_adapter_in_model  # slow to import, and needed only here

    targets = list(_layout(transformer).query_and_value)
    config = LoraConfig(r=LORA_RANK, lora_alpha=2 * LORA_RANK, target_modules=targets)
    inject_adapter_in_model(config, transformer)


def _layout(transformer: "PreTrainedModel") -> Layout:
    family = transformer.config.model_type
    if family not in LAYOUTS:
        raise CoreflabError(
            f"Adapters and LoRA work with encoders of the types {', '.join(LAYOUTS)}, and this "
            f"one is of type {family}. Use one of those, or the variant `full`."
        )
    return LAYOUTS[family]
