"""The paper's claims, each with its test and its outcome.

A claim is not tested where it would rest on a stand-in, or needs the full width and the runs are
narrower. What those runs measured is still shown.
"""

from collections.abc import Callable, Mapping
from statistics import fmean

from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.reports.claims import NOT_TESTED, Claim, NotRun, Outcome
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.published import ACROSS, CHAR, ORIGINAL, Model
from coreflab.reports.embedding_paper.rows import Study, label, loaded
from coreflab.reports.published import BARHOM, ECB_PLUS
from coreflab.reports.results import Result

_EVENTS, _ENTITIES = "conll_f1", "entity_conll_f1"
_BARHOM = ECB_PLUS[BARHOM]


class _Evidence:
    """The results that one claim draws on, and why they fall short of testing it."""

    def __init__(self, study: Study | None) -> None:
        self._study = study
        self.shortfalls: dict[str, None] = {}

    @property
    def study(self) -> Study:
        if self._study is None:
            raise NotRun("Not run")
        return self._study

    def result(self, model: Model, *, full_width: bool = False, exact: bool = True) -> Result:
        row = self.study.row("", model)
        if not row.result:
            raise NotRun(f"Not run: {model.label}")
        if row.stands_in and exact:
            self.shortfalls["stand-in embeddings"] = None
        if full_width and row.result.params.get("width") != "full":
            self.shortfalls["narrow layers"] = None
        return row.result

    def average(self, model: Model) -> float:
        """The paper's "average": the mean CoNLL F1 of events and entities, in points."""
        return fmean(_points(self.result(model), metric) for metric in (_EVENTS, _ENTITIES))

    def scores(self, models: Mapping[str, Model], metric: str) -> tuple[str, str]:
        """The models in order, as text; and the paper's name for the best."""
        results = {name: self.result(model) for name, model in models.items()}
        ranked = sorted(results, key=lambda name: -_points(results[name], metric))
        text = ", ".join(f"{label(results[n])} {_points(results[n], metric):.1f}" for n in ranked)
        return text, ranked[0]


_Measure = Callable[[_Evidence], tuple[str, bool]]


def _mean(result: Result, metric: str) -> float:
    if (mean := result.mean(metric)) is None:
        raise NotRun(f"Not run: {label(result)} has no {metric}")
    return mean


def _points(result: Result, metric: str) -> float:
    return 100 * _mean(result, metric)


def _diminishing_returns(found: _Evidence) -> tuple[str, bool]:
    by_count: dict[int, list[float]] = {count: [] for count in range(4)}
    for model in ACROSS.values():
        by_count[sum(map(bool, model))].append(found.average(model))
    added = [score - by_count[0][0] for score in by_count[1]]
    lost = [by_count[3][0] - score for score in by_count[2]]
    return (
        f"A first family adds {min(added):.1f} to {max(added):.1f} points, and a third "
        f"{min(lost):.1f} to {max(lost):.1f}.",
        min(added) > max(lost),
    )


def _characters_suffice(found: _Evidence) -> tuple[str, bool]:
    small, large = (found.result(model, full_width=True) for model in (CHAR, ORIGINAL))
    share = found.average(CHAR) / found.average(ORIGINAL)
    size = _mean(small, "scorer_parameters") / _mean(large, "scorer_parameters")
    text = f"{share:.0%} of the score of {label(large)}, at {size:.1%} of its size."
    return text, round(share, 2) >= 0.86 and round(size, 3) <= 0.012


def _larger_converges_sooner(found: _Evidence) -> tuple[str, bool]:
    results = [found.result(model, full_width=True) for model in (ORIGINAL, CHAR)]
    epochs, seconds = (
        [_mean(r, m) for r in results] for m in ("epochs_to_converge", "train_seconds")
    )
    return (
        f"The largest is best after {epochs[0]:.1f} epochs and trains in {seconds[0]:,.0f} s; "
        f"characters alone, {epochs[1]:.1f} and {seconds[1]:,.0f} s.",
        epochs[0] < epochs[1] and seconds[0] < seconds[1],
    )


def _characters_beat_word2vec(found: _Evidence) -> tuple[str, bool]:
    word2vec = published.STATIC_ALONE["Only Word2Vec"]
    ours, theirs = found.average(CHAR), found.average(word2vec)
    return f"Characters {ours:.1f}; {label(found.result(word2vec))} {theirs:.1f}.", ours > theirs


def _ranking(models: Mapping[str, Model], *best: str) -> _Measure:
    """Whether `best` are the best of `models` on events and on entities."""

    def measure(found: _Evidence) -> tuple[str, bool]:
        if missing := [row.label for row in found.study.rows(models) if not row.result]:
            raise NotRun(f"Not run: {', '.join(missing)}")
        (events, first), (entities, second) = (
            found.scores(models, m) for m in (_EVENTS, _ENTITIES)
        )
        return f"Events: {events}. Entities: {entities}.", (first, second) == best

    return measure


