"""Data flows one way, and the light commands stay light."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PACKAGE = Path(__file__).parents[1] / "lib" / "coreflab"
TOOLING = {"mlflow", "papermill", "tracking", "reports", "studies", "cli"}
FORBIDDEN = {
    "corpus": TOOLING | {"features", "models", "clustering", "evaluation", "parameters", "torch"},
    "features": TOOLING | {"models", "evaluation", "parameters"},
    "overview": TOOLING | {"models", "resolve", "evaluation", "parameters", "torch"},
    "models": TOOLING | {"parameters", "evaluation", "resolve"},
    "resolve": TOOLING - {"tracking"} | {"parameters", "evaluation"},  # `--model` reads the store
    "clustering": TOOLING | {"evaluation", "parameters"},
    "evaluation": TOOLING | {"parameters"},
    "parameters": TOOLING | {"torch"},
    "tracking": {"models", "resolve", "reports", "studies", "cli", "papermill", "torch"},
    "reports": {"models", "resolve", "studies", "cli", "papermill", "mlflow", "torch"},
    "studies": {"models", "resolve", "reports", "cli", "torch"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_a_layer_imports_nothing_downstream(layer):
    paths = list((PACKAGE / layer).rglob("*.py"))
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in paths
        for name in imports(path)
        if name.removeprefix("coreflab.").partition(".")[0] in FORBIDDEN[layer]
    ]
    assert paths and not wrong


def test_every_library_that_is_imported_is_a_declared_dependency():
    project = tomllib.loads((PACKAGE.parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + extras["dask"] + extras["documents"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    declared.add("levenshtein")  # python-Levenshtein is that package under its older name
    used = {name.partition(".")[0] for path in PACKAGE.rglob("*.py") for name in imports(path)}
    providers = packages_distributions()
    assert [
        name
        for name in sorted(used - sys.stdlib_module_names - {"coreflab"})
        if not declared & set(map(canonicalize_name, providers.get(name, [name])))
    ] == []


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("coreflab.cli", "scipy pandas torch mlflow"),
        ("coreflab.evaluation.responses.scoring", "torch transformers mlflow spacy"),
        ("coreflab.resolve", "mlflow torch_geometric matplotlib sentence_transformers"),
        ("coreflab.parameters", "torch transformers mlflow spacy"),
        ("coreflab.studies.sweep, coreflab.reports.build", "torch transformers nbformat"),
    ],
)
def test_imports_stay_light(modules, heavy):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not set(heavy.split()) & set(loaded.decode().split())
