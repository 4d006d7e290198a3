import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.resolve import api


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A copy of the cases, as the working directory."""
    folder = shutil.copytree(Path(__file__).parent / "cases", tmp_path / "desk")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))
    return folder


@pytest.fixture
def run(desk, small_resolver, monkeypatch):
    """`coreflab resolve --fast` with these arguments. The model is loaded once for all tests."""
    choose = api.choose_resolver

    def loaded(model, *, fast=False, **options):
        return small_resolver if fast else choose(model, **options)

    monkeypatch.setattr(api, "choose_resolver", loaded)

    def command(arguments):
        return CliRunner().invoke(app, f"resolve --fast {arguments}", catch_exceptions=False)

    return command
