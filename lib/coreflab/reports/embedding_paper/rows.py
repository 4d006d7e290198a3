"""Which results fill which rows of the paper, and under what names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from coreflab.parameters.joint import LEFT_OUT
from coreflab.reports.cohorts import Cohort
from coreflab.reports.embedding_paper.published import STAND_INS, Model, paper_name
from coreflab.reports.results import Result


def loaded(result: Result) -> Model:
    """The embeddings that a joint model really had."""
    static, encoder = (result.params.get(name, LEFT_OUT) for name in ("static", "encoder"))
    return Model(
        None if static == LEFT_OUT else static,
        None if encoder == LEFT_OUT else encoder,
        result.params.get("characters") == "True",
    )


def label(result: Result) -> str:
    return result.embeddings if result.model == "joint" else result.model


@dataclass(frozen=True)
class Row:
    """One of the paper's models, and the result that is or stands in for it."""

    name: str
    model: Model
    result: Result
    stands_in: bool = False

    @property
    def label(self) -> str:
        return label(self.result) if self.result else self.model.label


@dataclass(frozen=True)
class Study:
    """The results of one cohort and profile that differ in nothing but their embeddings."""

    cohort: Cohort
    profile: str
    results: tuple[Result, ...]

    @property
    def lemma(self) -> Result:
        return _newest([result for result in self.results if result.model == "lemma"])

    def row(self, name: str, model: Model, *, bert_for_elmo: bool = True) -> Row:
        """The paper's own model if it was run, and else the nearest with stand-ins."""
        wanted = [model]
        if bert_for_elmo and model.contextual == "ELMo":
            wanted.append(model._replace(contextual="BERT"))
        for candidate in wanted:
            found = [r for r in self.results if r.model == "joint" and _as_paper(r) == candidate]
            real = [result for result in found if loaded(result).static not in STAND_INS]
            if result := _newest(real or found):
                return Row(name, model, result, stands_in=not real or candidate != model)
        return Row(name, model, Result())

    def rows(self, models: Mapping[str, Model]) -> list[Row]:
        """Where BERT has a row of its own, it does not also fill ELMo's."""
        has_bert = any(model.contextual == "BERT" for model in models.values())
        return [self.row(name, m, bert_for_elmo=not has_bert) for name, m in models.items()]


def studies(cohort: Cohort) -> Iterator[Study]:
    """A study for each profile, of the usual settings and the newest `model_version`."""
    for profile in sorted({result.profile for result in cohort.results}):
        if usual := [r for r in cohort.results if r.profile == profile and not r.settings]:
            version = max(result.version for result in usual)
            yield Study(cohort, profile, tuple(r for r in usual if r.version == version))


def full_width_study(cohort: Cohort) -> Study | None:
    """The newest comparison at full width on a few topics, if there is one."""
    limited = [
        result
        for result in cohort.results
        if result.params.get("width") == "full" and "topic_limit" in result.params
    ]
    if not (newest := _newest(limited)):
        return None
    alike = (r for r in limited if (r.profile, r.settings) == (newest.profile, newest.settings))
    return Study(cohort, newest.profile, tuple(alike))


def _as_paper(result: Result) -> Model:
    static, contextual, characters = loaded(result)
    return Model(static and paper_name(static), contextual and paper_name(contextual), characters)


def _newest(results: list[Result]) -> Result:
    return max(results, key=lambda result: result.start_time, default=Result())