def _one_point_is_significant(found: _Evidence) -> tuple[str, bool]:
    tests = [
        (100 * abs(run.metrics[f"{prefix}lemma_difference"]), run.metrics[f"{prefix}lemma_p_value"])
        for result in found.study.results
        for run in result.runs
        for prefix in METRIC_PREFIXES.values()
        if {f"{prefix}lemma_p_value", f"{prefix}lemma_difference"} <= run.metrics.keys()
    ]
    gaps = [(gap, p_value) for gap, p_value in tests if gap >= 1]
    if not gaps:
        raise NotRun("Not run: no model is a point away from the lemma rule")
    failed = [gap for gap, p_value in gaps if p_value >= 0.001]
    text = f"{len(gaps) - len(failed)} of {len(gaps)} such differences do"
    return text + (f"; one of {max(failed):.1f} points does not." if failed else "."), not failed


def _reaches_barhom(found: _Evidence) -> tuple[str, bool]:
    full, lemma = found.result(ORIGINAL, exact=False), found.study.lemma
    if full.params.get("entity_start") == "gold":
        found.shortfalls["entities that start from gold chains"] = None
    events, entities = (_points(full, metric) for metric in (_EVENTS, _ENTITIES))
    text = f"{label(full)}: {events:.1f} and {entities:.1f}."
    if lemma:
        text += (
            f" The lemma rule: {_points(lemma, _EVENTS):.1f} and {_points(lemma, _ENTITIES):.1f}."
        )
    return text, events >= _BARHOM["Events"] and entities >= _BARHOM["Entities"]


def _joint_inference_helps(found: _Evidence) -> tuple[str, bool]:
    full = found.result(ORIGINAL, exact=False)
    for other in found.study.cohort.results:
        alike = (other.profile, other.version) == (full.profile, full.version)
        if alike and other.settings == {"joint": "False"} and loaded(other) == loaded(full):
            events, entities = (_points(full, m) - _points(other, m) for m in (_EVENTS, _ENTITIES))
            text = f"{label(full)}: events {events:+.1f}, entities {entities:+.1f}."
            return text, min(events, entities) > 0
    raise NotRun("Not run: the full model with joint off")


_TRANSFORMERS = {name: published.CONTEXTUAL_ALONE[name] for name in ("Only BERT", "Only GPT-2")}
_CLAIMS: list[tuple[str, str, _Measure]] = [
    (
        "More embeddings bring diminishing returns.",
        "Any family adds more to the model with none than any adds to a model with the other two.",
        _diminishing_returns,
    ),
    (
        "Characters alone reach 86% of the score at 1.2% of the size.",
        "At full width, their score is at least that share and their size at most that.",
        _characters_suffice,
    ),
    (
        "The larger model converges sooner.",
        "At full width, it needs fewer epochs and less time than characters alone.",
        _larger_converges_sooner,
    ),
    ("Characters beat word2vec.", "Each alone, they score higher.", _characters_beat_word2vec),
    (
        "Of static embeddings, GloVe is best for events and fastText for entities.",
        "Each alone, they rank first.",
        _ranking(published.STATIC_ALONE, "Only GloVe", "Only FastText"),
    ),
    (
        "Of contextual embeddings, ELMo is best for both.",
        "Each alone, it ranks first twice.",
        _ranking(published.CONTEXTUAL_ALONE, "Only ELMo", "Only ELMo"),
    ),
    (
        "BERT beats GPT-2 on events, and GPT-2 beats BERT on entities.",
        "Each alone, they do.",
        _ranking(_TRANSFORMERS, "Only BERT", "Only GPT-2"),
    ),
    (
        "A difference of one point is significant.",
        "Every run that is a point or more from the lemma rule has p < 0.001 in a paired test over "
        "topics.",
        _one_point_is_significant,
    ),
    (
        "Our full model reaches Barhom et al. (Our question.)",
        f"It scores their published {_BARHOM['Events']} on events, and {_BARHOM['Entities']} on "
        "entities that start without gold chains.",
        _reaches_barhom,
    ),
    (
        "Joint inference adds something. (Our question.)",
        "The full model scores higher on both kinds than with joint off.",
        _joint_inference_helps,
    ),
]


def _outcome(measure: _Measure, found: _Evidence) -> Outcome:
    try:
        measured, holds = measure(found)
    except NotRun as missing:
        return Outcome(NOT_TESTED, str(missing))
    if found.shortfalls:
        return Outcome(NOT_TESTED, f"With {' and '.join(found.shortfalls)}: {measured}")
    return Outcome("holds" if holds else "does not hold", measured)


def claims(study: Study | None) -> list[Claim]:
    return [
        Claim(
            statement,
            f"It holds if {test[0].lower()}{test[1:]}",
            {"Verdict": _outcome(measure, _Evidence(study))},
        )
        for statement, test, measure in _CLAIMS
    ]
