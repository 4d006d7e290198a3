"""Searches, with real kernels, over a user's notebook whose validation score is known."""

import signal
from pathlib import Path

import pytest

from blank_store import write_blank_store
from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError
from coreflab.parameters import MaskedModelParameters, UnseenModelParameters
from coreflab.studies.study import load_study
from coreflab.tracking import Store
from coreflab.tracking.records import KEY, PARENT, read_records
from coreflab.tracking.searches import best_trials
from made_runs import record
from studies.faults import hung_kernel, plan, started, write_peaked_notebook

GRID = "{space: {x: [0.1, 0.3, 0.9]}}"
TPE = "{sampler: tpe, trials: 7, space: {x: {low: 0.01, high: 1, log: true}}}"


@pytest.fixture(autouse=True)
def notebook(workspace):
    write_blank_store(workspace.database)
    write_peaked_notebook(workspace)


def write_study(search, entry="notebook: peaked"):
    Path("study.yaml").write_text(f"seeds: [0, 1]\nruns: [{{{entry}, search: {search}}}]")


def test_a_grid_runs_its_best_setting_on_every_seed_and_groups_its_trials(workspace, monkeypatch):
    write_study(GRID)
    Path("fail-0.9").touch()
    (failure,) = plan().run(parallel=2)
    assert failure.job.params["x"] == "0.9"
    Path("fail-0.9").unlink()
    assert plan().run() == [] and plan().pending == []

    store = Store()
    trials = [run for run in store.runs() if run.is_trial]
    finals = [run for run in store.runs() if not run.is_trial]
    assert sorted(run.params["x"] for run in trials) == ["0.1", "0.3", "0.9"]
    assert sorted((run.params["x"], run.params["seed"]) for run in finals) == [
        ("0.3", "0"),
        ("0.3", "1"),
    ]
    assert all(run.metrics.keys() == {"validation_conll_f1_hard"} for run in trials)
    (best,) = best_trials(store.runs())
    assert best.trials == 3 and [best.is_run_by(run) for run in store.runs()].count(True) == 2

    def parents(store):
        ids = {run.tags[PARENT] for run in store.runs() if run.is_trial}
        return [store.client.get_run(parent).info.run_name for parent in ids]

    (name,) = parents(store)
    assert name.startswith("search of x for peaked")
    store.export_runs(Path("runs.jsonl"))
    monkeypatch.setenv("COREFLAB_HOME", "elsewhere")
    write_blank_store(workspace.database)
    Store().import_runs(read_records(Path("runs.jsonl")))
    assert parents(Store()) == [name]


def test_tpe_resumes_after_a_kill_with_the_trials_that_it_had():
    write_study(TPE)
    Path("hang-at-5").touch()
    with started() as runner:
        hung_kernel(0, runner)
        runner.send_signal(signal.SIGKILL)
    before = {run.run_id for run in Store().runs()}
    assert len(before) == 5
    Path("hang-at-5").unlink()
    sweep = plan()
    assert {run.run_id for run in sweep.done.values()} == before and len(sweep.pending) == 1
    assert sweep.run() == []
    runs = Store().runs()
    tried = [float(run.params["x"]) for run in runs if run.is_trial]
    assert len(set(tried)) == len(tried) > 5 and all(0.01 <= x <= 1 for x in tried)
    nearest = min(tried, key=lambda x: abs(x - 0.3))
    assert [float(run.params["x"]) for run in runs if not run.is_trial] == [nearest] * 2

    write_study(TPE.replace("7", "12"))
    assert before < {run.run_id for run in plan().done.values()} and plan().pending[0].is_trial


@pytest.mark.parametrize(("values", "trials", "expected"), [(12, 10, 10), (3, 10, 3)])
def test_tpe_spends_no_trial_on_a_setting_that_it_has_tried(values, trials, expected):
    space = {"x": [number / 10 for number in range(values)]}
    write_study(f"{{sampler: tpe, trials: {trials}, space: {space}}}")
    (search,) = plan().searches
    done = {}
    while not search.best:
        jobs = search.advance(done, ())
        for job in jobs:
            metrics = {"validation_conll_f1_hard": 1 - abs(job.parameters.x - 0.3)}
            update = {"params": job.params, "metrics": metrics, "tags": {KEY: job.key}}
            done[job.key] = record().model_copy(update=update)
    tried = [job.parameters.x for job in jobs if job.is_trial]
    assert len(tried) == len(set(tried)) == expected


def test_a_trial_has_no_test_data_to_score():
    corpus = load_corpus("sample")
    split = MaskedModelParameters(model="m", search="s").task(corpus).split
    assert split.test is split.validation
    task = UnseenModelParameters(model="m", search="s").task(corpus)
    assert {item.document.split for item in task.mentions} == {"train", "dev"}
    assert task.scored is task.dev is task.split.test


def test_a_studys_search_applies_where_nothing_else_sets_the_parameter():
    Path("study.yaml").write_text(
        "search: {space: {learning_rate: [0.1, 0.2]}}\ngrid: {train_fraction: [0.25, 0.85]}\n"
        "seeds: [4, 5]\nruns: [03_baselines, 04_gae, {notebook: 05_vgae, learning_rate: 1}]"
    )
    study = load_study(Path("study.yaml"))
    assert {run.notebook for run in study.runs} == {"03_baselines", "05_vgae"}
    (search,) = study.only({"train_fraction": [0.25], "seed": [5]}).searches
    assert (search.trial_seed, search.seeds) == (4, [5])
    assert load_study(Path("study.yaml"), overrides={"learning_rate": [1]}).searches == []


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("{space: {x: [1]}, metric: conll_f1}", "only at metrics that begin with `validation_`"),
        ("{space: {xx: [1]}}", "no parameter 'xx'. Did you mean 'x'"),
        ("{space: {x: [1, big]}}", "cannot take x='big'"),
        ("{space: {x: 1}}", "x needs a list of values"),
        ("{space: {split_seed: [0, 1]}}", "no setting of the model"),
        ("{space: {x: {low: 0, high: 1}}}", "set `sampler: tpe`"),
        ("{space: {x: {low: 0, high: 1}}, sampler: tpe}", "number of `trials`"),
        ("{space: {x: {low: 0, high: 1, log: true}}}", "above 0 with `log`"),
        ("{space: {x: {low: 0, hihg: 1}}}", "Did you mean 'high'"),
        ("{space: {x: [1]}, sampler: tpe, trials: 1000000}", "1,000,000 trials"),
        ("{spaces: {x: [1]}}", "Did you mean 'space'"),
    ],
)
def test_mistakes_in_a_search_are_named_before_anything_runs(search, message):
    write_study(search)
    with pytest.raises(CoreflabError, match=message):
        plan()


def test_a_metric_that_no_trial_logs_is_named():
    write_study("{space: {x: [1]}, metric: validation_conll_f1_hrad}")
    with pytest.raises(CoreflabError, match="Did you mean 'validation_conll_f1_hard'"):
        plan().run()


def test_the_limit_on_runs_covers_all_the_trials_of_an_entry():
    many = list(range(1, 101))
    entry = f"notebook: 04_gae, grid: {{epochs: {many}}}"
    write_study(f"{{space: {{latent: {many}, hidden: {many}}}}}", entry)
    with pytest.raises(CoreflabError, match="1,000,000 trials, and the limit is 100,000 runs"):
        plan()
