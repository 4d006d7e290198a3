import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from coreflab.workspace import Workspace

ROOT = Path(__file__).parent.parent

if find_spec("gensim") is None:  # as with Python 3.14
    collect_ignore = ["features/test_static.py", "notebooks/test_embedding_ablations.py"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

if os.environ.get("COREFLAB_DATA"):
    os.environ["COREFLAB_DATA"] = str((ROOT / os.environ["COREFLAB_DATA"]).resolve())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that start the command, read a real corpus or generate their examples."""
    for item in items:
        if {"cli", "real_data"} & set(item.fixturenames) or is_hypothesis_test(item.function):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _keep_out_of_the_real_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREFLAB_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """Find a real corpus or oracle by its name under COREFLAB_DATA, or skip the test."""
    folder = os.environ.get("COREFLAB_DATA")

    def find(name):
        if not folder:
            pytest.skip(f"needs {name}: set COREFLAB_DATA to the folder that holds it")
        if not (Path(folder) / name).exists():
            pytest.skip(f"needs {name}, which is not under COREFLAB_DATA")
        return Path(folder) / name

    return find


@pytest.fixture(scope="session")
def cli():
    """Run the installed command, and give back the finished process."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("coreflab"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def enter_workspace():
    """Copy the notebooks and parameter files to a folder, and make it the working directory.

    In this process, its store is a copy of a blank one, and its kernels come from a shared server.
    """
    from blank_store import prepare_quickly
    from shared_kernels import SharedForkServer

    def enter(root, patch):
        for folder in ("notebooks", "params"):
            shutil.copytree(ROOT / folder, root / folder)
        patch.chdir(root)
        patch.delenv("COREFLAB_HOME", raising=False)
        patch.setattr("coreflab.tracking.store.prepare_database", prepare_quickly)
        patch.setattr("coreflab.studies.kernels.ForkServer", SharedForkServer)
        return Workspace(root)

    return enter


@pytest.fixture
def workspace(tmp_path, monkeypatch, enter_workspace):
    return enter_workspace(tmp_path / "wörk space", monkeypatch)


@pytest.fixture(scope="session")
def small_resolver():
    """The model behind `coreflab resolve --fast`."""
    from coreflab.resolve.loading import choose_resolver

    return choose_resolver(None, fast=True)
