"""What is a run's code and what is not. tests/notebooks has the cases that need a kernel."""

from pathlib import Path

import pytest

from coreflab.parameters import NOTEBOOKS, GaeParameters
from coreflab.parameters.cells import Cell
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.tracking.identity import SEAL, code_param, seal
from coreflab.workspace import Workspace

ROOT = Path(__file__).parents[2]
NUMBERED = sorted(path.stem for path in ROOT.glob("notebooks/[0-9]*.ipynb"))
CELLS = {
    "imports": "from models import Net",
    "parameters": "# Parameters.\nepochs = 1",
    "helper": "def scaled(x):\n    return x * 2",
    "set": 'model.set("lr", 0.1)',
    "fit": "model.fit(scaled(features))",
}


def code(order=CELLS, **changed):
    cells = {name: Cell((CELLS | changed)[name]) for name in order}
    notebook = NotebookFile("mine.ipynb", list(cells.values()), cells["parameters"], {})
    return code_param(notebook, GaeParameters)["code"]


@pytest.mark.parametrize(
    "change",
    [
        {"helper": 'def scaled( x ):\n    """Prose."""\n    # a comment\n    return (x*2)'},
        {"parameters": "# Mine.\nepochs = 5\nseed = 1"},
        {"fit": "%time model.fit(scaled(features))"},
        {"fit": "%%time\nmodel.fit(scaled(features))  # timed"},
    ],
)
def test_prose_layout_timing_and_the_parameters_values_are_no_code(change):
    assert code(**change) == code()


@pytest.mark.parametrize(
    "change",
    [
        {"set": 'model.set("lr", 0.9)'},
        {"helper": "def scaled(x):\n    return x * 2.0"},
        {"parameters": "# Parameters.\nepochs = 1\nnp.seterr(all='ignore')"},
        {"imports": "from other_models import Net"},
        {"fit": "epochs = 3\nmodel.fit(scaled(features))"},
        {"fit": "%%time\n!ls\nmodel.fit(scaled(features))"},
        {"order": ["imports", "parameters", "helper", "fit", "set"]},
    ],
)
def test_everything_else_is(change):
    assert code(**change) != code()


@pytest.mark.parametrize("name", ["models/__init__", "models/layers/dense", "models/net", "sizes"])
def test_so_is_each_of_the_users_modules_that_an_import_leads_to(workspace, name):
    sources = {
        "models/__init__": "from .net import Net",
        "models/net": "def build():\n    from .layers import dense",
        "models/layers/dense": "from .. import net\nimport sizes",
        "sizes": "",
        "unused": "",
    }
    for module, source in sources.items():
        (path := workspace.notebooks / f"{module}.py").parent.mkdir(exist_ok=True)
        path.write_text(source)
    before = code()
    (workspace.notebooks / "unused.py").write_text("WIDTH = 2")
    assert code() == before
    (workspace.notebooks / f"{name}.py").write_text(sources[name] + "\nWIDTH = 2")
    assert code() != before


def test_a_folder_of_inputs_is_known_without_its_hidden_files(workspace):
    (folder := workspace.root / ".lexicons" / ".ipynb_checkpoints").mkdir(parents=True)
    (folder.parent / "verbs.txt").write_text("go")
    parameters = GaeParameters.checked({"inputs": [".lexicons"]})
    before = parameters.inputs_fingerprint()
    (folder / "verbs-checkpoint.txt").write_text("go")
    assert parameters.inputs_fingerprint() == before
    (folder.parent / "nouns.txt").write_text("way")
    assert parameters.inputs_fingerprint() != before


@pytest.mark.parametrize("name", [n for n in NUMBERED if "protocol" in NOTEBOOKS[n].constants])
def test_every_released_notebook_is_known_as_such(name):
    notebook = NotebookFile.read(ROOT / "notebooks" / f"{name}.ipynb")
    assert notebook.metadata[SEAL] == seal(notebook, NOTEBOOKS[name]), "Run `make fingerprints`."


def test_an_edit_is_told_apart_also_in_a_clone(workspace, monkeypatch):
    monkeypatch.setattr(Workspace, "shipped", lambda: workspace)
    path = workspace.notebooks / "04_gae.ipynb"
    path.write_text(path.read_text().replace("hidden=params.hidden", "hidden=2"))
    assert "code" in code_param(NotebookFile.read(path), GaeParameters)


def test_an_unedited_copy_stays_released_until_the_models_version_moves(monkeypatch):
    earlier = NotebookFile("04_gae.ipynb", [Cell("train()")], None, {})
    earlier.metadata[SEAL] = seal(earlier, GaeParameters)
    assert code_param(earlier, GaeParameters) == {}
    monkeypatch.setitem(GaeParameters.constants, "model_version", 99)
    assert "code" in code_param(earlier, GaeParameters)
