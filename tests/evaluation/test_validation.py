"""Validation scores, tuning tasks, and the keys and splits that stored runs rely on."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from coreflab.corpus import load_corpus
from coreflab.evaluation.masked import evaluate, masked_task, save_result
from coreflab.evaluation.masked.views import validation_score
from coreflab.models import baselines
from coreflab.models.scorers import InnerProduct
from coreflab.parameters import NOTEBOOKS
from coreflab.reports.notebook import plots
from coreflab.tracking.records import read_records, run_key, run_params

REFERENCE = Path(__file__).parents[2] / "mlruns" / "reference.jsonl"


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.fixture(scope="module", params=["links", "mentions"])
def holdout(request):
    return request.param


@pytest.fixture(scope="module")
def task(corpus, holdout):
    return masked_task(corpus, holdout=holdout, train_fraction=0.4)


@pytest.fixture(scope="module")
def noisy(task):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(task.split.size, 8))[task.split.chains]
    return InnerProduct(vectors + rng.normal(scale=0.9, size=vectors.shape))


def test_validation_scores_are_the_test_scores_of_the_validation_part(task, noisy):
    metrics = evaluate(noisy, task).metrics
    on_validation = replace(task, split=replace(task.split, test=task.split.validation))
    expected = evaluate(noisy, on_validation).metrics
    for name in ("conll_f1", "conll_f1_hard", "auc_hard", "ap_hard"):
        assert metrics[f"validation_{name}"] == expected[name] != metrics[name]
    assert validation_score(noisy, task) == metrics["validation_conll_f1_hard"]


def test_the_graph_views_validation_f1_is_that_of_its_chains(task, noisy):
    pairs = task.split.validation.pairs("in_topic")
    link = np.equal(*task.split.chains[pairs].T)
    weights = np.where(link, 1, task.split.topic_odds)
    for scorer in (noisy, baselines.same_topic(task.split.topics)):
        result = evaluate(scorer, task)
        joined = np.equal(*result.views["graph"].response[pairs].T)
        expected = f1_score(link, joined, sample_weight=weights)
        assert result.metrics["validation_f1_graph"] == pytest.approx(expected)


def test_tuning_gives_the_same_validation_scores_and_no_others(
    corpus, holdout, task, noisy, tmp_path
):
    tuning = masked_task(corpus, holdout=holdout, train_fraction=0.4, tuning=True)
    assert tuning.tuning and tuning.split.test is tuning.split.validation
    result = evaluate(noisy, tuning, test_scores=noisy.pairs(tuning.split.test.pairs()))
    kept = ("validation_", "threshold", "mentions", "train_links")
    full = evaluate(noisy, task).metrics
    assert result.metrics == {name: value for name, value in full.items() if name.startswith(kept)}
    assert "graph" not in result.views and result.summary().notna().all(axis=None)
    save_result(result, tmp_path)
    assert plots.score_distributions(result.pairs, result.metrics).axes


def test_no_pair_is_scored_twice(task, noisy):
    seen = Counter()

    class Counting(InnerProduct):
        def pairs(self, pairs):
            seen.update(map(tuple, pairs.tolist()))
            return super().pairs(pairs)

    scorer = Counting(noisy.vectors)
    evaluate(scorer, task, test_scores=scorer.pairs(task.split.test.pairs()), graph_view=False)
    assert set(seen.values()) == {1}


def test_validation_stays_first_in_the_names_of_entity_scores(task, noisy):
    logged = evaluate(noisy, replace(task, kind="entity")).logged()
    assert {"validation_entity_conll_f1_hard", "entity_conll_f1_hard"} <= logged.keys()
    assert "entity_validation_links" in logged


def test_reference_runs_keep_their_keys_and_splits(real_data):
    corpus = load_corpus(real_data("ecbplus"), kind="event")
    runs = [
        run
        for run in read_records(REFERENCE)
        if run.params.get("corpus") == "ecbplus"
        and run.params["notebook"] in ("03_baselines", "04_gae", "05_vgae")
        and run.params.get("encoder", "featureless") == "featureless"  # needs no download
    ]
    splits = {}
    for run in runs:
        notebook = NOTEBOOKS[run.params["notebook"]]
        params = notebook.checked(
            {k: v for k, v in run.params.items() if k in notebook.model_fields}
        )
        assert run_key(run_params(params, corpus)) == run.key
        if params.train_fraction in (0.05, 0.85) and "search" not in run.params:
            splits[run.params["split_fingerprint"]] = params
    assert len(splits) >= 2
    for fingerprint, params in splits.items():
        assert params.task(corpus).split.fingerprint == fingerprint
