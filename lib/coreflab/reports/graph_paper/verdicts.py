"""The paper's claims, each with its test, at the paper's settings and with tuned graph models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import NOT_TESTED, Claim, NotRun, Outcome
from coreflab.reports.evidence import Comparer, Evidence, Family, weigh
from coreflab.reports.graph_paper.published import FRACTIONS, PUBLISHED, Published
from coreflab.reports.graph_paper.rows import Row
from coreflab.reports.results import CONTROLS, VIEWS, Result

CLOSE = 0.02  # the gap that the paper itself has between its featureless and its best GAE
LITTLE = FRACTIONS[0]

_SCORE = VIEWS["hard"]
_MENTION_PAIR = [p for p in PUBLISHED if p.model == "mention_pair"]
_GAE = [p for p in PUBLISHED if p.model == "gae"]  # the first is featureless, as in _VGAE
_VGAE = [p for p in PUBLISHED if p.model == "vgae"]


def _means(family: Family, metric: str) -> list[float]:
    if not family or not all(result.values(metric) for result in family):
        raise NotRun(f"Some runs lack {metric}")
    return [fmean(result.values(metric)) for result in family]


def _best(family: Family, metric: str = _SCORE) -> Result:
    means = _means(family, metric)
    return family[means.index(max(means))]


def _named(name: str, family: Family, metric: str = _SCORE) -> str:
    return f"{name} ({100 * fmean(_means(family, metric)):.1f})"


@dataclass(frozen=True)
class _Study:
    """The results on the main split. Each public method yields the evidence on one claim."""

    rows: list[Row]
    results: Sequence[Result]
    comparer: Comparer
    is_tuned: bool

    def _family(self, models: list[Published], fraction: float = TRAIN_FRACTION) -> list[Result]:
        # Where a model was run in both profiles, the stronger one counts.
        rows = {row.published: row for row in sorted(self.rows, key=lambda r: r.profile == "gpu")}
        tuned = self.is_tuned and models is not _MENTION_PAIR
        found = [rows[p].at(fraction, tuned=tuned) for p in models if p in rows]
        found = [result for result in found if result and (tuned or not result.own_settings)]
        if missing := len(models) - len(found):
            family = "mention-pair" if models is _MENTION_PAIR else "graph"
            raise NotRun(f"Not run: {missing} of {len(models)} {family} models at {fraction:.0%}")
        return found

    def _best_graph_model(self, fraction: float) -> tuple[str, Family]:
        """The graph model with the best validation score; all twelve, where runs logged none."""
        graph = self._family(_GAE + _VGAE, fraction)
        if not all(result.values(f"validation_{_SCORE}") for result in graph):
            return "The mean graph model", graph
        chosen = _best(graph, f"validation_{_SCORE}")
        return f"The best on validation, {chosen.name}", [chosen]

    def _lead(
        self, name: str, first: Family, rival: str, second: Family, margin: float = 0
    ) -> Evidence:
        subject = f"{_named(name, first)} minus {_named(rival, second)}"
        return Evidence.of_scores(subject, self.comparer.lead(first, second), margin=margin)

    def beat_pair_models(self) -> Iterator[Evidence]:
        graph, pair = self._family(_GAE + _VGAE), self._family(_MENTION_PAIR)
        yield self._lead("The mean graph model", graph, "the mean mention-pair model", pair)
        name, chosen = self._best_graph_model(TRAIN_FRACTION)
        if len(chosen) == 1:
            yield self._lead(name, chosen, "the best mention-pair model", [_best(pair)])

    def are_cheaper(self) -> Iterator[Evidence]:
        graph, pair = self._family(_GAE + _VGAE), self._family(_MENTION_PAIR)
        for name, metric, form in (
            ("Parameters", "trainable_parameters", ",.0f"),
            ("CPU seconds of training", "train_cpu_seconds", ",.0f"),
            ("CPU seconds of inference", "inference_cpu_seconds", ",.1f"),
        ):
            costs = _means(pair, metric)
            cheapest, dearest = pair[costs.index(min(costs))], _best(graph, metric)
            subject = f"{name}, {cheapest.text(metric, form)} minus {dearest.text(metric, form)}"
            yield Evidence.of_samples(
                subject, cheapest.values(metric), dearest.values(metric), form
            )

    def gae_beats_vgae(self) -> Iterator[Evidence]:
        gae, vgae = self._family(_GAE), self._family(_VGAE)
        yield self._lead("With features, GAE", gae[1:], "VGAE", vgae[1:])
        yield self._lead("Without, GAE", gae[:1], "VGAE", vgae[:1])

    def featureless_competes(self) -> Iterator[Evidence]:
        featureless, *others = self._family(_GAE)
        rival = _best(others)
        yield self._lead("Featureless", [featureless], rival.name, [rival], CLOSE)

    def find_harder_links(self) -> Iterator[Evidence]:
        for name, metric, scale, form in (
            ("Edits between the spans", "tp_span_distance_hard", 1, ".2f"),
            ("Recall of the farthest links", "recall_farthest_hard", 100, ".1f"),
        ):
            graph, pair = (
                [scale * mean for mean in _means(self._family(models), metric)]
                for models in (_GAE + _VGAE, _MENTION_PAIR)
            )
            subject = f"{name}, {fmean(graph):{form}} minus {fmean(pair):{form}}"
            yield Evidence.of_samples(subject, graph, pair, form)

    def need_little_data(self) -> Iterator[Evidence]:
        def loss(full: Family, little: Family) -> str:
            return f"{100 * (fmean(_means(full, _SCORE)) - fmean(_means(little, _SCORE))):.1f}"

        def smaller_loss(name: str, full: Family, little: Family) -> Evidence:
            pair_full = self._family(_MENTION_PAIR)
            pair_little = self._family(_MENTION_PAIR, LITTLE)
            weighted = [(1, pair_full), (-1, pair_little), (-1, full), (1, little)]
            subject = f"{name}, {loss(pair_full, pair_little)} minus {loss(full, little)}"
            return Evidence.of_scores(subject, self.comparer.contrast(weighted))

        full, little = self._family(_GAE[1:]), self._family(_GAE[1:], LITTLE)
        yield smaller_loss("With their own non-links", full, little)
        stored = [r for r in self.results if r.own_settings == {"negatives": "stored"}]
        before, after = (
            {r.name: r for r in stored if r.model == "gae" and r.fraction == fraction}
            for fraction in (TRAIN_FRACTION, LITTLE)
        )
        if not (names := sorted(before.keys() & after.keys())):
            raise NotRun("Not run: a GAE with negatives=stored, at both shares")
        name = f"With the same non-links ({', '.join(names)}, not tuned)"
        yield smaller_loss(name, [before[n] for n in names], [after[n] for n in names])

    def beat_controls(self) -> Iterator[Evidence]:
        for fraction in (TRAIN_FRACTION, LITTLE):
            name, chosen = self._best_graph_model(fraction)
            controls = [r for r in self.results if r.model in CONTROLS and r.fraction == fraction]
            if not controls:
                raise NotRun(f"Not run: the controls at {fraction:.0%}")
            rival = _best(controls)
            yield self._lead(f"At {fraction:.0%}: {name}", chosen, rival.label, [rival])


_CLAIMS: dict[Callable[[_Study], Iterator[Evidence]], tuple[str, str]] = {
    _Study.beat_pair_models: (
        "Graph models beat mention-pair models.",
        "Both their mean and their best model on validation should score higher.",
    ),
    _Study.are_cheaper: (
        "They are smaller and faster.",
        "The cheapest mention-pair model should cost more than the dearest graph model, whose "
        "frozen encoder is not counted (Welch's t-test over seeds).",
    ),
    _Study.gae_beats_vgae: ("GAE beats VGAE.", "It should, both with features and without."),
    _Study.featureless_competes: (
        "The featureless model competes.",
        f"It should be at most {100 * CLOSE:g} points below the best GAE with features, as in the "
        "paper. Here that bound, and not zero, has to lie outside the interval.",
    ),
    _Study.find_harder_links: (
        "Graph models find harder links.",
        "Their true positives should lie further apart than the mention-pair models'. That is the "
        "paper's test, which a model also passes by missing easy links, so they should find more "
        "of the farthest links too (Welch's t-test over models).",
    ),
    _Study.need_little_data: (
        "They hold up with little data.",
        "From 85% of the links to 5%, mention-pair models should lose more points than GAEs with "
        "features, also when both get the same non-links.",
    ),
    _Study.beat_controls: (
        "Training adds something. (Our question; the paper has no controls.)",
        "The paper's graph models should beat the best untrained control.",
    ),
}


def claims(rows: list[Row], results: Sequence[Result], comparer: Comparer) -> list[Claim]:
    judged = []
    for measure, (statement, test) in _CLAIMS.items():
        outcomes = {}
        for setting, is_tuned in (("At the paper's settings", False), ("Tuned", True)):
            try:
                outcomes[setting] = weigh(list(measure(_Study(rows, results, comparer, is_tuned))))
            except NotRun as missing:
                outcomes[setting] = Outcome(NOT_TESTED, str(missing))
        judged.append(Claim(statement, test, outcomes))
    return judged
