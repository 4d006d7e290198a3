"""`coreflab ui` and `coreflab lab`, started for real on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil

from coreflab.tracking.records import write_records
from made_runs import record


@contextmanager
def serving(*arguments, ready):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("coreflab"), *arguments, "--port", str(port)]
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def get(path):
        return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}").read()

    try:
        for _ in range(600):
            assert server.poll() is None
            with suppress(OSError):
                get(ready)
                break
            time.sleep(0.2)
        family = [server, *server.children(recursive=True)]
        listening = (c for p in family for c in p.net_connections() if c.status == "LISTEN")
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        yield get
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.Error):
                process.kill()


def test_the_ui_shows_the_workspaces_store_from_a_subfolder(workspace, monkeypatch):
    write_records([record()], workspace.reference_runs)
    monkeypatch.chdir(workspace.notebooks)
    with serving("ui", ready="/health") as get:
        found = json.loads(get("/api/2.0/mlflow/experiments/search?max_results=10"))
    assert "ecbplus masked" in {experiment["name"] for experiment in found["experiments"]}
    assert not list(workspace.notebooks.glob("*.db"))


def test_a_busy_port_is_named(workspace, cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        finished = cli("ui", "--port", busy.getsockname()[1])
    assert finished.returncode == 1 and "Try --port" in finished.stderr


def test_the_lab_serves_the_notebooks(workspace, monkeypatch):
    monkeypatch.setenv("JUPYTER_TOKEN", "test")
    with serving("lab", "--no-browser", ready="/api") as get:
        listing = json.loads(get("/api/contents/notebooks?token=test"))
    assert "04_gae.ipynb" in {item["name"] for item in listing["content"]}
