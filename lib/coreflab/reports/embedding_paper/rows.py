"""Which results fill which rows of the paper, and under what names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from coreflab.corpus.documents import KINDS
from coreflab.parameters.joint import LEFT_OUT
from coreflab.reports.cohorts import Cohort
from coreflab.reports.embedding_paper.published import Model, is_original, paper_name
from coreflab.reports.results import Result, assignments

_MAY_DIFFER_IN_A_STUDY = {"encoder_scale"}
"""The authors scale GPT-2's vectors and no others."""
_NEVER_IN_A_STUDY = {"score_on", "topic_limit", "joint", "disjoint"}
"""A result with one of these settings is not a row of Table 1."""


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


def newest(results: list[Result]) -> Result:
    return max(results, key=lambda result: result.start_time, default=Result())


def variant(cohort: Cohort, result: Result, settings: Mapping[str, str]) -> Result:
    """The newest result of the same model, embeddings and profile that has just these settings."""
    alike = [other for other in cohort.results if is_same_model(other, result)]
    return newest([other for other in alike if other.settings == settings])


def best_on_dev(cohort: Cohort, result: Result) -> Result:
    """Of the settings with which this joint model was tested on the same split, the best on dev."""

    def dev_score(other: Result) -> float:
        return sum(other.mean(f"{kind}_dev_score") or 0 for kind in KINDS)

    others = [
        other
        for other in cohort.results
        if is_same_model(other, result)
        and other.split == result.split
        and _NEVER_IN_A_STUDY.isdisjoint(other.settings)
        and variant(cohort, result, other.settings) is other
    ]
    return max([result, *others], key=dev_score)


def is_same_model(one: Result, other: Result) -> bool:
    """Whether two results differ in nothing but their settings."""
    return (
        one.model == other.model
        and loaded(one) == loaded(other)
        and one.profile == other.profile
        and one.version == other.version
    )


@dataclass(frozen=True)
class Row:
    """One of the paper's models, and the result that is or stands in for it."""

    name: str
    model: Model
    result: Result

    @property
    def label(self) -> str:
        return label(self.result) if self.result else self.model.label

    @property
    def stand_ins(self) -> dict[str, str]:
        """For each of the paper's embeddings that the result lacks, what it loaded instead."""
        ours = loaded(self.result)
        loaded_for = {self.model.static: ours.static, self.model.contextual: ours.contextual}
        return {
            wanted: PurePosixPath(found).name
            for wanted, found in loaded_for.items()
            if wanted and found and not is_original(found, wanted)
        }


@dataclass(frozen=True)
class Study:
    """The results of one cohort and profile that differ in nothing but their embeddings.

    They share the `settings`. `number` tells apart the studies of one profile, from 1.
    """

    cohort: Cohort
    profile: str
    results: tuple[Result, ...]
    settings: Mapping[str, str] = field(default_factory=dict)
    number: int = 1

    @property
    def name(self) -> str:
        """As in the names of files."""
        return self.profile if self.number == 1 else f"{self.profile}_{self.number}"

    @property
    def title(self) -> str:
        return ", ".join([f"profile {self.profile}", *assignments(self.settings)])

    @property
    def lemma(self) -> Result:
        return newest([result for result in self.results if result.model == "lemma"])

    def row(self, name: str, model: Model, *, bert_for_elmo: bool = True) -> Row:
        """The paper's own model if it was run, and else the nearest with stand-ins."""
        wanted = [model]
        if bert_for_elmo and model.contextual == "ELMo":
            wanted.append(model._replace(contextual="BERT"))
        for candidate in wanted:
            found = [r for r in self.results if r.model == "joint" and _as_paper(r) == candidate]
            if rows := [Row(name, model, result) for result in found]:
                return min(rows, key=lambda row: (len(row.stand_ins), -row.result.start_time))
        return Row(name, model, Result())

    def rows(self, models: Mapping[str, Model]) -> list[Row]:
        """Where BERT has a row of its own, it does not also fill ELMo's."""
        has_bert = any(model.contextual == "BERT" for model in models.values())
        return [self.row(name, m, bert_for_elmo=not has_bert) for name, m in models.items()]


def studies(cohort: Cohort) -> Iterator[Study]:
    """The studies of each profile. Only the newest `model_version` counts.

    The study that has the most runs comes first, and of two such the newer.
    """
    for profile in sorted({result.profile for result in cohort.results}):
        results = [
            result
            for result in cohort.results
            if result.profile == profile and _NEVER_IN_A_STUDY.isdisjoint(result.settings)
        ]
        version = max((result.version for result in results), default=0)
        results = [result for result in results if result.version == version]
        found = [
            Study(cohort, profile, tuple(r for r in results if _belongs(r, settings)), settings)
            for settings in _settings_of_studies(results)
        ]
        found.sort(key=_completeness, reverse=True)
        for number, study in enumerate(found, start=1):
            yield replace(study, number=number)


def full_width_study(cohort: Cohort) -> Study | None:
    """The newest comparison at full width on a few topics, if there is one."""
    limited = [
        result
        for result in cohort.results
        if result.params.get("width") == "full" and "topic_limit" in result.params
    ]
    if not (last := newest(limited)):
        return None
    alike = (r for r in limited if (r.profile, r.settings) == (last.profile, last.settings))
    return Study(cohort, last.profile, tuple(alike))


def _settings_of_studies(results: list[Result]) -> list[dict[str, str]]:
    """The settings under which at least two models were run, or else the usual ones."""
    joint = [result for result in results if result.model == "joint"]
    found: list[dict[str, str]] = []
    for settings in map(_shared_settings, joint):
        models = {loaded(result) for result in joint if _shared_settings(result) == settings}
        if settings not in found and len(models) > 1:
            found.append(settings)
    if not found and any(not result.settings for result in results):
        return [{}]  # a single model, or the lemma rule alone
    return [settings for settings in found if not _is_part_of_another(settings, found, joint)]


def _is_part_of_another(
    settings: dict[str, str], candidates: list[dict[str, str]], results: list[Result]
) -> bool:
    """True where the only models with these settings are another study's without an encoder."""
    members = [result for result in results if _belongs(result, settings)]
    others = [other for other in candidates if settings.items() < other.items()]
    return any(all(_belongs(result, other) for result in members) for other in others)


def _shared_settings(result: Result) -> dict[str, str]:
    settings = result.settings.items()
    return {name: value for name, value in settings if name not in _MAY_DIFFER_IN_A_STUDY}


def _belongs(result: Result, settings: Mapping[str, str]) -> bool:
    """Whether the result has those of a study's settings that apply to it, and no others."""
    applicable = dict(settings)
    if result.model == "lemma":
        applicable = {name: value for name, value in settings.items() if name in result.params}
    elif loaded(result).contextual is None:
        applicable.pop("encoder_layers", None)
    return _shared_settings(result) == applicable


def _completeness(study: Study) -> tuple[int, int]:
    """The number of the joint model's runs, and then the time of the newest."""
    joint = [result for result in study.results if result.model == "joint"]
    times = [result.start_time for result in joint]
    return sum(len(result.runs) for result in joint), max(times, default=0)


def _as_paper(result: Result) -> Model:
    """The paper's model that a result is, or stands in for."""
    ours = loaded(result)
    return Model(
        static=paper_name(ours.static) if ours.static else None,
        contextual=paper_name(ours.contextual) if ours.contextual else None,
        characters=ours.characters,
    )
