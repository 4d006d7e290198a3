"""Write requirements.lock from this environment, if the oldest supported Python can install it."""

import sys
import tomllib
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

ROOT = Path(__file__).parents[1]
HEADER = """\
# Exact versions, passed to pip as constraints. pyproject.toml has the dependencies themselves.
# `make lock` writes this file from the environment in .venv.
"""
NOT_PINNED = {"coreflab", "pip", "setuptools", "wheel"}


def oldest_python() -> Version:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return Version(project["requires-python"].removeprefix(">="))


def needing_a_newer_python(packages: Iterable[Distribution]) -> list[str]:
    oldest = oldest_python()
    return [
        package.name
        for package in packages
        if oldest not in SpecifierSet(package.metadata.get("Requires-Python", ""))
    ]


def write_lock(packages: Iterable[Distribution], path: Path) -> None:
    pinned = [package for package in packages if package.name not in NOT_PINNED]
    pinned.sort(key=lambda package: package.name.lower())
    if names := " ".join(needing_a_newer_python(pinned)):
        sys.exit(
            f"Python {oldest_python()}.0 cannot install this version of: {names}. Run\n"
            f"  .venv/bin/uv pip install --python .venv --python-version {oldest_python()}.0 "
            f"--reinstall --no-deps {names}\nand then `make lock` again."
        )
    # The public version leaves out a label such as +cpu, which only one index has.
    pins = [f"{package.name}=={Version(package.version).public}\n" for package in pinned]
    path.write_text(HEADER + "".join(pins))


if __name__ == "__main__":
    write_lock(distributions(), ROOT / "requirements.lock")
