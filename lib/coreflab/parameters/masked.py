"""Parameters of the models of the `masked` protocol: controls and graph autoencoders."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from coreflab.corpus import Corpus, Kind
from coreflab.evaluation.masked.splits import TRAIN_FRACTION, Holdout
from coreflab.evaluation.masked.task import MaskedTask, Topics, masked_task
from coreflab.parameters.base import CorpusParameters
from coreflab.parameters.roles import Added, Bookkeeping, Data

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FEATURELESS = "featureless"

Layers = Literal["last", "last4", "sentence"]
Control = Literal[
    "closure", "same_topic", "lemma", "lookup", "cosine", "propagated", "pooled", "random_gcn"
]
Fraction = Annotated[float, Field(gt=0, le=TRAIN_FRACTION)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
OptionalEncoder = Annotated[str | None, BeforeValidator(lambda v: None if v == FEATURELESS else v)]


class SplitParameters(CorpusParameters):
    """What decides the held-out pairs, and the run's own seed."""

    kind: Data[Kind] = "event"
    topics: Data[Topics] = "auto"
    holdout: Added[Data[Holdout]] = "links"
    split_seed: Data[Seed] = 0
    seed: Bookkeeping[Seed] = 0

    def task_at(self, corpus: Corpus, train_fraction: float) -> MaskedTask:
        return masked_task(
            corpus,
            kind=self.kind,
            topics=self.topics,
            train_fraction=train_fraction,
            split_seed=self.split_seed,
            language=self.language,
            holdout=self.holdout,
            tuning=self.search is not None,
        )


class MaskedParameters(SplitParameters):
    train_fraction: Data[Fraction] = TRAIN_FRACTION

    def task(self, corpus: Corpus) -> MaskedTask:
        return self.task_at(corpus, self.train_fraction)


class BaselineParameters(MaskedParameters):
    notebook = "03_baselines"
    constants: ClassVar = {"protocol": "masked", "profile": "full", "model_version": 1}

    model: Control = "propagated"
    encoder: str = SMALL_ENCODER
    layers: Layers = "last"

    @property
    def uses_features(self) -> bool:
        return self.model in ("cosine", "propagated", "pooled", "random_gcn")

    def model_dump(self, **options: Any) -> dict[str, Any]:
        """A rule that reads no features is the same run whichever encoder the study names."""
        unused = set() if self.uses_features else {"encoder", "layers"}
        return super().model_dump(**{"exclude": unused, **options})


class GaeParameters(MaskedParameters):
    notebook = "04_gae"
    constants: ClassVar = {**BaselineParameters.constants, "model": "gae", "model_version": 1}

    encoder: OptionalEncoder = SMALL_ENCODER
    layers: Layers = "last"
    hidden: PositiveInt = 64
    latent: PositiveInt = 32
    epochs: PositiveInt = 200
    patience: Added[PositiveInt | None] = None
    learning_rate: PositiveFloat = 0.001
    loss: Literal["sampled", "all_pairs"] = "sampled"
    negatives: Literal["resampled", "stored", "in_topic"] = "resampled"
    decoder: Literal["inner_product", "cosine"] = "inner_product"

    @model_validator(mode="after")
    def _all_pairs_takes_no_negatives(self) -> Self:
        if self.loss == "all_pairs" and self.negatives != "resampled":
            raise ValueError(
                f"the all_pairs loss uses every pair, so negatives={self.negatives!r} would have "
                "no effect. Remove one of the two"
            )
        return self

    def logged(self) -> dict[str, Any]:
        values = super().logged()
        if self.encoder is None:
            del values["layers"]
            values["encoder"] = FEATURELESS
        return values


class VgaeParameters(GaeParameters):
    notebook = "05_vgae"
    constants: ClassVar = {**GaeParameters.constants, "model": "vgae", "model_version": 1}
