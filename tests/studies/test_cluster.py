"""Sweeps on a real Dask cluster with a real MLflow server, started as the manual says."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import psutil
import pytest
import torch
from distributed import Client

from blank_store import write_blank_store
from coreflab.corpus.loading import SAMPLE, load_corpus
from coreflab.dask_client import connect
from coreflab.errors import CoreflabError
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.resolve import resolve
from coreflab.resolve.link.links import _Story
from coreflab.resolve.link.model import Linker
from coreflab.resolve.read.analysis import Analyser
from coreflab.resolve.read.articles import Analyses
from coreflab.resolve.workers import _WorkerModel, on_cluster
from coreflab.tracking import Store
from coreflab.tracking.records import PARENT, read_records
from studies.faults import (
    hung_kernel,
    is_gone,
    plan,
    started,
    statuses,
    wait_until,
    write_peaked_notebook,
    write_study,
)

MANUAL = Path(__file__).parents[2] / "docs" / "clusters.md"
LOOPBACK = "127.0.0.1"

# Dask guesses its own address by way of an outside one, unless it is given every host. This is
# the sitecustomize of each process here: it stops any such call before it is made, and notes it.
ONLY_LOOPBACK = """\
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1"):
        with open(__file__ + ".refused", "a") as notes:
            print(event, repr(host), sys.argv, file=notes)
        raise SystemError(f"{event} of {host!r}, which is not the loopback address")

