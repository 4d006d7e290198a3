import itertools

import numpy as np
import pytest
from scipy.stats import ttest_ind

from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.comparison import compare_seeds
from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.reports import graph_paper
from coreflab.reports.evidence import Comparer, Evidence, weigh
from coreflab.reports.results import Result
from made_runs import bounded, paper_runs, record, search
from simulated_chains import simulate_key, simulate_response

BERT = {"encoder": "bert-base-cased", "layers": "last"}
USUAL = "At the paper's settings"


def findings(runs):
    table, *parts = graph_paper.findings(list(runs))
    return table.rows, parts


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
    assert weigh([Evidence("", *piece) for piece in pieces]).verdict == verdict


def test_other_measures_get_welchs_test():
    first, second = [4.1, 4.6, 4.4, 4.9], [4.0, 4.2, 3.7]
    found = Evidence.of_samples("Edits", first, second, ".2f")
    assert f"p = {ttest_ind(first, second, equal_var=False).pvalue:.3f}" in found.sentence
    assert not found.is_clear and found.sentence.startswith("Edits: +0.53 (")


@pytest.mark.filterwarnings("ignore:Precision loss")  # the mention-pair models are all alike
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
    assert {row[USUAL] for row in findings([])[0]} == {"not tested"}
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
    rows, paragraphs = findings(runs)
    assert (rows[4][USUAL], rows[5][USUAL]) == ("mixed", "mixed")
    assert "75.0 minus 100.0: -25.0" in paragraphs[4]
    assert "10.0 minus 5.0: +5.0 (" in paragraphs[5] and "10.0 minus 25.0: -15.0 (" in paragraphs[5]


def test_tuning_can_reverse_a_verdict_and_the_champion_is_chosen_on_validation():
    def test_score(p):
        return {"VGAE NoFeatures": 0.95, "GAE SBERT": 0.99}.get(p.name, 0.93)

    def validation(p):
        return {"validation_conll_f1_hard": 0.9 if p.name == "VGAE NoFeatures" else 0.8}

    runs = list(paper_runs(by_family(0.9, 0.8)))
    for final in paper_runs(test_score, metrics=validation, learning_rate=0.01):
        if final.params["model"] != "mention_pair":
            runs += [final, *search(final)]
    rows, paragraphs = findings(runs)
    assert (rows[0][USUAL], rows[0]["Tuned"]) == ("does not hold", "holds")
    assert (
        "validation, VGAE featureless (95.0) minus the best mention-pair model (90.0)"
        in paragraphs[0]
    )


def test_differences_are_paired_only_where_every_run_kept_its_predictions():
    rng = np.random.default_rng(0)
    key, topics = simulate_key(rng)
    first, second, bare = (Result((scored(model, 0.5),)) for model in ("gae", "vgae", "closure"))
    chains = [Chains(key, simulate_response(rng, key, error), topics) for error in (0.1, 0.4)]
    kept = {"gae": Predictions({"hard": chains[0]}), "vgae": Predictions({"hard": chains[1]})}
    comparer = Comparer(lambda run: kept.get(run.params["model"]))
    assert comparer.lead([first], [second]) == compare_seeds(chains[:1], chains[1:])
    assert comparer.lead([first], [second], "graph").method == "unpaired"
    assert comparer.lead([first], [bare]).method == "unpaired"

    def unreadable(run):
        raise CoreflabError("Cannot read them.")

    with pytest.warns(CoreflabWarning, match="unpaired. Cannot read them"):
        assert Comparer(unreadable).lead([first], [second]).method == "unpaired"
