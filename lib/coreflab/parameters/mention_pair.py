"""Parameters of the mention-pair models, and what their two profiles set."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from coreflab.evaluation.masked.splits import LinkSplit, NonLinks
from coreflab.parameters.masked import SMALL_ENCODER, MaskedParameters
from coreflab.parameters.roles import Added

_PROFILES: dict[str, dict[str, Any]] = {
    "cpu": {"context": "span", "epochs": 1, "batch_size": 64},
    "gpu": {"context": "sentence", "epochs": 10, "batch_size": 32, "patience": 2},
}
# The cpu rates come from short trials on ECB+ validation pairs; the gpu ones are the customary.
_LEARNING_RATES = {
    "cpu": {"full": 1e-4, "adapter": 1e-3, "lora": 1e-3},
    "gpu": {"full": 2e-5, "adapter": 3e-4, "lora": 3e-4},
}
_CPU_GRAPH_PAIRS = 20_000  # a few minutes of BERT-base; ECB+ has 340,000 pairs inside topics


class MentionPairParameters(MaskedParameters):
    """A value that is left at `None` comes from the profile."""

    notebook = "06_mention_pair"
    constants: ClassVar = {"protocol": "masked", "model": "mention_pair", "model_version": 1}

    encoder: str = SMALL_ENCODER
    variant: Literal["full", "adapter", "lora"] = "full"
    profile: Literal["cpu", "gpu"] = "cpu"
    negatives: NonLinks = "stored"
    context: Literal["span", "sentence"] | None = None
    epochs: PositiveInt | None = None
    patience: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    min_updates: NonNegativeInt = 100
    max_updates: Added[PositiveInt | None] = None
    bfloat16: Added[bool] = False
    graph_view: bool | None = None

    @classmethod
    def presets(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        profile, variant = values["profile"], values["variant"]
        return _PROFILES[profile] | {"learning_rate": _LEARNING_RATES[profile][variant]}

    def affords_graph_view(self, split: LinkSplit) -> bool:
        """Whether to score every pair inside a topic, which the graph view needs."""
        if self.graph_view is not None:
            return self.graph_view
        sizes = np.bincount(split.topics)
        return self.profile == "gpu" or bool((sizes * (sizes - 1) // 2).sum() <= _CPU_GRAPH_PAIRS)
