"""Real sweeps, with real kernels, of a notebook that can be told to fail."""

import os
import re
import shutil
import signal
from pathlib import Path

import nbformat
import psutil
import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.corpus.loading import SAMPLE
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.studies import kernels
from coreflab.studies.kernels import ForkServer
from coreflab.tracking import Store, scored_runs
from coreflab.tracking.records import read_records, write_records
from full_disk import full_disk
from made_runs import record
from studies.faults import (
    hung_kernel,
    is_gone,
    pending,
    plan,
    started,
    statuses,
    wait_until,
    write_study,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*is edited, or from an earlier release")


@pytest.fixture(autouse=True)
def study(workspace):
    write_study(workspace)


def test_failed_and_dead_runs_stop_nothing_and_are_run_again(cli):
    Path("fault-0").write_text("raise")
    Path("fault-1").write_text("die")
    finished = cli("run", "study.yaml")
    assert finished.returncode == 1 and "Traceback" not in finished.stderr
    assert "2 of 3 runs failed" in finished.stderr and "ValueError: as ordered" in finished.stderr
    assert re.search(r"\| closure, code=\w+ \| full +\| +1 \| \w+ \| +20.0 \|", finished.stdout)
    assert statuses() == [(0, "FAILED"), (1, "KILLED"), (2, "FINISHED")]

    store = Store()
    executed = store.artifact(store.runs()[0], "03_baselines.ipynb")
    assert "seed = 2" in nbformat.read(executed, as_version=4).cells[2].source
    for fault in Path().glob("fault-*"):
        fault.unlink()
    assert pending() == [0, 1]
    listed = CliRunner().invoke(app, ["run", "study.yaml", "--dry-run"]).stdout.splitlines()
    assert [(line[:6], line[-1]) for line in listed] == [
        ("to run", "0"),
        ("to run", "1"),
        ("done  ", "2"),
    ]
    assert len(statuses()) == 3
    assert plan().run(parallel=2) == []
    assert [run.tags["concurrent_jobs"] for run in store.runs()] == ["1", "2", "2"]
    assert pending() == [] and pending(force=True) == [0, 1, 2]


def test_jobs_run_side_by_side_and_share_out_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "99")
    for seed in (0, 1):
        Path(f"fault-{seed}").write_text("hang when finished")
    with started("--jobs", "2", "--force") as runner:
        both = [hung_kernel(seed, runner) for seed in (0, 1)]
        assert not any(map(is_gone, both))
        runner.send_signal(signal.SIGINT)
        said = runner.wait()
    share = str(max(1, len(os.sched_getaffinity(0)) // 2))
    assert [run.tags["threads"] for run in Store().runs()] == [share, share]
    assert "`--force` with `--only` runs what is left" in said and "seed=2" in said


@pytest.mark.parametrize(
    ("sent", "fork"),
    [(signal.SIGINT, True), (signal.SIGKILL, True), (signal.SIGKILL, False)],
    ids=["ctrl-c", "sigkill", "sigkill without forks"],
)
def test_an_interrupted_sweep_keeps_what_is_done_and_leaves_no_kernel(sent, fork):
    Path("fault-1").write_text("hang")
    with started(fork=fork) as runner:
        kernel = hung_kernel(1, runner)
        children = [child.pid for child in psutil.Process(runner.pid).children(recursive=True)]
        assert kernel in children
        runner.send_signal(sent)
        said = runner.wait()
    wait_until(lambda: all(map(is_gone, children)))
    if sent == signal.SIGINT:
        assert runner.returncode == 130 and "Interrupted" in said and "Traceback" not in said
        assert statuses() == [(0, "FINISHED"), (1, "KILLED")]
    Path("fault-1").unlink()
    assert plan().run() == []
    assert statuses() == [(0, "FINISHED"), (1, "FINISHED"), (1, "KILLED"), (2, "FINISHED")]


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


def test_two_sweeps_started_together_on_a_new_store_lose_nothing(workspace):
    workspace.database.unlink()
    write_records([record(seed=seed) for seed in range(3)], workspace.reference_runs)
    with started("--only", "seed=[0,1]") as first, started("--only", "seed=[1,2]") as second:
        said = [runner.wait() for runner in (first, second)]
    assert (first.returncode, second.returncode) == (0, 0), said
    assert set(statuses()) == {(0, "FINISHED"), (1, "FINISHED"), (2, "FINISHED")}
    runs = Store().runs()
    assert sum(run.is_reference for run in runs) == 3 and pending() == []
    own = scored_runs(Store().frame()).query("not reference")
    assert sorted(own["conll_f1"]) == [0, 0.1, 0.2]  # seed 1 counts once


def test_a_changed_corpus_or_parameter_is_never_taken_for_a_finished_run():
    corpus = Path(shutil.copy(SAMPLE, "news.jsonl"))
    text, stamp = corpus.read_bytes(), corpus.stat().st_mtime_ns
    options = {"corpus": ["news.jsonl"], "seed": [1]}

    def rewrite(content):
        corpus.write_bytes(content)
        os.utime(corpus, ns=(stamp, stamp))

    sweep = plan(**options)
    changed = text.replace(b" the ", b" thy ", 1)  # of the same size, and now of the same age
    rewrite(changed)
    (failure,) = sweep.run()
    assert "corpus_fingerprint is not what the study planned" in failure.error and not sweep.done
    assert pending(**options) == []  # the run counts for the text that it read
    assert pending(**options, split_seed=[1]) == [1]
    rewrite(text)
    assert pending(**options) == [1]


def test_a_full_disk_fails_runs_in_words_and_the_same_command_makes_them(monkeypatch, capfd):
    sweep = plan(seed=[0])
    # There is room for temporary files, and none for the database.
    with monkeypatch.context() as patch, full_disk(beyond=8192):
        patch.setattr(kernels, "ForkServer", ForkServer)  # a shared one would have room
        (failure,) = sweep.run()
    assert "Make room" in failure.error and "Traceback" not in capfd.readouterr().err

    def no_room(*_):
        raise OSError(28, "No space left on device")

    sweep = plan(seed=[0])
    monkeypatch.setattr(sweep.store.client, "log_artifact", no_room)
    with pytest.warns(CoreflabWarning, match="executed notebook was not stored.*No space"):
        assert sweep.run() == []
    assert pending() == [1, 2]


def test_an_encoder_that_cannot_be_had_stops_the_study_before_it_starts(workspace):
    workspace.database.unlink()
    with pytest.raises(CoreflabError, match="Cannot find the encoder models/of/mine"):
        plan(model=["cosine"], encoder=["models/of/mine"])
    assert not workspace.database.exists()


def test_a_missing_notebook_can_be_restored(workspace):
    (workspace.notebooks / "03_baselines.ipynb").unlink()
    with pytest.raises(CoreflabError, match=r"`coreflab init .*` restores it"):
        plan()
