"""The CoNLL files of a run, as an outside scorer reads them."""

import numpy as np
import pytest
from scorch import scores as scorch
from scorch.conll import parse_file

from coreflab.corpus import load_corpus
from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.overlap import Overlap
from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.evaluation.responses import score_response
from coreflab.evaluation.unseen import evaluate, save_result, unseen_task
from coreflab.evaluation.unseen.conll import save_conll
from coreflab.evaluation.unseen.scoring import lemma_chains
from simulated_chains import simulate_detection, simulate_key, simulate_response

ORACLES = {"muc": scorch.muc, "bcub": scorch.b_cubed, "ceafe": scorch.ceaf_e}


def assert_files_give(metrics, folder, kind):
    paths = [folder / f"{side}_{kind}.conll" for side in ("key", "response")]
    sides = []
    for path in paths:
        ((_, chains),) = parse_file(path.read_text().splitlines())
        sides.append([set(chain) for chain in chains.values()])
    prefix = METRIC_PREFIXES[kind]
    for name, oracle in ORACLES.items():
        logged = [metrics[f"{prefix}{name}_{part}"] for part in ("recall", "precision", "f1")]
        assert list(oracle(*sides)) == pytest.approx(logged)
    assert score_response(*paths).overall.conll_f1 == pytest.approx(metrics[f"{prefix}conll_f1"])


@pytest.mark.parametrize("corpus", ["sample", pytest.param("ecbplus", marks=pytest.mark.slow)])
def test_scorch_gives_the_logged_scores(corpus, tmp_path, request):
    if corpus != "sample":
        request.getfixturevalue("real_data")(corpus)
    result = evaluate(lemma_chains, unseen_task(load_corpus(corpus)))
    save_result(result, tmp_path)
    for kind in METRIC_PREFIXES:
        assert_files_give(result.metrics, tmp_path, kind)


@pytest.mark.filterwarnings("ignore:The response .* lacks")
def test_missed_and_spurious_mentions_are_on_one_side_only(tmp_path):
    rng = np.random.default_rng(0)
    key, topics = simulate_key(rng, topics=4)
    run = simulate_detection(rng, Chains(key, simulate_response(rng, key, 0.2), topics))
    save_conll(Predictions({"event": run}), tmp_path)
    metrics = score_overlap(Overlap.of(run.key, run.response)).as_metrics()
    assert_files_give(metrics, tmp_path, "event")
