import itertools

import numpy as np
import pytest

from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.evaluation.significance import Difference, paired_contrast
from coreflab.reports import graph_paper
from coreflab.reports.claims import Evidence
from coreflab.reports.claims import verdict as weigh
from coreflab.reports.tables import Table
from made_runs import bounded, comparer, paper_runs, record, search
from made_runs import scored as frame
from simulated_chains import simulate_key, simulate_response

BERT = {"encoder": "bert-base-cased", "layers": "last"}
USUAL = "At the paper's settings"


def findings(runs):
    """The verdicts, and the evidence on each claim by its number from 0."""
    verdicts, *parts = graph_paper.findings(frame(runs), comparer())
    tables = (part for part in parts if isinstance(part, Table))
    return verdicts.rows, {int(table.name.rpartition("_")[2]) - 1: table.rows for table in tables}


def figures(row):
    return row["First"], row["Second"], row["Difference"]


def by_family(pair, graph):
    return lambda p: pair if p.model == "mention_pair" else graph


def scored(model, score, **params):
    return record(model, score, metrics=bounded(score), **params)


@pytest.mark.parametrize(
    ("pieces", "verdict"),
    [
        ([(1, True), (2, True)], "holds"),
        ([(-1, True), (-2, False)], "does not hold"),
        ([(1, True), (-2, True)], "mixed"),
        ([(1, True), (2, False)], "mixed"),
        ([(1, False), (-2, True)], "mixed"),
        ([(1, False), (-2, False)], "no clear difference"),
    ],
)
def test_a_verdict_follows_from_all_its_evidence(pieces, verdict):
    def evidence(size, is_clear):
        margin = 0.5 if is_clear else 5
        return Evidence("", 0, 0, Difference(size, size - margin, size + margin, 0, "unpaired"))

    assert weigh([evidence(*piece) for piece in pieces]) == verdict


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_the_claims_hold_where_the_runs_bear_them_out_and_fail_on_the_mirror_image(sign, verdict):
    def score(p):
        if p.model == "gae" and p.encoder == "NoFeatures":
            return 0.5 + sign * 0.25
        return 0.5 + sign * {"mention_pair": 0.05, "vgae": 0.1, "gae": 0.2}[p.model]

    def measures(p):
        costs = ("train_cpu_seconds", "inference_cpu_seconds", "trainable_parameters")
        found = dict.fromkeys(costs, 50 + sign * by_family(10, -10)(p))
        return found | dict.fromkeys(
            ("tp_span_distance_hard", "recall_farthest_hard"), score(p) + sign * by_family(0, 1)(p)
        )

    runs = itertools.chain(
        paper_runs(score, metrics=measures, seeds=(0, 1)),
        paper_runs(lambda p: score(p) - sign * by_family(0.1, 0)(p), 0.05),
        (scored("gae", 0.5, negatives="stored", train_fraction=f, **BERT) for f in (0.05, 0.85)),
        (scored("closure", 0.5, train_fraction=f) for f in (0.05, 0.85)),
    )
    rows, _ = findings(runs)
    assert [(row[USUAL], row["Tuned"]) for row in rows] == [(verdict, "not tested")] * 7


def test_a_claim_without_its_runs_is_not_tested():
    assert {row[USUAL] for row in findings([record("closure")])[0]} == {"not tested"}
    graph_only = (run for run in paper_runs(lambda p: 0.5) if "variant" not in run.params)
    verdicts = [row[USUAL] for row in findings(graph_only)[0]]
    assert verdicts == [*["not tested"] * 2, "no clear difference", "holds", *["not tested"] * 3]


def test_claims_with_two_rows_weigh_both_and_only_from_the_same_split():
    def measures(p):
        distance, recall = by_family((4, 1.0), (5, 0.75))(p)
        return {"tp_span_distance_hard": distance, "recall_farthest_hard": recall}

    runs = [*paper_runs(by_family(0.9, 0.8), metrics=measures)]
    runs += paper_runs(by_family(0.8, 0.75), 0.05)
    for fraction, score in ((0.85, 0.85), (0.05, 0.6)):
        stored = {"negatives": "stored", "train_fraction": fraction, **BERT}
        runs += [scored("gae", score, **stored), scored("gae", 0.99, split_seed=1, **stored)]
    rows, evidence = findings(runs)
    assert (rows[4][USUAL], rows[5][USUAL]) == ("mixed", "mixed")
    assert figures(evidence[4][1]) == ("75.0", "100.0", "-25.0")
    assert list(map(figures, evidence[5])) == [("10.0", "5.0", "+5.0"), ("10.0", "25.0", "-15.0")]


def test_tuning_can_reverse_a_verdict_and_the_champion_is_chosen_on_validation():
    def test_score(p):
        return {"VGAE NoFeatures": 0.95, "GAE SBERT": 0.99}.get(p.published, 0.93)

    def validation(p):
        return {"validation_conll_f1_hard": 0.9 if p.published == "VGAE NoFeatures" else 0.8}

    runs = list(paper_runs(by_family(0.9, 0.8)))
    for final in paper_runs(test_score, metrics=validation, learning_rate=0.01):
        if final.params["model"] != "mention_pair":
            runs += [final, *search(final)]
    rows, evidence = findings(runs)
    assert (rows[0][USUAL], rows[0]["Tuned"]) == ("does not hold", "holds")
    assert evidence[0][-1]["Compared"] == "VGAE (featureless) against the best MP"
    assert figures(evidence[0][-1]) == ("95.0", "90.0", "+5.0")


def test_differences_are_paired_only_where_every_run_kept_its_predictions():
    rng = np.random.default_rng(0)
    key, topics = simulate_key(rng)
    runs = [scored(model, 0.5) for model in ("gae", "vgae", "closure")]
    first, second, bare = (frame([run]) for run in runs)
    chains = [Chains(key, simulate_response(rng, key, error), topics) for error in (0.1, 0.4)]
    kept = {"gae": Predictions({"hard": chains[0]}), "vgae": Predictions({"hard": chains[1]})}
    lead = comparer(runs, lambda run: kept.get(run.params["model"])).lead
    assert lead(first, second, "hard") == paired_contrast([(1, [chains[:1]]), (-1, [chains[1:]])])
    assert lead(first, second, "graph").method == lead(first, bare, "hard").method == "unpaired"

    def unreadable(run):
        raise CoreflabError("Cannot read them.")

    with pytest.warns(CoreflabWarning, match="unpaired. Cannot read them"):
        assert comparer(runs, unreadable).lead(first, second, "hard").method == "unpaired"


def test_features_of_a_whole_sentence_are_in_no_familys_mean():
    runs = list(paper_runs(by_family(0.9, 0.8)))
    runs += [
        scored(m, 0.1, encoder="all-mpnet-base-v2", layers="sentence") for m in ("gae", "vgae")
    ]
    _, evidence = findings(runs)
    assert figures(evidence[0][0]) == ("80.0", "90.0", "-10.0")
