"""The lock file installs on every Python that the project claims, from any package index."""

import re
import runpy
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
TOOL = runpy.run_path(str(ROOT / "tools" / "lock.py"))
LINES = (ROOT / "requirements.lock").read_text().removeprefix(TOOL["HEADER"]).splitlines()
PINS = {canonicalize_name(line.partition("==")[0]): line.partition("==")[2] for line in LINES}


def test_the_lock_holds_plain_pins_that_satisfy_every_dependency():
    assert [line for line in LINES if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for lines in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, lines):
            assert PINS[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_the_oldest_supported_python_can_install_every_pin():
    at_their_pin = [
        package
        for package in distributions()
        if PINS.get(canonicalize_name(package.name)) == Version(package.version).public
    ]
    assert at_their_pin and TOOL["needing_a_newer_python"](at_their_pin) == []


def test_no_lock_is_written_that_needs_a_later_patch_of_python(tmp_path):
    def environment_with(name, version, python):
        (folder := tmp_path / f"{name}-{version}.dist-info").mkdir()
        metadata = f"Name: {name}\nVersion: {version}\nRequires-Python: {python}\n"
        (folder / "METADATA").write_text(metadata)
        return distributions(path=[str(tmp_path)])

    lock, expected = tmp_path / "requirements.lock", TOOL["HEADER"] + "torch==2.13.0\n"
    TOOL["write_lock"](environment_with("torch", "2.13.0+cpu", ">=3.11.0"), lock)
    assert lock.read_text() == expected
    with pytest.raises(SystemExit, match=r"Python 3\.11\.0 cannot install this version of: sieve"):
        TOOL["write_lock"](environment_with("sieve", "4.0", ">=3.11.5"), lock)
    assert lock.read_text() == expected
