"""`coreflab ui` and `coreflab lab`, started for real on loopback."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
import typer
from playwright.sync_api import expect, sync_playwright

from coreflab.cli import servers
from coreflab.tracking.records import NAME, write_records
from made_runs import record
from studies.faults import wait_until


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


def test_the_ui_opens_a_browser_on_the_table_of_runs(workspace, monkeypatch, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    run = record(score=0.625, tags={NAME: "a run to find"})
    write_records([run], workspace.reference_runs)
    monkeypatch.chdir(workspace.notebooks)
    opened = tmp_path / "opened"
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with serving("ui", ready="/health"), sync_playwright() as playwright:
        wait_until(lambda: opened.exists() and opened.read_text())
        options = {"executable_path": chromium, "args": ["--disable-gpu", "--disable-quic"]}
        page = playwright.chromium.launch(**options).new_page(
            viewport={"width": 1900, "height": 900}
        )
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(opened.read_text().strip(), timeout=120_000)
        for text in ("a run to find", "conll_f1_hard", "0.625"):
            expect(page.get_by_text(text, exact=True).first).to_be_visible(timeout=120_000)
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


def test_on_windows_the_command_waits_for_its_server_and_ends_as_it_does(tmp_path, monkeypatch):
    (tmp_path / "server.py").write_text("import os; raise SystemExit(int(os.environ['STATUS']))")
    windows = SimpleNamespace(platform="win32", executable=sys.executable)
    monkeypatch.setattr(servers, "sys", windows)
    monkeypatch.delattr("os.execve")
    with pytest.raises(typer.Exit) as ended:
        servers._exec_module("server", PYTHONPATH=str(tmp_path), STATUS="7")
    assert ended.value.exit_code == 7
