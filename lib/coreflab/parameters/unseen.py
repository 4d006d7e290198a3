"""What the notebooks of the `unseen` protocol share."""

from typing import Any, Literal

from pydantic import ValidatorFunctionWrapHandler, field_validator

from coreflab.corpus import Corpus, Kind
from coreflab.evaluation.unseen.task import TopicSource, UnseenSplit, UnseenTask, unseen_task
from coreflab.parameters.base import CorpusParameters, Reading
from coreflab.parameters.masked import Seed
from coreflab.parameters.roles import Bookkeeping, Data


class UnseenParameters(CorpusParameters):
    default_kind: Data[Kind | None] = None
    topics: Data[TopicSource | None] = "predicted"
    score_on: Data[Literal["test", "dev"]] = "test"
    split_seed: Data[Seed] = 0
    seed: Bookkeeping[Seed] = 0

    @field_validator("topics", mode="wrap")
    @classmethod
    def _none_is_a_choice(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """For other parameters the word means "not set"; here it means one topic for all."""
        word = value.strip().lower() if isinstance(value, str) else value
        return word if word == "none" else validate(word)

    def reading(self) -> Reading:
        return super().reading()._replace(kind=self.default_kind)

    def task(self, corpus: Corpus) -> UnseenTask:
        return unseen_task(
            corpus,
            topics=self.topics or "predicted",
            score_on=self.score_on,
            topic_limit=getattr(self, "topic_limit", None),
            split_seed=self.split_seed,
            language=self.language,
            tuning=self.search is not None,
        )

    def split(self, corpus: Corpus) -> UnseenSplit:
        return self.task(corpus).split
