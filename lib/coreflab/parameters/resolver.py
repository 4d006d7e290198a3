"""Parameters of the resolver's training runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from coreflab.corpus import Corpus, Document, load_corpus
from coreflab.corpus.published import for_training, language_of
from coreflab.errors import suggestion
from coreflab.parameters.masked import SMALL_ENCODER
from coreflab.parameters.roles import Added, Bookkeeping
from coreflab.parameters.unseen import UnseenParameters
from coreflab.parameters.weights_file import WeightsFile

ARTICLE_ABLATIONS = {
    "context_layers": "the LSTM that reads the sentence for mention detection",
    "pair_features": "the ranker's features of words, names and gender",
    "far_candidates": "distant antecedents with the same words",
    "refuse_conflicts": "the rule that refuses a chain of another gender, full name or year",
    "name_genders": "the gender that a given name suggests",
    "separate_roles": "the rule that different roles are different people",
    "phrase_texts": "training on the chains of `phrase_texts`",
}
ABLATIONS = ARTICLE_ABLATIONS | {
    "story_names": "names in grouping stories",
    "story_dates": "dates in grouping stories, as if no article had one",
    "tuned_layers": "the tuned layers",
    "features": "the network on the pairs' features",
    "tuned_limit": "the limit on how far the tuned layers can raise a score",
    "story_texts": "training on `story_texts`",
    "conflicts": "features of conflicting names, numbers and dates",
    "participants": "features of an event's participants",
    "dates": "features of dates, and the rule on different dates",
    "namesakes": "the rule that keeps people of one surname apart",
    "merged_stories": "training on stories that are merged with their look-alikes",
    "look_alikes": "training on a few articles of two look-alike stories",
    "renamed_stories": "training on reports whose names were changed",
    "detected_context": "training the network on unchanged stories with detected mentions",
    "whole_texts": "training the linker on parts of `whole_texts`",
}
"""What each name in the parameter `ablations` takes out of the resolver."""

_TRAINING_ONLY = (
    "depth",
    "story_texts",
    "detector_epochs",
    "ranker_epochs",
    "linker_epochs",
    "tuned_layers",
    "tuning_epochs",
    "least_likeness",
    "ablations",
)


def _as_list(value: Any) -> Any:
    if str(value).strip().lower() in ("none", "null", ""):
        return []
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class TextCorpus:
    """A further corpus to learn from. One that has no split is all for training."""

    corpus: Corpus
    language: str
    train: list[Document]
    dev: list[Document]


class ArticleResolverParameters(UnseenParameters):
    notebook = "13_article_resolver"
    constants: ClassVar = {
        "protocol": "unseen",
        "model": "article_resolver",
        "profile": "full",
        "model_version": 2,
    }

    weights: Added[str | None] = None
    encoder: str = SMALL_ENCODER
    depth: PositiveInt | None = None
    story_texts: list[str] = Field([])
    whole_texts: list[str] = Field([])
    phrase_texts: list[str] = Field([])
    phrase_limit: PositiveInt = 1000
    resolver_language: str | None = None
    detector_epochs: PositiveInt = 8
    ranker_epochs: PositiveInt = 8
    linker_epochs: PositiveInt = 3
    tuned_layers: NonNegativeInt = 4
    tuning_epochs: PositiveInt = 4
    least_likeness: float = Field(0.1, ge=0.1, lt=1)  # training sees no pair below 0.1
    plain_text: Bookkeeping[bool] = True
    transfer: Bookkeeping[list[str]] = Field([])
    ablations: Bookkeeping[list[str]] = Field([])

    _lists = field_validator(
        "story_texts", "whole_texts", "phrase_texts", "transfer", "ablations", mode="before"
    )(_as_list)

    @field_validator("ablations")
    @classmethod
    def _known_ablations(cls, names: list[str]) -> list[str]:
        if names == ["all"]:
            return list(ABLATIONS)
        for name in names:
            if name not in ABLATIONS:
                raise ValueError(f"there is no ablation {name!r}. {suggestion(name, ABLATIONS)}")
        return names

    @model_validator(mode="after")
    def _stored_weights_are_not_trained(self) -> Self:
        for name in _TRAINING_ONLY:
            if self.weights and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(
                    f"`{name}` is for training, and `weights` are scored as they are. "
                    "Leave out one of the two"
                )
        return self

    @model_validator(mode="after")
    def _one_score_remains(self) -> Self:
        if "features" in self.ablations and not self.tuned_layers:
            raise ValueError("the ablation `features` needs `tuned_layers`. List the others")
        return self

    def weights_file(self) -> WeightsFile | None:
        """The resolver to score in place of training one.

        It names its own encoder, so `encoder` serves only to say where that has moved.
        """
        moved_to = None if self.encoder == SMALL_ENCODER else self.encoder
        return WeightsFile.locate(self.weights, moved_to) if self.weights else None

    @property
    def target_language(self) -> str:
        stored = self.weights_file()
        return self.resolver_language or (stored.language if stored else self.language)

    def story_corpora(self) -> list[TextCorpus]:
        return [self._text_corpus(source, None) for source in self.story_texts]

    def whole_corpora(self) -> list[TextCorpus]:
        return [self._text_corpus(source, None) for source in self.whole_texts]

    def phrase_corpora(self) -> list[TextCorpus]:
        return [self._text_corpus(source, self.phrase_limit) for source in self.phrase_texts]

    def other_corpora(self) -> list[Corpus]:
        """Those that `transfer` names. They are test data, so the trial of a search gets none."""
        return [] if self.search else self._transfer_corpora()

    def _text_corpus(self, source: str, limit: int | None) -> TextCorpus:
        language = language_of(source) or self.target_language
        corpus = for_training(load_corpus(source, language=language))
        has_split = any(document.split for document in corpus.documents)
        train = [d for d in corpus.documents if d.split == "train" or not has_split]
        dev = [d for d in corpus.documents if d.split == "dev"]
        return TextCorpus(corpus, language, train[:limit], dev)

    def _transfer_corpora(self) -> list[Corpus]:
        language, kind = self.target_language, self.default_kind
        return [load_corpus(source, language=language, kind=kind) for source in self.transfer]

    def _located(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if stored := self.weights_file():
            return stored.logged() | {"resolver_language": self.target_language}
        return super()._located(values)

    def logged(self) -> dict[str, Any]:
        unused = _TRAINING_ONLY if self.weights else ()
        values = {name: value for name, value in super().logged().items() if name not in unused}
        return (
            values
            | _logged("story_texts", [texts.corpus for texts in self.story_corpora()])
            | _logged("whole_texts", [texts.corpus for texts in self.whole_corpora()])
            | _logged("phrase_texts", [texts.corpus for texts in self.phrase_corpora()])
            | _logged("transfer", self._transfer_corpora())
        )


def _logged(name: str, corpora: list[Corpus]) -> dict[str, list[str]]:
    return {
        name: [corpus.name for corpus in corpora],
        f"{name}_fingerprints": [corpus.fingerprint for corpus in corpora],
    }
