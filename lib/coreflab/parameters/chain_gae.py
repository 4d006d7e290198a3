"""Parameters of `chain_gae`, the masked autoencoder that pools over chains."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from coreflab.parameters.masked import SMALL_ENCODER, BaselineParameters, Layers, MaskedParameters


class ChainGaeParameters(MaskedParameters):
    notebook = "12_chain_gae"
    constants: ClassVar = {**BaselineParameters.constants, "model": "chain_gae", "model_version": 1}

    encoder: str = SMALL_ENCODER
    layers: Layers = "last"
    latent: PositiveInt = 64
    hidden: PositiveInt = 64
    projection: bool = True
    pooling_rounds: NonNegativeInt = 2
    lexical: bool = True
    hide: Literal["auto", "links", "mentions"] = "auto"
    folds: Annotated[int, Field(ge=2)] = 10
    drawn_pairs: bool = True
    epochs: PositiveInt = 30
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 1.0

    @property
    def hidden_in_training(self) -> Literal["links", "mentions"]:
        """By default, training hides what the split holds out."""
        return self.holdout if self.hide == "auto" else self.hide
