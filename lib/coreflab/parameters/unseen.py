"""What the notebooks of the `unseen` protocol share."""

from typing import Any, Literal

from pydantic import ValidatorFunctionWrapHandler, field_validator

from coreflab.corpus import Corpus, Kind
from coreflab.evaluation.unseen.task import TopicSource, UnseenSplit, split_unseen
from coreflab.parameters.base import CorpusParameters, Reading
from coreflab.parameters.masked import Seed


class UnseenParameters(CorpusParameters):
    default_kind: Kind | None = None
    topics: TopicSource | None = "predicted"
    score_on: Literal["test", "dev"] = "test"
    split_seed: Seed = 0
    seed: Seed = 0

    @field_validator("topics", mode="wrap")
    @classmethod
    def _none_is_a_choice(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """For other parameters the word means "not set"; here it means one topic for all."""
        word = value.strip().lower() if isinstance(value, str) else value
        return word if word == "none" else validate(word)

    def reading(self) -> Reading:
        return self.corpus, self.language, self.corpus_format, self.default_kind, self.chain_scope

    def split(self, corpus: Corpus) -> UnseenSplit:
        return split_unseen(
            corpus,
            topics=self.topics or "predicted",
            topic_limit=getattr(self, "topic_limit", None),
            language=self.language,
            seed=self.split_seed,
        )
