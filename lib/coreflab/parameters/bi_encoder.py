"""Parameters of the bi-encoder."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from coreflab.parameters.masked import SMALL_ENCODER
from coreflab.parameters.roles import Bookkeeping
from coreflab.parameters.unseen import UnseenParameters


class BiEncoderParameters(UnseenParameters):
    notebook = "10_bi_encoder"
    constants: ClassVar = {
        "protocol": "unseen",
        "model": "bi_encoder",
        "profile": "full",
        "model_version": 1,
    }

    encoder: str = SMALL_ENCODER
    frozen_layers: PositiveInt = 2
    tuned_layers: PositiveInt = 4
    tuning: Literal["lora", "whole", "frozen"] = "lora"
    rank: PositiveInt = 16
    context: Literal["window", "sentence"] = "window"
    projection: NonNegativeInt = 96
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat = 5e-4
    sentences_per_step: PositiveInt = 11
    link_weighting: Annotated[float, Field(ge=0, le=2)] = 0.5
    corpus_level: Bookkeeping[bool] = False
    graph_experiments: Bookkeeping[bool] = False

    @property
    def lora_rank(self) -> int | None:
        """As `TunedLayers` takes it."""
        return {"lora": self.rank, "whole": None, "frozen": 0}[self.tuning]
