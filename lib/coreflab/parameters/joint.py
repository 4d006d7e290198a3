"""Parameters of the joint model, and what its two profiles set."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from coreflab.evaluation.unseen.task import TopicSource
from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME
from coreflab.features.embeddings.families import EncoderLayers, locate_contextual
from coreflab.features.embeddings.local_files import content_hash
from coreflab.features.embeddings.static import locate_static
from coreflab.features.parsing import locate_parser
from coreflab.parameters.masked import SMALL_ENCODER
from coreflab.parameters.roles import Added, Data, role_in
from coreflab.parameters.unseen import UnseenParameters

EntityStart = Literal["gold", "string_match", "resolver"]
Probability = Annotated[float, Field(gt=0, lt=1)]

LEFT_OUT = "none"
"""How a run logs a family of embeddings that it lacks."""

DEFAULT_PARSER = "en_core_web_lg-3.8.0"
RESOLVER_WEIGHTS = Path(str(files("coreflab") / "resolve" / "weights" / "version2.safetensors"))

_SOURCES = {
    OFFICIAL_NAME: "elmo",
    "word2vec-trained": "train:word2vec",
    "fasttext-trained": "train:fasttext",
}
"""The embeddings that a run logs under another name than they are asked for by."""

_PROFILES: dict[str, dict[str, Any]] = {
    "paper": {
        "topics": "kmeans",
        "entity_start": "string_match",
        "train_entity_start": "gold",
        "width": "full",
        "cosine": False,
        "link_in_sentence": True,
        "selection": "bcub",
        "epochs": 50,
        "patience": 7,
        "learning_rate": 0.0001,
        "batch_size": 8,
        "negatives_per_mention": 50,
        "merge_threshold": 0.5,
        "thresholds": [0.5, 0.6],
        "link_weighting": 0.0,
        "averaging": 0.0,
    },
    # Tuned with all three families on ECB+ dev and on held-out training topics, within five
    # minutes a run on two cores.
    "cpu": {
        "topics": "predicted",
        "entity_start": "string_match",
        "train_entity_start": "string_match",
        "width": "narrow",
        "cosine": True,
        "link_in_sentence": False,
        "selection": "conll",
        "epochs": 4,
        "patience": 2,
        "learning_rate": 0.003,
        "batch_size": 1024,
        "negatives_per_mention": 8,
        "merge_threshold": 0.5,
        "thresholds": [step / 20 for step in range(2, 19)],
        "link_weighting": 0.7,
        "averaging": 0.95,
    },
}
_SCHEDULE = {
    "epochs",
    "patience",
    "learning_rate",
    "batch_size",
    "negatives_per_mention",
    "merge_threshold",
    "thresholds",
    "link_weighting",
    "averaging",
}


class JointParameters(UnseenParameters):
    """From `topics` on, a value that is left at `None` comes from the profile."""

    notebook = "07_embedding_ablations"
    constants: ClassVar = {"protocol": "unseen", "model_version": 1}

    model: Literal["joint", "lemma"] = "joint"
    encoder: str | None = SMALL_ENCODER
    static: str | None = "train:word2vec"
    characters: bool = True
    joint: bool = True
    encoder_layers: Added[EncoderLayers] = "last"
    encoder_scale: Added[PositiveFloat] = 1.0
    roles: Added[Literal["nearest", "parse"]] = "nearest"
    heads: Added[Literal["last_word", "parse"]] = "last_word"
    parser: Added[str] = DEFAULT_PARSER
    disjoint: Added[bool] = False
    topic_limit: Data[PositiveInt | None] = None
    profile: Literal["cpu", "paper"] = "cpu"

    topics: Data[TopicSource | None] = None
    entity_start: EntityStart | None = None
    train_entity_start: EntityStart | None = None
    width: Literal["full", "narrow"] | PositiveInt | None = None
    cosine: bool | None = None
    link_in_sentence: bool | None = None
    selection: Literal["bcub", "conll"] | None = None
    epochs: PositiveInt | None = None
    patience: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_size: PositiveInt | None = None
    negatives_per_mention: PositiveInt | None = None
    merge_threshold: Probability | None = None
    thresholds: Annotated[list[Probability], Field(min_length=1)] | None = None
    link_weighting: Annotated[float, Field(ge=0, le=2)] | None = None
    averaging: Annotated[float, Field(ge=0, lt=1)] | None = None

    @classmethod
    def presets(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return _PROFILES.get(values.get("profile", ""), {})

    @model_validator(mode="after")
    def _reset_what_changes_nothing(self) -> Self:
        """So that a run has one key, however it was asked for."""
        if self.encoder is None:
            self.__dict__.update(encoder_layers="last", encoder_scale=1.0)
        if self.parser_source is None:
            self.__dict__.update(parser=DEFAULT_PARSER)
        return self

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.model == "joint" and self.roles == "parse" and self.language != "en":
            raise ValueError("the rules for `roles: parse` are for English. Use `roles: nearest`")
        if self.model == "joint" and self.parser_source and self._scored_language != self.language:
            raise ValueError("one parser cannot read both corpora. Leave out `roles` and `heads`")
        if self.disjoint and not (self.encoder or self.static or self.characters):
            raise ValueError("a disjoint model needs `encoder`, `static` or `characters` as input")
        return self

    @property
    def parser_source(self) -> str | None:
        """The spaCy pipeline to load, if the roles or the heads need one."""
        return self.parser if "parse" in (self.roles, self.heads) else None

    @classmethod
    def from_logged(cls, params: Mapping[str, str]) -> dict[str, Any]:
        values = super().from_logged(params)
        return values | {n: _SOURCES[v] for n, v in params.items() if v in _SOURCES}

    def model_dump(self, **options: Any) -> dict[str, Any]:
        """The lemma rule is the same run whichever embeddings and schedule the study names."""
        unused = set()
        if self.model == "lemma":
            fields = type(self).model_fields
            unused = {n for n, field in fields.items() if role_in(field) == "model"}
            unused -= {"model", "profile", "inputs", *filter(self.is_from_cell, fields)}
        return super().model_dump(**{"exclude": unused, **options})

    def _located(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if self.model == "lemma":
            return {}
        located = {}
        for name, locate in (("encoder", locate_contextual), ("static", locate_static)):
            located[name] = LEFT_OUT
            if name in values:
                found = locate(values[name])
                located |= {name: found.name, f"{name}_revision": found.revision}
        if self.parser_source:
            parser = locate_parser(self.parser_source)
            located["parser_revision"] = parser.revision
            if "parser" in values:
                located["parser"] = parser.name
        if "resolver" in (self.entity_start, self.train_entity_start):
            located["resolver_revision"] = self.resolver_revision()
        return located

    @staticmethod
    def resolver_revision() -> str:
        """A hash of the weights that make the entities' starting chains."""
        return content_hash([RESOLVER_WEIGHTS])

    def schedule(self) -> dict[str, Any]:
        """The arguments of the joint model's `Schedule`."""
        return self.model_dump(include=_SCHEDULE)
