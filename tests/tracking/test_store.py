import getpass
import json
import mmap
import shutil
import socket
import sqlite3
import threading
import time
import traceback
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from blank_store import write_blank_store
from coreflab.cli import app
from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.parameters import GaeParameters, MaskedModelParameters
from coreflab.tracking import Store, start_run
from coreflab.tracking import runs as runs_module
from coreflab.tracking import store as store_module
from coreflab.tracking.bulk import insert_runs
from coreflab.tracking.loading import given_values
from coreflab.tracking.naming import identity_tags
from coreflab.tracking.records import JOB, PROCESS, add_record, read_records, write_records
from coreflab.tracking.resources import measure
from coreflab.workspace import hide_passwords
from full_disk import full_disk
from made_runs import record

ROOT = Path(__file__).parents[2]


@pytest.fixture
def workspace(workspace):
    write_blank_store(workspace.database)
    return workspace


def cli(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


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
    with pytest.raises(CoreflabError, match=r"has no pairs.csv.*Repeat it.*coreflab rerun"):
        store.artifact(found, "pairs.csv")


def test_a_streamed_curve_is_in_the_store_while_training_and_is_not_charged_to_it(
    workspace, monkeypatch
):
    def history(run_id):
        return [point.value for point in Store().client.get_metric_history(run_id, "loss")]

    clock = [0.0]  # only writing to the store takes time
    log_curve = Store.log_curve

    def slowly(*arguments, **options):
        clock[0] += 100
        log_curve(*arguments, **options)

    run = begin()
    monkeypatch.setattr(runs_module, "STREAM_SECONDS", 0)
    monkeypatch.setattr(Store, "log_curve", slowly)
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    for attempt in ([9.0, 8.0, 7.0], [3.0, 2.0]):
        with run.measure("train"):
            list(map(run.stream("loss"), attempt))
            assert history(run.id) == attempt
    run.finish({})
    (found,) = Store().runs()
    assert history(found.run_id) == [3, 2] and found.metrics["loss"] == 2
    assert clock[0] >= 500 and found.metrics["train_seconds"] == 0


def test_configurations_have_distinct_names_and_their_seeds_share_a_tag(workspace):
    for values in ({}, {"seed": 1}, {"learning_rate": 0.01}, {"split_seed": 1}):
        begin(**values).finish({"conll_f1": 0.5}, curves={"loss": [1.0]})
    frame = Store().frame()
    assert frame["name"].nunique() == 4
    assert frame.groupby("configuration", sort=False).size().tolist() == [2, 1, 1]
    assert frame["name"][2].startswith("gae featureless 85% learning_rate=0.01 #")
    assert frame.query("learning_rate > 0.005")["conll_f1"].tolist() == [0.5]
    assert (frame["loss"][0], frame["metrics.loss"][0], frame["seed"].sum()) == ("sampled", 1, 1)


def test_an_empty_store_has_an_empty_frame(workspace):
    assert Store().frame().empty and "run_id" in Store().frame()


def test_peak_memory_belongs_to_its_own_phase():
    # A mapping of its own, since the allocator may reuse what earlier tests have freed.
    with measure() as large, mmap.mmap(-1, 320_000_000) as held:
        np.frombuffer(held, np.uint8).fill(1)
        time.sleep(0.2)
    with measure() as small:
        pass
    assert large.peak_ram_mb - small.peak_ram_mb == pytest.approx(320, abs=60)


def test_export_and_import_move_runs_once_and_carry_nothing_local(workspace, monkeypatch):
    begin(seed=1).finish({"conll_f1": 1 / 3})
    begin(seed=2)
    assert "Exported 1 runs" in cli("runs", "export", "runs.jsonl").stdout
    text = Path("runs.jsonl").read_text()
    fields = "format_version run_id experiment status start_time params metrics tags"
    assert list(json.loads(text)) == fields.split()
    assert str(workspace.root.parent) not in text and f'"{getpass.getuser()}"' not in text
    assert Store().import_runs(read_records(Path("runs.jsonl"))) == 0

    monkeypatch.setenv("COREFLAB_HOME", "elsewhere")
    write_blank_store(workspace.database)
    assert "Imported 1 runs" in cli("runs", "import", "runs.jsonl").stdout
    store = Store()
    assert store.import_runs(read_records(Path("runs.jsonl"))) == 0
    store.export_runs(Path("again.jsonl"))
    assert Path("again.jsonl").read_text() == text
    with pytest.raises(CoreflabError, match="belongs to the store"):
        store.export_runs(workspace.reference_runs)
    theirs = read_records(Path("runs.jsonl"))[0].model_copy(update={"run_id": "0" * 32, "tags": {}})
    for content, message in [(theirs.line(), r"1 run\(s\)"), ("My notes", "not as coreflab wrote")]:
        Path("other.jsonl").write_text(content)
        with pytest.raises(CoreflabError, match=f"{message}.*--force"):
            store.export_runs(Path("other.jsonl"))
    store.export_runs(Path("other.jsonl"), force=True)
    assert Path("other.jsonl").read_text() == text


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
    workspace.database.write_bytes(b"")  # as a creation that was cut short leaves it
    write_records([record(seed=seed) for seed in range(5)], workspace.reference_runs)
    store = Store(refresh=False)
    assert [run.is_reference for run in store.runs()] == [True] * 5 and store.own_runs() == []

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


def test_a_corrected_reference_run_is_taken_and_a_broken_file_stops_nothing(workspace):
    for score in (0.1, 0.9):
        write_records(
            [record(score=score).model_copy(update={"run_id": "1"})], workspace.reference_runs
        )
        assert [run.metrics["conll_f1"] for run in Store().runs()] == [score]
    workspace.reference_runs.write_text("<<<<<<< HEAD\n")
    with pytest.warns(CoreflabWarning, match=r"not renewed: .*reference.jsonl:1"):
        assert len(Store().runs()) == 1


def test_the_workspaces_own_store_is_known_under_any_name(workspace, monkeypatch):
    write_records([record()], workspace.reference_runs)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlruns/mlflow.db")
    monkeypatch.chdir(workspace.notebooks)
    assert [run.is_reference for run in Store().runs()] == [True]


def test_a_path_that_reads_as_a_url_is_refused(workspace, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", "why?")
    with pytest.raises(CoreflabError, match="parts of a URL"):
        Store()


def test_runs_inserted_at_once_equal_those_that_mlflow_writes(workspace):
    odd = {"none": float("nan"), "low": float("-inf"), "third": 1 / 3}
    made = record(metrics=odd, note="it's ünusual")
    made = made.model_copy(update={"tags": {**made.tags, "mlflow.runName": "gae seed 0"}})
    store = Store()
    store.import_runs([made])
    experiment = store.client.get_experiment_by_name(made.experiment).experiment_id
    insert_runs(workspace.database, [made], {made.experiment: experiment})

    def rows(run_id):
        with closing(sqlite3.connect(workspace.database)) as database:
            lines = (line for line in database.iterdump() if run_id in line and PROCESS not in line)
            return sorted(line.replace(run_id, "RUN") for line in lines)

    first, second = store.runs()
    assert rows(first.run_id) == rows(second.run_id) != []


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
    workspace.database.rename(tmp_path / "other.db")
    begin().finish({})
    assert len(Store().runs()) == 1 and not workspace.database.exists()


def test_a_server_that_is_down_is_named(workspace, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://{}:{}".format(*unheard.getsockname()))
        with pytest.raises(CoreflabError, match=r"Connection refused\. Check that the server runs"):
            Store()


@pytest.fixture
def older_server(monkeypatch):
    """An empty MLflow server behind a password. It refuses `IS NULL`, and all about artifacts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            refused = b"IS NULL" in request or "search" not in self.path
            experiments = {"experiments": [{"experiment_id": "0", "name": "Default"}]}
            self.send_response(400 if refused else 200)
            self.end_headers()
            self.wfile.write(b"No." if refused else json.dumps(experiments).encode())

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:s3cret@127.0.0.1:{server.server_port}"
        )
        yield server
        server.shutdown()


def test_an_older_server_can_list_the_users_runs(workspace, older_server):
    assert Store().own_runs() == []


def test_a_password_is_in_no_message_and_no_traceback(workspace, older_server, monkeypatch):
    store, said = Store(), CliRunner().invoke(app, ["ui"]).output
    assert "http://***@127.0.0.1" in said
    older_server.shutdown()
    older_server.server_close()
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    for work in (store.runs, store.mark_abandoned_runs, lambda: store.artifact(record(), "a")):
        with pytest.raises(CoreflabError, match=r"http://\*\*\*@127.0.0.1") as raised:
            work()
        said += "".join(traceback.format_exception(raised.value))
    assert "s3cret" not in said


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at postgresql://me:p@ss/w:rd@db/runs failed", "at postgresql://***@db/runs failed"),
        ("postgresql://db/runs?password=abc&user=me", "postgresql://db/runs?password=***&user=me"),
        ("sqlite:////data/me@lab/mlflow.db", "sqlite:////data/me@lab/mlflow.db"),
    ],
)
def test_only_credentials_are_hidden(text, shown):
    assert hide_passwords(text) == shown


def test_a_full_disk_loses_no_finished_run_and_no_earlier_export(workspace):
    begin(seed=1).finish({"conll_f1": 0.1})
    store, run, exported = Store(), begin(seed=2), Path("runs.jsonl")
    store.export_runs(exported)
    before = exported.read_text()
    (run.folder / "weights.safetensors").write_bytes(bytes(2000))
    with full_disk(beyond=500):
        with pytest.raises(CoreflabError, match=r"Cannot write to the store.*Make room"):
            run.finish({"conll_f1": 0.2})
        with pytest.raises(CoreflabError, match=r"Cannot write to the store.*Make room"):
            store.import_runs([record(seed=3)])
        with pytest.raises(CoreflabError, match=r"Cannot write runs\.jsonl"):
            store.export_runs(exported)
    assert [found.params["seed"] for found in Store().runs()] == ["1"]
    assert exported.read_text() == before and not list(Path().glob(".*partial*"))

    run.finish({"conll_f1": 0.2})  # the notebook's last cell, run again once there is room
    assert store.artifact(store.runs()[1], "weights.safetensors").read_bytes() == bytes(2000)


def test_of_a_job_that_was_finished_twice_one_run_counts(workspace):
    store = Store()
    for finished in (True, False, True):
        run_id = store.create("sample masked", {"seed": "0"}, {JOB: "j"})
        if finished:
            store.complete(run_id, {})
    kept = store.close_job("j", "KILLED", "Its worker died.").record
    assert store.runs() == [kept]
    runs = store.client.search_runs([store.client.get_run(run_id).info.experiment_id])
    assert sorted(run.info.status for run in runs) == ["FINISHED", "KILLED", "KILLED"]


def test_the_reference_runs_are_clean_and_distinct():
    path = ROOT / "mlruns" / "reference.jsonl"
    records = read_records(path)
    assert len({run.key for run in records}) == len(records) > 0
    assert "".join(run.line() for run in records) == path.read_text()
    for run in records:
        assert run.is_reference and run.params["corpus"] != "sample"
        assert "code" not in run.params
        tags = identity_tags(run.params, run.tags)
        assert run.key in tags.values()
        # A name leaves out the usual values of its notebook, and the first resolver's is gone.
        assert tags.items() <= run.tags.items() or run.params["notebook"] == "10_resolve"
        assert not run.tags["commit"].endswith("modified")
        assert not any(v.startswith("/") for v in (*run.params.values(), *run.tags.values()))


def test_a_parameter_longer_than_mlflow_allows_keeps_its_key_and_its_value(workspace):
    prompted = MaskedModelParameters.extended({"model": "prompted", "prompt": ""})
    prompts = ["word " * 3000 + ending for ending in ("yes", "no")]
    for prompt in prompts:
        start_run(prompted(model="prompted", prompt=prompt), load_corpus("sample")).finish({})
    runs = Store().runs()
    assert [identity_tags(run.params, {})["coreflab.key"] for run in runs] == [r.key for r in runs]
    assert runs[0].key != runs[1].key
    assert [given_values(run, prompted)["prompt"] for run in runs] == prompts

    write_records(runs, Path("runs.jsonl"))
    with pytest.raises(CoreflabError, match=r"The prompt of run \w+ was too long to be exported"):
        given_values(read_records(Path("runs.jsonl"))[0], prompted)
