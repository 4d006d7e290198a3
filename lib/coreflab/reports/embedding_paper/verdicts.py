"""The paper's claims, each with its test and its outcome.

A claim gets the verdict that the runs support, and the stand-ins that it rests on are named
beside it. Only a claim for which a run is missing is not tested.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS, Kind
from coreflab.reports.claims import NOT_TESTED, Claim, NotRun, Outcome
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.departures import DISJOINT, ON_DEV
from coreflab.reports.embedding_paper.differences import (
    Term,
    lead,
    over_seeds,
    points,
    seed_points,
    values,
)
from coreflab.reports.embedding_paper.published import ACROSS, CHAR, ORIGINAL, Model
from coreflab.reports.embedding_paper.rows import Study, best_on_dev, label, variant
from coreflab.reports.evidence import Comparer, Evidence, weigh
from coreflab.reports.published import BARHOM, ECB_PLUS
from coreflab.reports.results import Result

_BARHOM = ECB_PLUS[BARHOM]
_SHARE_OF_SCORE = 0.86
_SIGNIFICANT = 0.001


@dataclass(frozen=True)
class Verdict:
    """A claim with its outcome, and in a few words what that rests on."""

    claim: Claim
    rests_on: str


class _Tests:
    """Each public method yields the evidence on one claim. Use a new instance for each claim.

    `stand_ins` and `limits` note how the results that were used fall short of the paper's models.
    """

    def __init__(self, study: Study, comparer: Comparer) -> None:
        self._study, self._comparer = study, comparer
        self.stand_ins: dict[str, str] = {}
        self.limits: set[str] = set()

    def _result(self, model: Model, *, bert_for_elmo: bool = True) -> Result:
        row = self._study.row("", model, bert_for_elmo=bert_for_elmo)
        if not row.result:
            raise NotRun(f"Not run: {model.label}")
        self.stand_ins |= row.stand_ins
        if row.result.params.get("width") != "full":
            self.limits.add("narrow layers")
        return row.result

    def _lead(
        self, kind: Kind, name: str, ours: Result, rival_name: str, rival: Result
    ) -> Evidence:
        subject = (
            f"{PLURALS[kind]}, {name} ({fmean(points(ours, kind)):.1f}) minus {rival_name} "
            f"({fmean(points(rival, kind)):.1f})"
        )
        return lead(subject, [Term(ours)], [Term(rival)], kind, self._comparer)

    def _beats(self, kind: Kind, models: Mapping[str, Model], best: str) -> Iterator[Evidence]:
        """The lead of the model named `best` over each of the others."""
        results = {name: self._result(m, bert_for_elmo=False) for name, m in models.items()}
        winner = results.pop(best)
        for rival in results.values():
            yield self._lead(kind, label(winner), winner, label(rival), rival)

    def diminishing_returns(self) -> Iterator[Evidence]:
        by_count: dict[int, list[Result]] = {count: [] for count in range(4)}
        for model in ACROSS.values():
            by_count[model.families].append(self._result(model))
        (no_family,), (all_three,) = by_count[0], by_count[3]
        for kind in KINDS:
            first = [Term(_worst(by_count[1], kind)), Term(no_family, weight=-1)]
            third = [Term(all_three), Term(_worst(by_count[2], kind), weight=-1)]
            least, most = (fmean(seed_points(gain, kind)) for gain in (first, third))
            subject = (
                f"{PLURALS[kind]}, the least that a first family adds ({least:.1f}) minus the "
                f"most that a third adds ({most:.1f})"
            )
            yield lead(subject, first, third, kind, self._comparer)

    def characters_suffice(self) -> Iterator[Evidence]:
        small, large = self._result(CHAR), self._result(ORIGINAL)
        share = fmean(points(small, "event")) / fmean(points(large, "event"))
        subject = (
            f"Characters reach {share:.0%} of the full model's score on events. Their lead over "
            f"{_SHARE_OF_SCORE:.0%} of it, in points"
        )
        claimed = Term(large, weight=_SHARE_OF_SCORE)
        yield lead(subject, [Term(small)], [claimed], "event", self._comparer)
        size = CHAR.size / ORIGINAL.size
        sentence = (
            f"At full width they have {CHAR.size:,} of {ORIGINAL.size:,} weights, which is "
            f"{size:.1%} (exact)."
        )
        agrees = round(size, 3) <= published.SHARES_OF_SIZE[CHAR]
        yield Evidence(sentence, 1 if agrees else -1, is_clear=True)

    def larger_converges_sooner(self) -> Iterator[Evidence]:
        small, large = self._result(CHAR), self._result(ORIGINAL)
        if self._study.profile != "paper":
            self.limits.add(f"at most {large.params.get('epochs')} epochs")
        for name, metric, form in (
            ("Best epoch", "epochs_to_converge", ".1f"),
            ("CPU seconds of training", "train_cpu_seconds", ",.0f"),
        ):
            subject = (
                f"{name}, characters ({small.text(metric, form)}) minus the largest model "
                f"({large.text(metric, form)})"
            )
            yield over_seeds(subject, values(small, metric), values(large, metric), form)

    def characters_beat_word2vec(self) -> Iterator[Evidence]:
        for kind in KINDS:
            yield from self._beats(kind, published.WORD2VEC_AND_CHAR, "Char")

    def best_static(self) -> Iterator[Evidence]:
        yield from self._beats("event", published.STATIC_ALONE, "Only GloVe")
        yield from self._beats("entity", published.STATIC_ALONE, "Only FastText")

    def elmo_is_best(self) -> Iterator[Evidence]:
        for kind in KINDS:
            yield from self._beats(kind, published.CONTEXTUAL_ALONE, "Only ELMo")

    def bert_and_gpt2(self) -> Iterator[Evidence]:
        both = {name: published.CONTEXTUAL_ALONE[name] for name in ("Only BERT", "Only GPT-2")}
        yield from self._beats("event", both, "Only BERT")
        yield from self._beats("entity", both, "Only GPT-2")

    def one_point_is_significant(self) -> Iterator[Evidence]:
        large = [gap for gap in _gaps_to_lemma(self._study) if gap.points >= 1]
        if not large:
            raise NotRun("Not run: no model is a point away from the lemma rule")
        joint = (result for result in self._study.results if result.model == "joint")
        if any(result.params.get("width") != "full" for result in joint):
            self.limits.add("narrow layers")
        failed = [gap for gap in large if gap.p_value >= _SIGNIFICANT]
        sentence = f"{len(large) - len(failed)} of {len(large)} such differences are significant."
        if failed:
            widest = max(failed, key=lambda gap: gap.points)
            sentence += (
                f" The largest that is not is {widest.points:.1f} points, with "
                f"p = {widest.p_value:.3f}."
            )
        yield Evidence(sentence, -1 if failed else 1, is_clear=True)

    def _best_full_model(self) -> Result:
        full = self._result(ORIGINAL)
        best = best_on_dev(self._study.cohort, full)
        if best is not full:
            self.limits.add("the settings that are best on dev")
        return best

    def reaches_barhom(self) -> Iterator[Evidence]:
        full = self._best_full_model()
        if full.params.get("entity_start") == "gold":
            self.limits.add("gold entity chains")
        elif full.params.get("entity_start") == "resolver":
            self.limits.add("starting chains from a resolver trained on ECB+")
        for kind in KINDS:
            ours, theirs = points(full, kind), _BARHOM[PLURALS[kind]]
            subject = f"{PLURALS[kind]}, ours ({fmean(ours):.1f}) minus theirs ({theirs})"
            yield over_seeds(subject, ours, [theirs] * len(ours))

    def beats_disjoint(self) -> Iterator[Evidence]:
        cohort, full = self._study.cohort, self._result(ORIGINAL)
        disjoint = variant(cohort, full, full.settings | DISJOINT)
        if not disjoint:
            disjoint = variant(cohort, full, full.settings | DISJOINT | ON_DEV)
            full = variant(cohort, full, full.settings | ON_DEV)
            self.limits.add("dev topics only")
        if not full or not disjoint:
            raise NotRun("Not run: the Disjoint model")
        if len(disjoint.runs) == 1:
            self.limits.add("one seed")
        for kind in KINDS:
            yield self._lead(kind, "joint", full, "Disjoint", disjoint)

    def beats_merging_once(self) -> Iterator[Evidence]:
        full = self._result(ORIGINAL)
        if not (once := variant(self._study.cohort, full, full.settings | {"joint": "False"})):
            raise NotRun("Not run: the full model with joint=False")
        for kind in KINDS:
            yield self._lead(kind, "in turns", full, "once", once)

    def beats_lemma(self) -> Iterator[Evidence]:
        full = self._best_full_model()
        if not (lemma := self._study.lemma):
            raise NotRun("Not run: the lemma rule")
        for kind in KINDS:
            yield self._lead(kind, "joint", full, "lemma", lemma)


@dataclass(frozen=True)
class _Gap:
    """How far one run is from the lemma rule, in either direction."""

    points: float
    p_value: float


def _gaps_to_lemma(study: Study) -> Iterator[_Gap]:
    for result in study.results:
        for run, prefix in product(result.runs, METRIC_PREFIXES.values()):
            difference = run.metrics.get(f"{prefix}lemma_difference")
            p_value = run.metrics.get(f"{prefix}lemma_p_value")
            if difference is not None and p_value is not None:
                yield _Gap(100 * abs(difference), p_value)


def _worst(results: list[Result], kind: Kind) -> Result:
    return min(results, key=lambda result: fmean(points(result, kind)))


@dataclass(frozen=True)
class _Question:
    """A claim, when it holds, and the method that gathers the evidence."""

    evidence: Callable[[_Tests], Iterator[Evidence]]
    statement: str
    test: str


_QUESTIONS = (
    _Question(
        _Tests.diminishing_returns,
        "More embeddings bring diminishing returns.",
        "Any family should add more to the model with none than any adds to a model with the "
        "other two.",
    ),
    _Question(
        _Tests.characters_suffice,
        "Characters alone reach 86% of the score at 1.2% of the size.",
        "Their score on events should be at least that share of the full model's, and their size "
        "at most that.",
    ),
    _Question(
        _Tests.larger_converges_sooner,
        "The larger model converges sooner.",
        "It should need fewer epochs and less time than characters alone.",
    ),
    _Question(
        _Tests.characters_beat_word2vec,
        "Characters beat word2vec.",
        "Each alone, they should score higher on both kinds.",
    ),
    _Question(
        _Tests.best_static,
        "Of static embeddings, GloVe is best for events and fastText for entities.",
        "Each alone, they should beat the other two.",
    ),
    _Question(
        _Tests.elmo_is_best,
        "Of contextual embeddings, ELMo is best for both.",
        "Alone, it should beat the other two on both kinds.",
    ),
    _Question(
        _Tests.bert_and_gpt2,
        "BERT beats GPT-2 on events, and GPT-2 beats BERT on entities.",
        "Each alone, they should.",
    ),
    _Question(
        _Tests.one_point_is_significant,
        "A difference of one point is significant.",
        f"Every run that is a point or more from the lemma rule should have p < {_SIGNIFICANT} in "
        "a paired test over topics.",
    ),
    _Question(
        _Tests.reaches_barhom,
        "Our full model reaches Barhom et al. (Our question.)",
        "It should reach their published scores, with entities that start without gold chains.",
    ),
    _Question(
        _Tests.beats_disjoint,
        "Joint inference adds something. (Our question.)",
        "The full model should beat the Disjoint model, which has no roles in its input.",
    ),
    _Question(
        _Tests.beats_merging_once,
        "Merging the two kinds in turns adds something. (Our question.)",
        "The full model should beat the same network when that merges each kind once.",
    ),
    _Question(
        _Tests.beats_lemma,
        "The joint model beats the lemma rule. (Our question.)",
        "The full model should score higher on both kinds.",
    ),
)


def verdicts(study: Study | None, comparer: Comparer) -> list[Verdict]:
    return [_verdict(question, study, comparer) for question in _QUESTIONS]


def _verdict(question: _Question, study: Study | None, comparer: Comparer) -> Verdict:
    def verdict(outcome: Outcome, rests_on: str = "") -> Verdict:
        return Verdict(Claim(question.statement, question.test, {"Verdict": outcome}), rests_on)

    if study is None:
        return verdict(Outcome(NOT_TESTED, "Not run"))
    tests = _Tests(study, comparer)
    try:
        outcome = weigh(list(question.evidence(tests)))
    except NotRun as missing:
        return verdict(Outcome(NOT_TESTED, str(missing)))
    limits = sorted(tests.limits)
    stand_ins = [f"{ours} for {theirs}" for theirs, ours in tests.stand_ins.items()]
    if not stand_ins and not limits:
        return verdict(outcome)
    measured = f"{outcome.measured} This rests on: {', '.join([*stand_ins, *limits])}."
    in_brief = ["stand-ins", *limits] if stand_ins else limits
    return verdict(Outcome(outcome.verdict, measured), ", ".join(in_brief))
