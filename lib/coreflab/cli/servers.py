"""`coreflab ui` and `coreflab lab`. Each hands its process over to the server, or waits for it."""

import os
import socket
import subprocess
import sys
from typing import Annotated

import typer

from coreflab.errors import CoreflabError
from coreflab.workspace import Workspace, hide_passwords, is_server

LOOPBACK = "127.0.0.1"

Port = Annotated[int, typer.Option(min=1, max=65535, help=f"The port on {LOOPBACK}.")]
Browser = Annotated[bool, typer.Option(help="Open it in the web browser.")]


def _exec_module(module: str, *arguments: str, **environment: str) -> None:
    command = [sys.executable, "-P", "-m", module, *arguments]
    if sys.platform == "win32":
        # There `execve` returns to the prompt, and leaves the server beyond the reach of Ctrl-C.
        raise typer.Exit(subprocess.call(command, env=os.environ | environment))
    os.execve(sys.executable, command, os.environ | environment)


def ui(port: Port = 5000, browser: Browser = True) -> None:
    """Open the MLflow UI on the table of the workspace's runs."""
    from coreflab.tracking import Store
    from coreflab.tracking.ui import run_tables

    workspace = Workspace.find()
    workspace.require_store()
    if is_server(workspace.tracking_uri):
        server = hide_passwords(workspace.tracking_uri)
        print(f"MLFLOW_TRACKING_URI names a server, and its UI is at {server}")
        return
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise CoreflabError(f"Cannot use port {port}: {error.strerror}. Try --port.") from error
    store, host = Store(workspace), f"http://{LOOPBACK}:{port}"
    tables = {name: host + table for name, table in run_tables(store).items()}
    address = next(iter(tables.values()), host)
    print(f"Starting the MLflow UI at {address} (Ctrl-C stops it)", flush=True)
    for name, table in list(tables.items())[1:]:
        print(f"  {name}: {table}", flush=True)
    if browser:
        subprocess.Popen([sys.executable, "-m", "coreflab.cli.open_browser", str(port), address])
    _exec_module(
        *("mlflow", "ui", "--no-serve-artifacts"),
        *("--default-artifact-root", workspace.artifacts.as_uri()),
        *("--host", LOOPBACK, "--port", str(port), "--workers", "1"),
        MLFLOW_BACKEND_STORE_URI=store.uri,  # as an argument, its password would show in `ps`
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",  # its workers slow the start and serve nothing
    )


def lab(port: Port = 8888, browser: Browser = True) -> None:
    """Open JupyterLab on the workspace's notebooks."""
    workspace = Workspace.find()
    workspace.require_notebooks()
    arguments = [
        f"--ip={LOOPBACK}",
        f"--port={port}",
        f"--ServerApp.root_dir={workspace.root}",
        "--LabApp.default_url=/lab/tree/notebooks",
    ]
    if not browser:
        arguments.append("--no-browser")
    # Whoever is root already, as in a container, has made that choice.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        arguments.append("--allow-root")
    _exec_module("jupyterlab", *arguments)
