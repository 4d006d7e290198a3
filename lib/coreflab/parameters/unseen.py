"""What the notebooks of the `unseen` protocol share."""

from typing import Any, Literal, Self

from pydantic import ValidatorFunctionWrapHandler, field_validator, model_validator

from coreflab.corpus import Corpus, Kind, load_corpus
from coreflab.corpus.published import language_of
from coreflab.evaluation.unseen.detected import detector_revision
from coreflab.evaluation.unseen.task import (
    ALSO_FOR_DEV,
    MentionSource,
    TopicSource,
    UnseenSplit,
    UnseenTask,
    unseen_task,
)
from coreflab.parameters.base import CorpusParameters, Reading
from coreflab.parameters.masked import Seed
from coreflab.parameters.roles import Added, Bookkeeping, Data


class UnseenParameters(CorpusParameters):
    default_kind: Data[Kind | None] = None
    topics: Data[TopicSource | None] = "predicted"
    mentions: Added[Data[MentionSource]] = "gold"
    test_corpus: Added[Data[str | None]] = None
    test_language: Added[Data[str | None]] = None
    score_on: Data[Literal["test", "dev"]] = "test"
    split_seed: Data[Seed] = 0
    seed: Bookkeeping[Seed] = 0

    @field_validator("topics", mode="wrap")
    @classmethod
    def _none_is_a_choice(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """For other parameters the word means "not set"; here it means one topic for all."""
        word = value.strip().lower() if isinstance(value, str) else value
        return word if word == "none" else validate(word)

    @model_validator(mode="after")
    def _test_corpus_is_used(self) -> Self:
        if self.test_language and not self.test_corpus:
            raise ValueError("`test_language` is that of `test_corpus`. Set both, or neither")
        if self.test_corpus and self.score_on == "dev":
            raise ValueError("with `score_on: dev`, `test_corpus` would not be scored. Remove one")
        return self

    @property
    def _scored_language(self) -> str:
        return self.test_language or language_of(self.test_corpus or "") or self.language

    def _load_test_corpus(self) -> Corpus | None:
        if self.test_corpus is None:
            return None
        return load_corpus(self.test_corpus, language=self._scored_language, kind=self.default_kind)

    def logged(self) -> dict[str, Any]:
        values = super().logged()
        if corpus := self._load_test_corpus():
            values |= {"test_corpus": corpus.name, "test_corpus_fingerprint": corpus.fingerprint}
        if self.mentions == "predicted":
            languages = dict.fromkeys([self.language, self._scored_language])
            values["detector_revision"] = " ".join(map(detector_revision, languages))
        if values.get("protocol") == "unseen" and self.topics in ALSO_FOR_DEV:
            values["topics_revision"] = 2  # up to 0.2.0, dev kept its gold topics
        return values

    def reading(self) -> Reading:
        return super().reading()._replace(kind=self.default_kind)

    def task(self, corpus: Corpus) -> UnseenTask:
        return unseen_task(
            corpus,
            topics=self.topics or "predicted",
            mentions=self.mentions,
            test_corpus=None if self.search else self._load_test_corpus(),
            score_on=self.score_on,
            topic_limit=getattr(self, "topic_limit", None),
            split_seed=self.split_seed,
            language=self.language,
            test_language=self._scored_language,
            tuning=self.search is not None,
        )

    def split(self, corpus: Corpus) -> UnseenSplit:
        return self.task(corpus).split
