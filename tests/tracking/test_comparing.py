import json

import numpy as np
import pytest
from typer.testing import CliRunner

from blank_store import write_blank_store
from coreflab.cli import app
from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.masked import evaluate, save_result
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.predictions import Predictions
from coreflab.models.scorers import InnerProduct
from coreflab.parameters import NOTEBOOKS, MaskedModelParameters
from coreflab.tracking import Store, compare_configurations, load_run, start_run
from coreflab.tracking.frame import runs_frame, scored_runs
from coreflab.tracking.records import read_records
from coreflab.tracking.reference import keep_as_reference
from coreflab.workspace import Workspace
from made_runs import record

SHIPPED = Workspace.shipped()


@pytest.fixture(autouse=True)
def store(workspace):
    write_blank_store(workspace.database)
    return Store()


def log(model, noise, **values):
    """A run whose vectors are the gold chains, blurred."""
    parameters, corpus = MaskedModelParameters(model=model, **values), load_corpus("sample")
    task = parameters.task(corpus)
    gold = np.eye(task.split.size)[task.split.chains]
    blur = np.random.default_rng(parameters.seed).normal(size=gold.shape)
    result = evaluate(InnerProduct(gold + noise * blur), task)
    run = start_run(parameters, corpus, split=task.split.fingerprint)
    save_result(result, run.folder)
    run.finish(result.logged())
    return run.id, result


def test_two_configurations_are_compared_over_all_their_seeds(store):
    good = [log("good", 0.05, seed=seed)[1].metrics["conll_f1_hard"] for seed in (0, 1)]
    run_id, poor = log("poor", 0.5)
    log("good", 0.05, split_seed=1)
    found = compare_configurations("good", "poor")
    assert found.difference == pytest.approx(np.mean(good) - poor.metrics["conll_f1_hard"])
    assert 0 < found.low < found.difference < found.high and found.p_value < 0.05
    assert (found.first.seeds, found.second.seeds) == (2, 1)
    arguments = ["runs", "compare", run_id, found.first.configuration_id, "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert (printed["difference"], printed["p_value"]) == (-found.difference, found.p_value)

    store.import_runs([record("elsewhere"), record("elsewhere", epochs=3)])
    for names, message in (
        (("elsewhere", "elsewhere"), "elsewhere could mean 2 configurations"),
        (("good", "por"), "Did you mean 'poor'"),
        (("good", "elsewhere"), "never scored on the same test data"),
    ):
        with pytest.raises(CoreflabError, match=message):
            compare_configurations(*names)
    with pytest.raises(CoreflabError, match="Choose from: hard, random, graph"):
        compare_configurations("good", "poor", view="event")


@pytest.mark.parametrize("kind", ["event", "entity"])
def test_a_reference_run_comes_back_from_its_predictions_alone(workspace, store, monkeypatch, kind):
    run_id, result = log("blurred", 0.2, kind=kind)
    assert load_run(run_id).pairs["score"].to_numpy() == pytest.approx(result.pairs["score"])
    keep_as_reference(store.run(run_id), store)
    monkeypatch.setenv("COREFLAB_HOME", "another user")
    write_blank_store(workspace.database)
    loaded = load_run(run_id)
    assert loaded.pairs.drop(columns="score").equals(result.pairs.drop(columns="score"))
    assert loaded.summary().equals(result.summary())
    for view in result.views:
        assert loaded.paired_test(result, view).difference == 0


def test_the_shipped_predictions_give_the_scores_that_their_runs_logged():
    files = list(SHIPPED.reference_predictions("").parent.iterdir())
    assert sum(file.stat().st_size for file in files) < 8_000_000
    runs = {run.origin: run for run in read_records(SHIPPED.reference_runs)}
    kept = [file for file in files if not file.name.startswith("keys-")]
    assert len(kept) > 100 and all(file.stem in runs for file in kept)
    for file in kept:
        run, views = runs[file.stem], Predictions.load(file).views
        name, metric = ("hard", "conll_f1_hard") if "hard" in views else ("event", "conll_f1")
        logged = run.metrics.get(metric, run.metrics.get(f"entity_{metric}"))
        assert score_overlap(views[name].overlap()).conll_f1 == pytest.approx(logged)


def test_every_reference_run_has_the_values_that_would_repeat_it():
    for run in read_records(SHIPPED.reference_runs):
        if run.params["notebook"] == "10_resolve":  # it can no longer be trained
            continue
        notebook = NOTEBOOKS[run.params["notebook"]]
        values = notebook.checked(notebook.from_logged(run.params)).model_dump(exclude_none=True)
        unlogged = {
            n: str(f.default) for n, f in notebook.model_fields.items() if notebook.is_added(n)
        }
        differing = {n for n in values if str(values[n]) != (unlogged | run.params).get(n)}
        if "weights" in run.params:  # nothing was trained, so no setting of training is logged
            differing &= run.params.keys()
        assert differing <= {"static", "layers"}
        assert values.get("static") != "word2vec-trained"


def test_reading_the_database_gives_the_runs_that_mlflows_client_gives(store):
    odd = record(metrics={"loss": np.nan, "peak": np.inf})
    store.import_runs([odd, record("deleted"), record("elsewhere", corpus="other")])
    store.create("ecbplus masked", {"model": "unfinished"}, {})
    store.client.delete_run(store.runs()[1].run_id)
    store.client.delete_experiment(
        store.client.get_experiment_by_name("other masked").experiment_id
    )
    (found,), (expected,) = store.runs(), Store(uri=store.uri).runs()
    assert (found.run_id, found.line()) == (expected.run_id, expected.line())


def test_a_parameter_may_have_the_name_of_a_metric():
    """`mentions` is a count under one protocol, and a setting under the other."""
    records = read_records(SHIPPED.reference_runs)
    of_entities = next(run for run in records if "entity_train_links" in run.metrics)
    predicted = next(run for run in records if run.params.get("mentions") == "predicted")
    mine = predicted.model_copy(update={"params": predicted.params | {"train_links": "all"}})
    runs = scored_runs(runs_frame([of_entities, mine])).set_index("protocol")
    assert runs.columns.is_unique
    assert runs.loc["unseen", ["params.mentions", "train_links"]].tolist() == ["predicted", "all"]
    assert runs.loc["masked", "mentions"] == of_entities.metrics["entity_mentions"]