sys.addaudithook(refuse)
"""


def free_ports(number):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(number)]
        return [server.getsockname()[1] for server in servers]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "sitecustomize.py").write_text(ONLY_LOOPBACK)
    write_blank_store(folder / "mlruns" / "server.db")
    http, tcp = free_ports(2)
    script = re.search(r"```sh\n(.*?)```", MANUAL.read_text(), re.S)[1].replace("\\\n", "")
    commands = script.replace("5001", str(http)).replace("8786", str(tcp)).splitlines()
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("NO_PROXY", LOOPBACK)
        for name in ("OMP", "OPENBLAS", "MKL"):  # equal scores need equal threads
            patch.setenv(f"{name}_NUM_THREADS", "1")
        options = {"cwd": folder, "stdout": log, "stderr": subprocess.STDOUT}
        servers = [psutil.Popen(["env", *shlex.split(line)], **options) for line in commands]

        def family():
            return [p for server in servers for p in (server, *server.children(recursive=True))]

        try:
            wait_until(lambda: any(s.poll() for s in servers) or (is_open(tcp) and is_open(http)))
            assert not any(server.poll() for server in servers), (folder / "log").read_text()
            address, uri = f"tcp://{LOOPBACK}:{tcp}", f"http://{LOOPBACK}:{http}"
            # The ports open before the server answers and before the workers have joined.
            urlopen(f"{uri}/health", timeout=240).close()
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=240)
            yield SimpleNamespace(address=address, uri=uri, family=family)
        finally:
            for process in family():
                with suppress(psutil.Error):
                    process.kill()
    assert [notes.read_text() for notes in folder.glob("*.refused")] == []


@pytest.fixture
def on_server(cluster, workspace, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", cluster.uri)


def test_a_search_over_ones_own_notebook_runs_on_the_cluster(cluster, on_server, workspace):
    write_peaked_notebook(workspace)
    Path("study.yaml").write_text("runs: [{notebook: peaked, search: {space: {x: [0.3, 0.9]}}}]")
    sweep = plan(scheduler=cluster.address)
    assert sweep.run() == []
    *trials, final = (sweep.done[job.key] for job in sweep.jobs)
    assert final.params["x"] == "0.3" and not final.is_trial and len(trials) == 2
    assert len({Store().run(trial.run_id).tags[PARENT] for trial in trials}) == 1
    for run in (*trials, final):  # the other tests count this server's runs
        Store().client.delete_run(run.run_id)
    Store().client.delete_run(Store().client.get_run(trials[0].run_id).data.tags[PARENT])


def test_the_scores_equal_the_local_ones(cluster, on_server, workspace, monkeypatch):
    write_blank_store(workspace.database)
    study = "runs: [{notebook: 04_gae, encoder: featureless, epochs: 20, seed: 1}]"
    Path("study.yaml").write_text(study)
    remote = plan(scheduler=cluster.address)
    assert remote.run() == [] and plan(scheduler=cluster.address).pending == []
    listening = set()
    for process in cluster.family():
        with suppress(psutil.Error):
            listening |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
    assert listening == {LOOPBACK}

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    local = plan()
    assert local.run() == [] and local.done.keys() == remote.done.keys()
    for key, here in local.done.items():
        there = remote.done[key]
        scores = [name for name in here.metrics if not name.endswith(("seconds", "ram_mb"))]
        assert "conll_f1" in scores and all(here.metrics[s] == there.metrics[s] for s in scores)
        files = local.store.artifact(here, "pairs.csv"), remote.store.artifact(there, "pairs.csv")
        assert files[0].read_text() == files[1].read_text()
        assert remote.store.artifact(there, "04_gae.ipynb").stat().st_size


def test_killed_workers_neither_lose_nor_double_a_run(cluster, on_server, workspace):
    write_study(workspace)
    shutil.copy(SAMPLE, "news.jsonl")
    Path("fault-0").write_text("hang")
    Path("fault-1").write_text("hang when finished")
    options = "--set", "corpus=news.jsonl", "--reference", "--scheduler", cluster.address
    with started(*options) as runner:
        kernels = [psutil.Process(hung_kernel(seed, runner)) for seed in (0, 1)]
        for fault in Path().glob("fault-*"):
            fault.unlink()
        workers = {_worker_of(kernel) for kernel in kernels}
        assert len(workers) == 2 and workers <= set(cluster.family())
        for worker in workers:
            worker.kill()  # its nanny starts another
        said = runner.wait()
    assert runner.returncode == 0, said
    assert all(is_gone(kernel.pid) for kernel in kernels)
    assert statuses("news") == [(0, "FINISHED"), (0, "KILLED"), (1, "FINISHED"), (2, "FINISHED")]
    written = read_records(workspace.reference_runs)
    assert sorted(run.metrics["conll_f1"] for run in written) == [0, 0.1, 0.2]
    assert {run.tags["concurrent_jobs"] for run in written if run.params["seed"] == "1"} == {"2"}


def _worker_of(kernel):
    return next(p for p in kernel.parents() if "coreflab.studies.fork_server" not in p.cmdline())


def test_a_killed_runner_leaves_no_kernel_on_the_workers(cluster, on_server, workspace):
    write_study(workspace)
    shutil.copy(SAMPLE, "other.jsonl")
    Path("fault-0").write_text("hang")
    options = "--set", "corpus=other.jsonl", "--only", "seed=0", "--scheduler", cluster.address
    with started(*options) as runner:
        kernel = hung_kernel(0, runner)
        runner.send_signal(signal.SIGKILL)
    wait_until(lambda: is_gone(kernel) and statuses("other") == [(0, "KILLED")])


def test_workers_that_cannot_do_the_study_say_why(cluster, on_server, workspace):
    write_study(workspace)
    sweep = plan(scheduler=cluster.address, seed=[7])
    sweep.store.uri = f"http://{LOOPBACK}:{free_ports(1)[0]}"  # as if only we could reach it
    with pytest.raises(CoreflabError, match=r"The worker at tcp.*Cannot open the store at http"):
        sweep.run()
    shutil.rmtree(workspace.notebooks)
    with pytest.raises(CoreflabError, match=r"The worker at tcp.*copy the workspace"):
        sweep.run()
    assert "7" not in {run.params["seed"] for run in Store().runs()}


def test_what_is_missing_is_named(cluster, workspace, monkeypatch):
    write_study(workspace)
    with pytest.raises(CoreflabError, match=r"the store is sqlite:.*set MLFLOW_TRACKING_URI"):
        plan(scheduler=cluster.address)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", cluster.uri)
    monkeypatch.setattr("coreflab.dask_client._CONNECT_SECONDS", 0.2)
    with pytest.raises(CoreflabError, match="Cannot reach a Dask scheduler at tcp"):
        plan(scheduler=f"tcp://{LOOPBACK}:{free_ports(1)[0]}", seed=[7]).run()

    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CoreflabError, match="extra `dask`"):
        plan(scheduler=cluster.address)


@pytest.mark.parametrize("stage", [(Analyses, "_keep"), (_Story, "inputs")], ids=["read", "link"])
def test_articles_resolve_as_on_one_machine_though_a_worker_dies(
    cluster, small_resolver, monkeypatch, stage
):
    articles = text_only(load_corpus("sample").documents[:24])
    step, calls = getattr(*stage), count(1)

    def killing(*arguments):
        if next(calls) == 3:  # when the workers are busy with that stage
            with connect(cluster.address) as client:
                worker = psutil.Process(min(client.run(os.getpid).values()))
            assert worker in cluster.family()
            worker.kill()
        return step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(*stage, killing)
        patch.setattr(Analyser, "__call__", None)  # so nothing can be read in this process,
        patch.setattr(Linker, "score", None)  # or linked
        remote = resolve(articles, model=small_resolver, scheduler=cluster.address, cache=False)
    local = resolve(articles, model=small_resolver, cache=False)
    assert next(calls) > 3
    assert remote.corpus == local.corpus and remote.suggestions == local.suggestions


def test_a_dead_workers_task_goes_to_another_and_tasks_are_drawn_as_needed(cluster, tmp_path):
    def first_try_dies(number):
        if number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return -number

    tasks = ((number, (number,)) for number in range(40))
    results = on_cluster(first_try_dies, tasks, cluster.address)
    first = next(results)
    passed_over, _ = next(tasks)
    assert passed_over <= 8
    assert dict([first, *results]) == {n: -n for n in range(40) if n != passed_over}
    assert (tmp_path / "died").exists()


def test_a_worker_uses_as_many_cores_as_it_has_threads():
    plugin = _WorkerModel(torch.get_num_threads)
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(1)  # as under Dask's nanny
        plugin.setup(SimpleNamespace(state=SimpleNamespace(nthreads=3)))
        assert plugin.apply() == 3
    finally:
        torch.set_num_threads(before)
