"""Real sweeps, with real kernels, of a notebook that can be told to fail."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from coreflab.corpus.loading import SAMPLE
from coreflab.errors import CoreflabError
from coreflab.sweeps import kernels
from coreflab.sweeps.sweep import Sweep
from coreflab.tracking import Store
from coreflab.tracking.records import read_records

CELLS = [
    """\
import os, pathlib, signal, time
from coreflab.parameters import BaselineParameters
from coreflab.tracking import start_run""",
    "# Parameters.\nseed = 0",
    """\
params = BaselineParameters.from_notebook(globals())
run = start_run(params, params.load())
fault = pathlib.Path(f"fault-{params.seed}")
fault = fault.read_text() if fault.exists() else None""",
    """\
if fault == "raise":
    raise ValueError("as ordered")
if fault == "die":
    os.kill(os.getpid(), signal.SIGKILL)
if fault == "hang":
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(300)
run.finish({"conll_f1": params.seed / 10})""",
]


@pytest.fixture(autouse=True)
def study(workspace):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    cells[1].metadata["tags"] = ["parameters"]
    notebook = nbformat.read(path := workspace.notebooks / "03_baselines.ipynb", as_version=4)
    notebook.cells = cells
    nbformat.write(notebook, path)
    Path("study.yaml").write_text(
        "seeds: [0, 1, 2]\nruns: [{notebook: 03_baselines, model: closure}]"
    )


def plan(*, reference=False, force=False, **overrides):
    options = {"only": {}, "reference": reference, "force": force}
    return Sweep.plan(Path("study.yaml"), overrides=overrides, **options)


def pending(**options):
    return [job.parameters.seed for job in plan(**options).pending]


def statuses():
    client = Store().client
    runs = client.search_runs([client.get_experiment_by_name("sample masked").experiment_id])
    return sorted((int(run.data.params["seed"]), run.info.status) for run in runs)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_failed_and_dead_runs_stop_nothing_and_are_run_again(cli):
    Path("fault-0").write_text("raise")
    Path("fault-1").write_text("die")
    finished = cli("run", "study.yaml")
    assert finished.returncode == 1 and "Traceback" not in finished.stderr
    assert "2 of 3 runs failed" in finished.stderr and "ValueError: as ordered" in finished.stderr
    assert "| closure |     1 |    0.200 |" in finished.stdout
    assert statuses() == [(0, "FAILED"), (1, "KILLED"), (2, "FINISHED")]

    store = Store()
    executed = store.artifact(store.runs()[0], "03_baselines.ipynb")
    assert "seed = 2" in nbformat.read(executed, as_version=4).cells[2].source
    for fault in Path().glob("fault-*"):
        fault.unlink()
    assert pending() == [0, 1]
    assert plan().run(parallel=2) == []
    assert [run.tags["concurrent_jobs"] for run in store.runs()] == ["1", "2", "2"]
    assert pending() == [] and pending(force=True) == [0, 1, 2]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "sigkill"])
def test_an_interrupted_sweep_keeps_what_is_done_and_leaves_no_kernel(sent):
    Path("fault-1").write_text("hang")
    runner = subprocess.Popen(
        [Path(sys.executable).with_name("coreflab"), "run", "study.yaml"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
        children = [child.pid for child in psutil.Process(runner.pid).children(recursive=True)]
        assert int(Path("pid").read_text()) in children
        os.kill(runner.pid, sent)
        said = runner.communicate(timeout=120)[1]
    finally:
        runner.kill()
    wait_until(lambda: all(map(is_gone, children)))
    if sent == signal.SIGINT:
        assert runner.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    else:
        Store().mark_abandoned_runs()  # as the next sweep does
    assert statuses() == [(0, "FINISHED"), (1, "KILLED")]
    assert pending() == [1, 2]


def test_reference_runs_and_ones_own_never_stand_in_for_each_other(workspace, monkeypatch):
    monkeypatch.setattr(kernels, "can_fork", lambda: False)  # as on macOS, or with a GPU
    shutil.copy(SAMPLE, "news.jsonl")
    options = {"corpus": ["news.jsonl"], "seed": [1]}
    with pytest.raises(CoreflabError, match="not on the sample"):
        plan(reference=True)
    assert plan(reference=True, **options).run() == []
    (written,) = read_records(workspace.reference_runs)
    assert written.is_reference and written.metrics == {"conll_f1": 0.1}
    assert pending(reference=True, **options) == [] and pending(**options) == [1]
    assert len(Store().runs()) == 1

    workspace.reference_runs.unlink()
    assert pending(reference=True, **options) == [1]


def test_a_run_that_cannot_be_recorded_stops_no_other(monkeypatch):
    sweep = plan(seed=[0, 1])
    attach, calls = sweep.store.client.log_artifact, []

    def full_once(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise OSError("No space left on device")
        attach(*arguments)

    monkeypatch.setattr(sweep.store.client, "log_artifact", full_once)
    (failure,) = sweep.run()
    assert "No space left" in failure.error and len(sweep.done) == 1


def test_an_encoder_that_cannot_be_had_stops_the_study_before_it_starts(workspace, cli):
    arguments = "--set", "model=cosine", "--set", "encoder=models/of/mine"
    finished = cli("run", "study.yaml", *arguments)
    assert finished.returncode == 1 and "Cannot find the encoder models/of/mine" in finished.stderr
    assert not workspace.database.exists()
