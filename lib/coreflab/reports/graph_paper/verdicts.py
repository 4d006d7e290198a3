"""The paper's claims, each with a test that was fixed before the runs, and its outcome."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import Claim, NotRun
from coreflab.reports.graph_paper.low_data import best
from coreflab.reports.graph_paper.published import FRACTIONS, PUBLISHED, Published
from coreflab.reports.graph_paper.rows import Row
from coreflab.reports.results import Result, labels
from coreflab.reports.tables import NOT_RUN

SCORE = "conll_f1_hard"
CLOSE = 0.02  # the gap that the paper itself has between its featureless and its best GAE

_PAIR = [p for p in PUBLISHED if p.model == "mention_pair"]
_GAE = [p for p in PUBLISHED if p.model == "gae"]
_VGAE = [p for p in PUBLISHED if p.model == "vgae"]
_GRAPH = _GAE + _VGAE
_FEATURELESS, *_GAE_WITH_FEATURES = _GAE


class _Measurements:
    def __init__(self, rows: list[Row], varied: Sequence[Result]) -> None:
        # Where a model was run in both profiles, the stronger one counts.
        self.rows = {row.published: row for row in sorted(rows, key=lambda r: r.profile == "gpu")}
        self.all_rows = rows
        splits = {r.params["split_fingerprint"] for row in rows for r in row.by_fraction.values()}
        self.varied = [
            result
            for result in varied
            if result.model in ("gae", "vgae") and result.params["split_fingerprint"] in splits
        ]

    def varied_scores(self, fraction: float, **settings: str) -> dict[str, float]:
        """The autoencoders that have other settings, or just these, and the same test pairs."""
        results = [
            result
            for result in self.varied
            if float(result.params["train_fraction"]) == fraction
            and (not settings or result.settings == settings)
        ]
        means = zip(labels(results), (result.mean(SCORE) for result in results), strict=True)
        return {label: mean for label, mean in means if mean is not None}

    def varied_above(self, rival: float) -> str:
        if not (scores := self.varied_scores(TRAIN_FRACTION)):
            return ""
        above = sum(score > rival for score in scores.values())
        label = max(scores, key=scores.__getitem__)
        return (
            f" With other settings, {above} of {len(scores)} do; the best is {label}, at "
            f"{scores[label]:.3f}."
        )

    def means(
        self, models: list[Published], metric: str = SCORE, fraction: float = TRAIN_FRACTION
    ) -> list[float]:
        results = [
            self.rows[p].by_fraction.get(fraction) if p in self.rows else None for p in models
        ]
        means = [result.mean(metric) if result else None for result in results]
        if None in means:
            raise NotRun(
                f"{NOT_RUN}: {means.count(None)} of the {len(models)} "
                f"{'mention-pair' if models is _PAIR else 'graph'} models at {fraction:.0%}"
            )
        return [mean for mean in means if mean is not None]

    def beat_pair_models(self) -> tuple[str, bool]:
        graph, pair = self.means(_GRAPH), self.means(_PAIR)
        above = sum(score > max(pair) for score in graph)
        return (
            f"{above} of 12 do. Graph models {_range(graph)}; mention-pair models {_range(pair)}."
            + self.varied_above(max(pair)),
            above > len(graph) / 2,
        )

    def are_cheaper(self) -> tuple[str, bool]:
        costs = {
            "Parameters": ("trainable_parameters", ",.0f"),
            "Training CPU seconds": ("train_cpu_seconds", ",.0f"),
            "Inference CPU seconds": ("inference_cpu_seconds", ",.2f"),
        }
        sentences, holds = [], True
        for name, (metric, form) in costs.items():
            graph, pair = self.means(_GRAPH, metric), self.means(_PAIR, metric)
            sentences.append(f"{name}: at most {max(graph):{form}}, against {_range(pair, form)}.")
            holds &= max(graph) < min(pair)
        return " ".join([*sentences, "The graph models' frozen encoder is not counted."]), holds

    def gae_beats_vgae(self) -> tuple[str, bool]:
        leads = [a - b for a, b in zip(self.means(_GAE), self.means(_VGAE), strict=True)]
        wins = sum(lead > 0 for lead in leads)
        return (
            f"It does on {wins} of 6. GAE minus VGAE is {leads[0]:+.3f} without features, and "
            f"{_range(leads[1:], '+.3f')} with them.",
            wins > 3,
        )

    def featureless_competes(self) -> tuple[str, bool]:
        (bare,), others = self.means([_FEATURELESS]), self.means(_GAE_WITH_FEATURES)
        gap = round(max(others) - bare, 3)
        return f"Featureless {bare:.3f}; with features {_range(others)}.", gap <= CLOSE

    def find_harder_links(self) -> tuple[str, bool]:
        graph, pair = (fmean(self.means(m, "tp_span_distance_hard")) for m in (_GRAPH, _PAIR))
        links = self.means(_GRAPH, "link_span_distance_hard")[0]
        text = f"Graph models {graph:.2f} edits; mention-pair {pair:.2f}; all links {links:.2f}."
        with suppress(NotRun):  # a mean distance also rises when a model misses easy links
            for name, sort in (("farthest", "the farthest links"), ("identical", "equal spans")):
                recall = [fmean(self.means(m, f"recall_{name}_hard")) for m in (_GRAPH, _PAIR)]
                text += f" Recall of {sort}: {recall[0]:.3f} against {recall[1]:.3f}."
        return text, graph > pair

    def need_little_data(self) -> tuple[str, bool]:
        sentences, losses = [], []
        for name, models in (("GAEs", _GAE_WITH_FEATURES), ("Mention-pair models", _PAIR)):
            full, low = (self.means(models, fraction=f) for f in (TRAIN_FRACTION, FRACTIONS[0]))
            each = [a - b for a, b in zip(full, low, strict=True)]
            losses.append(fmean(each))
            sentences.append(
                f"{name} go from {fmean(full):.3f} to {fmean(low):.3f}, each losing {_range(each)}."
            )
        before, after = (
            self.varied_scores(f, negatives="stored") for f in (TRAIN_FRACTION, FRACTIONS[0])
        )
        for label in sorted(before.keys() & after.keys()):
            less = before[label] - after[label] < losses[1]
            sentences.append(
                f"Given only their non-links, a model loses {'less' if less else 'more'} than "
                f"they do: {label} goes from {before[label]:.3f} to {after[label]:.3f}."
            )
        return " ".join(sentences), losses[0] < losses[1]

    def beat_controls(self) -> tuple[str, bool]:
        graph = max(self.means(_GRAPH))
        if (control := best(self.all_rows, TRAIN_FRACTION, SCORE, "control")) is None:
            raise NotRun(f"{NOT_RUN}: the controls")
        text = f"The best of them {graph:.3f}; {control[1]} {control[0]:.3f}."
        return text + self.varied_above(control[0]), graph > control[0]


def _range(values: list[float], form: str = ".3f") -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def claims(rows: list[Row], varied: Sequence[Result] = ()) -> list[Claim]:
    found, judged = _Measurements(rows, varied), []
    for statement, test, measure in (
        (
            "Graph models beat mention-pair models.",
            "Most of the 12 graph models score above the best of the three mention-pair models.",
            found.beat_pair_models,
        ),
        (
            "They are smaller and faster.",
            "Every graph model trains fewer parameters, and trains and infers in less CPU time, "
            "than every mention-pair model.",
            found.are_cheaper,
        ),
        ("GAE beats VGAE.", "It does on most of the six feature sets.", found.gae_beats_vgae),
        (
            "The featureless model competes.",
            f"The featureless GAE is at most {CLOSE} below the best GAE, as in the paper.",
            found.featureless_competes,
        ),
        (
            "Graph models find harder links.",
            "Their true positives have the greater mean Levenshtein distance. That is the paper's "
            "test, which a model can also pass by missing easy links.",
            found.find_harder_links,
        ),
        (
            "They hold up with little data.",
            "From 85% of the links to 5%, GAEs with features lose less than mention-pair models.",
            found.need_little_data,
        ),
        (
            "Training adds something. (Our question; the paper has no controls.)",
            "One of the 12 graph models scores above every untrained control.",
            found.beat_controls,
        ),
    ):
        try:
            judged.append(Claim(statement, test, *measure()))
        except NotRun as missing:
            judged.append(Claim(statement, test, str(missing), None))
    return judged
