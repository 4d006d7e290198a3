"""The paper's claims, each with a test that was fixed before the runs, and its outcome."""

from statistics import fmean

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import Claim, NotRun
from coreflab.reports.graph_paper.low_data import best
from coreflab.reports.graph_paper.published import FRACTIONS, PUBLISHED, Published
from coreflab.reports.graph_paper.rows import Row
from coreflab.reports.tables import NOT_RUN

SCORE = "conll_f1_hard"
CLOSE = 0.02  # the gap that the paper itself has between its featureless and its best GAE

_PAIR = [p for p in PUBLISHED if p.model == "mention_pair"]
_GAE = [p for p in PUBLISHED if p.model == "gae"]
_VGAE = [p for p in PUBLISHED if p.model == "vgae"]
_GRAPH = _GAE + _VGAE
_FEATURELESS, *_GAE_WITH_FEATURES = _GAE


class _Measurements:
    def __init__(self, rows: list[Row]) -> None:
        # Where a model was run in both profiles, the stronger one counts.
        self.rows = {row.published: row for row in sorted(rows, key=lambda r: r.profile == "gpu")}
        self.all_rows = rows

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
            f"{above} of 12 do. Graph models {_range(graph)}; mention-pair models {_range(pair)}.",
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
        return f"GAE leads on {wins} of 6, by {fmean(leads):+.3f} on average.", wins > 3

    def featureless_competes(self) -> tuple[str, bool]:
        (bare,), others = self.means([_FEATURELESS]), self.means(_GAE_WITH_FEATURES)
        gap = round(max(others) - bare, 3)
        return f"Featureless {bare:.3f}; with features {_range(others)}.", gap <= CLOSE

    def find_harder_links(self) -> tuple[str, bool]:
        graph, pair = (fmean(self.means(m, "tp_span_distance_hard")) for m in (_GRAPH, _PAIR))
        links = self.means(_GRAPH, "link_span_distance_hard")[0]
        text = f"Graph models {graph:.2f} edits; mention-pair {pair:.2f}; all links {links:.2f}."
        return text, graph > pair

    def need_little_data(self) -> tuple[str, bool]:
        (graph_full, graph_low), (pair_full, pair_low) = (
            [fmean(self.means(models, fraction=f)) for f in (TRAIN_FRACTION, FRACTIONS[0])]
            for models in (_GAE_WITH_FEATURES, _PAIR)
        )
        return (
            f"GAEs go from {graph_full:.3f} to {graph_low:.3f}; mention-pair models from "
            f"{pair_full:.3f} to {pair_low:.3f}.",
            graph_full - graph_low < pair_full - pair_low,
        )

    def beat_controls(self) -> tuple[str, bool]:
        graph = max(self.means(_GRAPH))
        if (control := best(self.all_rows, TRAIN_FRACTION, SCORE, "control")) is None:
            raise NotRun(f"{NOT_RUN}: the controls")
        return f"Best autoencoder {graph:.3f}; {control[1]} {control[0]:.3f}.", graph > control[0]


def _range(values: list[float], form: str = ".3f") -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def claims(rows: list[Row]) -> list[Claim]:
    found, judged = _Measurements(rows), []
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
            "Their true positives have the greater mean Levenshtein distance.",
            found.find_harder_links,
        ),
        (
            "They hold up with little data.",
            "From 85% of the links to 5%, GAEs with features lose less than mention-pair models.",
            found.need_little_data,
        ),
        (
            "Training adds something. (Our question; the paper has no controls.)",
            "An autoencoder scores above every untrained control.",
            found.beat_controls,
        ),
    ):
        try:
            judged.append(Claim(statement, test, *measure()))
        except NotRun as missing:
            judged.append(Claim(statement, test, str(missing), None))
    return judged
