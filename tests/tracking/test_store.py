import getpass
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError
from coreflab.parameters import GaeParameters
from coreflab.tracking import Store, start_run
from coreflab.tracking import store as store_module
from coreflab.tracking.records import add_record, read_records, write_records
from coreflab.tracking.resources import measure
from made_runs import record

ROOT = Path(__file__).parents[2]


def begin(**values):
    return start_run(GaeParameters(encoder=None, **values), load_corpus("sample"), split="s")


def test_a_run_counts_only_once_it_is_finished(workspace):
    store, run = Store(), begin()
    with run.measure("train"):
        (run.folder / "weights.safetensors").write_bytes(bytes(2000))
    run.add_time("train", seconds=100, cpu_seconds=200)
    store.client.set_terminated(run.id, "FINISHED")  # as MLflow does when a notebook fails
    assert store.runs() == []

    run.finish({"conll_f1": 0.5, "trainable_parameters": 3}, curves={"loss": [3.0, 2.0, 2.5]})
    (found,) = store.runs()
    assert found.experiment == "sample masked"
    assert found.metrics["model_mb"] == 0.002 and found.metrics["loss"] == 2.5
    assert found.metrics["train_cpu_seconds"] >= 200 and found.metrics["peak_ram_mb"] > 50
    assert [m.value for m in store.client.get_metric_history(run.id, "loss")] == [3, 2, 2.5]
    assert store.artifact(found, "weights.safetensors").read_bytes() == bytes(2000)
    assert len(list(workspace.artifacts.rglob("weights.safetensors"))) == 1
    with pytest.raises(CoreflabError, match="already in the store"):
        run.finish({})
    with pytest.raises(CoreflabError, match=r"has no pairs.csv.*Repeat it.*model=gae"):
        store.artifact(found, "pairs.csv")


def test_peak_memory_belongs_to_its_own_phase():
    with measure() as large:
        held = np.ones(40_000_000)
        time.sleep(0.1)
        del held
    with measure() as small:
        pass
    assert large.peak_ram_mb - small.peak_ram_mb == pytest.approx(320, abs=60)


def test_export_and_import_move_runs_once_and_carry_nothing_local(workspace, cli, monkeypatch):
    begin(seed=1).finish({"conll_f1": 1 / 3})
    begin(seed=2)
    assert "Exported 1 runs" in cli("runs", "export", "runs.jsonl").stdout
    text = Path("runs.jsonl").read_text()
    fields = "format_version run_id experiment status start_time params metrics tags"
    assert list(json.loads(text)) == fields.split()
    assert str(workspace.root.parent) not in text and f'"{getpass.getuser()}"' not in text
    assert Store().import_runs(read_records(Path("runs.jsonl"))) == 0

    monkeypatch.setenv("COREFLAB_HOME", "elsewhere")
    assert "Imported 1 runs" in cli("runs", "import", "runs.jsonl").stdout
    store = Store()
    assert store.import_runs(read_records(Path("runs.jsonl"))) == 0
    store.export_runs(Path("again.jsonl"))
    assert Path("again.jsonl").read_text() == text
    with pytest.raises(CoreflabError, match="belongs to the store"):
        store.export_runs(workspace.reference_runs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda line: line[:-30], "runs.jsonl:2: not an exported run"),
        (lambda line: line.replace('"format_version":1', '"format_version":9'), "Upgrade"),
        (lambda line: line.replace("FINISHED", "FAILED"), "status"),
    ],
)
def test_a_bad_line_refuses_the_file(tmp_path, change, message):
    (tmp_path / "runs.jsonl").write_text(record().line() + change(record().line()))
    with pytest.raises(CoreflabError, match=message):
        read_records(tmp_path / "runs.jsonl")


def test_a_store_follows_the_reference_file_over_several_pages(workspace, monkeypatch):
    monkeypatch.setattr(store_module, "_PAGE", 2)
    write_records([record(seed=seed) for seed in range(5)], workspace.reference_runs)
    store = Store(refresh=False)
    assert [run.is_reference for run in store.runs()] == [True] * 5

    store.client.delete_run(store.runs()[0].run_id)
    add_record(record(seed=5), workspace.reference_runs)
    add_record(record(seed=5, score=0.7), workspace.reference_runs)
    assert len(read_records(workspace.reference_runs)) == 6
    assert [run.params["seed"] for run in Store().runs()] == list("12345")

    whole = workspace.reference_runs.read_text()
    store.import_runs([record(seed=9, reference=True)])
    add_record(record(seed=1, model_version=2), workspace.reference_runs)
    assert [run.params["seed"] for run in Store().runs()] == list("234591")
    workspace.reference_runs.write_text(whole)
    assert [run.params["seed"] for run in Store().runs()] == list("123459")


def test_a_copied_workspace_keeps_its_artifacts_to_itself(workspace, tmp_path, monkeypatch):
    def log(text):
        run = begin(seed=len(text))
        (run.folder / "note.txt").write_text(text)
        run.finish({})

    log("old")
    shutil.copytree(workspace.root, tmp_path / "cöpy 100%")
    monkeypatch.chdir(tmp_path / "cöpy 100%")
    log("newer")
    assert len(list(workspace.artifacts.rglob("note.txt"))) == 1
    shutil.rmtree(workspace.root)
    store = Store()
    assert [store.artifact(run, "note.txt").read_text() for run in store.runs()] == ["old", "newer"]


def test_a_damaged_database_is_named(workspace):
    workspace.store.mkdir()
    workspace.database.write_text("not a database" * 100)
    with pytest.raises(CoreflabError, match=r"Cannot open the store at .*mlflow.db"):
        Store()


def test_an_earlier_models_results_cannot_finish_a_new_run(workspace):
    with pytest.raises(CoreflabError, match="Nothing was trained since this run began"):
        begin().finish({"conll_f1": 0.9, "trainable_parameters": 3})


def test_a_deleted_experiment_takes_new_runs_without_its_old_ones(workspace):
    begin(seed=1).finish({})
    store = Store()
    store.client.delete_experiment(
        store.client.get_experiment_by_name("sample masked").experiment_id
    )
    begin(seed=2).finish({})
    assert [run.params["seed"] for run in store.runs()] == ["2"]


def test_the_tracking_uri_is_honoured(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/other.db")
    begin().finish({})
    assert len(Store().runs()) == 1
    assert (tmp_path / "other.db").exists() and not workspace.database.exists()


def test_processes_that_create_a_store_together_lose_nothing(workspace):
    code = (
        "from coreflab.parameters import ReportParameters as P;"
        "from coreflab.tracking import start_run; start_run(P()).finish({})"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(Store().runs()) == 2


def test_the_reference_runs_are_clean_and_distinct():
    path = ROOT / "mlruns" / "reference.jsonl"
    records = read_records(path)
    assert len({run.key for run in records}) == len(records) > 0
    assert "".join(run.line() for run in records) == path.read_text()
    for run in records:
        assert run.is_reference and run.params["corpus"] != "sample"
        assert not run.tags["commit"].endswith("modified")
        assert not any(v.startswith("/") for v in (*run.params.values(), *run.tags.values()))
