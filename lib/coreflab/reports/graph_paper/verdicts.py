"""The paper's claims, each with its test, at the paper's settings and with tuned graph models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.claims import Claim, Evidence, NotRun, claim, gap, lead, required
from coreflab.reports.graph_paper.published import FRACTIONS, PUBLISHED
from coreflab.reports.graph_paper.rows import CONTROLS
from coreflab.reports.queries import best, newest
from coreflab.tracking.comparing import Comparer
from coreflab.tracking.frame import SCORES

CLAIMS: list[Claim] = []
CLOSE = 0.02  # the gap that the paper itself has between its featureless and its best GAE
LITTLE = FRACTIONS[0]

_SCORE = SCORES["hard"]
_MENTION_PAIR, _GAE, _VGAE = (  # the first of each sort of autoencoder is the featureless one
    list(PUBLISHED["published"][PUBLISHED["model"] == model])
    for model in ("mention_pair", "gae", "vgae")
)


@dataclass(frozen=True)
class Study:
    """The runs on one split, with their column `published`."""

    runs: pd.DataFrame
    comparer: Comparer
    is_tuned: bool

    def family(self, names: list[str], fraction: float = TRAIN_FRACTION) -> pd.DataFrame:
        """The runs of these models of the paper. Of two profiles, the stronger one counts."""
        runs, is_pair = self.runs, names is _MENTION_PAIR
        is_wanted = runs["trials"] > 0 if self.is_tuned and not is_pair else runs["settings"] == ""
        is_wanted &= runs["published"].isin(names) & (runs["train_fraction"] == fraction)
        ordered = runs[is_wanted].sort_values(["profile", "model_version", "start_time"])
        if missing := len(names) - ordered["published"].nunique():
            family = "mention-pair" if is_pair else "graph"
            raise NotRun(f"Not run: {missing} of {len(names)} {family} models at {fraction:.0%}")
        return newest(ordered, "published")

    def champion(self, fraction: float) -> pd.DataFrame:
        """The graph model with the best validation score; all twelve, where runs logged none."""
        graph = self.family(_GAE + _VGAE, fraction)
        chosen = best(graph, f"validation_{_SCORE}")
        return graph if chosen.empty else chosen

    def lead(self, compared: str, first: pd.DataFrame, second: pd.DataFrame) -> Evidence:
        return lead(compared, [(1, first)], [(1, second)], "hard", self.comparer)


def _name(runs: pd.DataFrame) -> str:
    labels = runs["label"].unique()
    return labels[0].replace(", tuned", "") if len(labels) == 1 else "the mean graph model"


@claim(
    CLAIMS,
    "Graph models beat mention-pair models.",
    "Both their mean and their best model on validation should score higher.",
)
def _beat_pair_models(study: Study) -> Iterator[Evidence]:
    graph, pair = study.family(_GAE + _VGAE), study.family(_MENTION_PAIR)
    yield study.lead("The mean graph model against the mean MP", graph, pair)
    if len(chosen := study.champion(TRAIN_FRACTION)) < len(graph):
        yield study.lead(f"{_name(chosen)} against the best MP", chosen, best(pair, _SCORE))


@claim(
    CLAIMS,
    "They are smaller and faster.",
    "The cheapest mention-pair model should cost more than the dearest graph model, whose frozen "
    "encoder is not counted.",
)
def _are_cheaper(study: Study) -> Iterator[Evidence]:
    graph, pair = study.family(_GAE + _VGAE), study.family(_MENTION_PAIR)
    for name, metric, form in (
        ("Parameters", "trainable_parameters", ",.0f"),
        ("CPU seconds of training", "train_cpu_seconds", ",.0f"),
        ("CPU seconds of inference", "inference_cpu_seconds", ",.1f"),
    ):
        cheapest = pair[pair["configuration_id"] == required(pair, metric).idxmin()]
        yield gap(f"{name}, MP against graph model", cheapest, best(graph, metric), metric, form)


@claim(CLAIMS, "GAE beats VGAE.", "It should, both with features and without.")
def _gae_beats_vgae(study: Study) -> Iterator[Evidence]:
    for name, part in (("with features", slice(1, None)), ("without", slice(1))):
        gae, vgae = study.family(_GAE[part]), study.family(_VGAE[part])
        yield study.lead(f"GAE against VGAE, {name}", gae, vgae)


@claim(
    CLAIMS,
    "The featureless model competes.",
    f"It should be at most {100 * CLOSE:g} points below the best GAE with features, as in the "
    "paper. Here that bound, and not zero, has to lie outside the interval.",
)
def _featureless_competes(study: Study) -> Iterator[Evidence]:
    featureless, rival = study.family(_GAE[:1]), best(study.family(_GAE[1:]), _SCORE)
    found = study.lead(f"GAE (featureless) against {_name(rival)}", featureless, rival)
    yield replace(found, bound=-CLOSE)


@claim(
    CLAIMS,
    "Graph models find harder links.",
    "Their true positives should lie further apart than the mention-pair models'. That is the "
    "paper's test, which a model also passes by missing easy links, so they should find more of "
    "the farthest links too.",
)
def _find_harder_links(study: Study) -> Iterator[Evidence]:
    graph, pair = study.family(_GAE + _VGAE), study.family(_MENTION_PAIR)
    for name, metric, form in (
        ("Edits between the spans", "tp_span_distance_hard", ".2f"),
        ("Recall of the farthest links", "recall_farthest_hard", "%"),
    ):
        yield gap(f"{name}, graph models against MPs", graph, pair, metric, form)


@claim(
    CLAIMS,
    "They hold up with little data.",
    "From 85% of the links to 5%, mention-pair models should lose more points than GAEs with "
    "features, also when both get the same non-links. For that the GAEs are not tuned.",
)
def _need_little_data(study: Study) -> Iterator[Evidence]:
    fractions = {1: TRAIN_FRACTION, -1: LITTLE}  # by their weight in the points lost
    pair_loss = [(weight, study.family(_MENTION_PAIR, f)) for weight, f in fractions.items()]
    loss = [(weight, study.family(_GAE[1:], f)) for weight, f in fractions.items()]
    yield lead("Points lost, MPs against GAEs", pair_loss, loss, "hard", study.comparer)

    stored = study.runs.query("model == 'gae' and settings == 'negatives=stored'")
    full, little = (stored[stored["train_fraction"] == f] for f in fractions.values())
    if not (labels := sorted(set(full["label"]) & set(little["label"]))):
        raise NotRun("Not run: a GAE with negatives=stored, at both shares")
    loss = [(w, runs[runs["label"].isin(labels)]) for w, runs in ((1, full), (-1, little))]
    compared = f"Points lost, MPs against {' and '.join(labels)}"
    yield lead(compared, pair_loss, loss, "hard", study.comparer)


@claim(
    CLAIMS,
    "Training adds something. (Our question; the paper has no controls.)",
    "The paper's graph model that is best on validation should beat the best untrained control.",
)
def _beat_controls(study: Study) -> Iterator[Evidence]:
    controls = study.runs[study.runs["model"].isin(CONTROLS)]
    for fraction in (TRAIN_FRACTION, LITTLE):
        chosen = study.champion(fraction)
        if (rival := best(controls[controls["train_fraction"] == fraction], _SCORE)).empty:
            raise NotRun(f"Not run: the controls at {fraction:.0%}")
        yield study.lead(
            f"At {fraction:.0%}, {_name(chosen)} against {_name(rival)}", chosen, rival
        )
