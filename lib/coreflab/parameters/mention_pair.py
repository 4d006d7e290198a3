"""Parameters of the mention-pair models, and what their two profiles set under each protocol."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from coreflab.corpus import Corpus
from coreflab.evaluation.masked.splits import LinkSplit, NonLinks
from coreflab.evaluation.masked.task import MaskedTask, Topics
from coreflab.evaluation.unseen.task import TopicSource, UnseenTask
from coreflab.parameters.base import CorpusParameters, Reading
from coreflab.parameters.masked import SMALL_ENCODER, MaskedParameters
from coreflab.parameters.roles import Added, Data
from coreflab.parameters.unseen import UnseenParameters

LARGE_ENCODER = "FacebookAI/roberta-large"

_PROFILES: dict[str, dict[str, Any]] = {
    "cpu": {"context": "span", "epochs": 1, "batch_size": 64},
    "gpu": {"context": "sentence", "epochs": 10, "batch_size": 32, "patience": 2},
}
_UNDER_UNSEEN: dict[str, dict[str, Any]] = {
    "cpu": {"context": "sentence", "batch_size": 32, "neighbours": 5, "bfloat16": True},
    "gpu": {"encoder": LARGE_ENCODER, "neighbours": 30},
}
# The cpu rates come from short trials on ECB+ validation pairs; the gpu ones are the customary.
_LEARNING_RATES = {
    "cpu": {"full": 1e-4, "adapter": 1e-3, "lora": 1e-3},
    "gpu": {"full": 2e-5, "adapter": 3e-4, "lora": 3e-4},
}
_CPU_GRAPH_PAIRS = 20_000  # a few minutes of BERT-base; ECB+ has 340,000 pairs inside topics

_MASKED, _UNSEEN = MaskedParameters.model_fields.keys(), UnseenParameters.model_fields.keys()
_UNUSED = {
    "masked": (_UNSEEN - _MASKED) | {"neighbours", "readout"},
    "unseen": (_MASKED - _UNSEEN) | {"negatives", "graph_view"},
}
"""For each protocol, the parameters that only the other one has."""


class MentionPairParameters(MaskedParameters, UnseenParameters):
    """The parameters of both protocols. A value that is left at `None` comes from the profile."""

    notebook = "06_mention_pair"
    constants: ClassVar = {"protocol": "masked", "model": "mention_pair", "model_version": 1}

    protocol: Added[Data[Literal["masked", "unseen"]]] = "masked"
    topics: Data[Literal[Topics, TopicSource]] = "auto"  # type: ignore[assignment]
    encoder: str | None = None
    variant: Literal["full", "adapter", "lora"] = "full"
    profile: Literal["cpu", "gpu"] = "cpu"
    negatives: NonLinks = "stored"
    neighbours: Added[PositiveInt | None] = None
    readout: Added[Literal["cls", "mentions"] | None] = None
    context: Literal["span", "sentence"] | None = None
    epochs: PositiveInt | None = None
    patience: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    min_updates: NonNegativeInt = 100
    max_updates: Added[PositiveInt | None] = None
    bfloat16: Added[bool | None] = None
    graph_view: bool | None = None

    @classmethod
    def presets(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        profile, variant = values["profile"], values["variant"]
        presets = {"encoder": SMALL_ENCODER, "learning_rate": _LEARNING_RATES[profile][variant]}
        presets |= _PROFILES[profile]
        if values["protocol"] == "unseen":
            presets |= {"topics": "predicted", "readout": "mentions"} | _UNDER_UNSEEN[profile]
        return presets

    @model_validator(mode="after")
    def _fits_the_protocol(self) -> Self:
        for name in sorted(_UNUSED[self.protocol]):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(
                    f"{name} has no effect under protocol={self.protocol!r}. Remove it, or choose "
                    "the other protocol"
                )
        if self.protocol == "unseen" and self.topics == "auto":
            self.__dict__["topics"] = "predicted"
        if self.protocol == "masked" and self.topics not in get_args(Topics):
            raise ValueError(
                f"topics={self.topics!r} needs protocol='unseen'. Under masked, choose from "
                + ", ".join(get_args(Topics))
            )
        return self

    def model_dump(self, **options: Any) -> dict[str, Any]:
        return super().model_dump(**{"exclude": _UNUSED[self.protocol], **options})

    def reading(self) -> Reading:
        if self.protocol == "unseen":
            return UnseenParameters.reading(self)
        return CorpusParameters.reading(self)

    def task(self, corpus: Corpus) -> MaskedTask | UnseenTask:  # type: ignore[override]
        if self.protocol == "unseen":
            return UnseenParameters.task(self, corpus)
        return MaskedParameters.task(self, corpus)

    def affords_graph_view(self, split: LinkSplit) -> bool:
        """Whether to score every pair inside a topic, which the graph view needs."""
        if self.graph_view is not None:
            return self.graph_view
        sizes = np.bincount(split.topics)
        return self.profile == "gpu" or bool((sizes * (sizes - 1) // 2).sum() <= _CPU_GRAPH_PAIRS)
