"""Notebooks that the library does not list."""

import pickle
from pathlib import Path

import nbformat
import pytest
from typer.testing import CliRunner

from blank_store import write_blank_store
from coreflab.cli import app
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.studies.jobs import plan_jobs
from coreflab.studies.study import parse_assignments, read_study
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store


@pytest.fixture(autouse=True)
def mine(workspace):
    write_blank_store(workspace.database)
    new("mine")


def new(name):
    CliRunner().invoke(app, ["new", name, "--protocol", "masked"], catch_exceptions=False)


def edit(old, new, name="mine", to=None):
    notebook = nbformat.read(f"notebooks/{name}.ipynb", as_version=4)
    assert any(old in cell.source for cell in notebook.cells)
    for cell in notebook.cells:
        cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, f"notebooks/{to or name}.ipynb")


def read(entry, *assignments):
    Path("study.yaml").write_text(f"runs: [{entry}]")
    return read_study(Path("study.yaml"), overrides=parse_assignments(assignments, "--set"))


def job(entry, *assignments):
    (found,) = plan_jobs(read(entry, *assignments))
    return found


@pytest.mark.parametrize(
    ("default", "given", "value"),
    [
        ("1", "0.5", 0.5),
        ("1", "2.0", 2),
        ("0.5", "1e-3", 0.001),
        ("0.5", "None", None),
        ("True", "false", False),
        ("None", "3", 3),
        ("None", "cosine", "cosine"),
        ('"a"', "007", "007"),
        ('""', " ", " "),
        ("(1, 2)", "[3,4]", (3, 4)),
        ("[1, 2]", "[3,4]", [3, 4]),
        ("{0: 1}", "{'0': 5}", {0: 5}),
    ],
)
def test_a_parameter_takes_its_type_from_the_cell(default, given, value):
    edit("\nregularisation =", f"\nsetting = {default}\nregularisation =")
    (run,) = read("mine", f"setting={given}")
    assert run.setting == value and type(run.setting) is type(value)
    assert type(run).checked(run.model_dump(mode="json")) == run == pickle.loads(pickle.dumps(run))


@pytest.mark.parametrize(
    ("old", "new", "assignment", "message"),
    [
        ("", "", "regularisation=strong", "mine cannot take regularisation='strong'"),
        ("", "", "regularization=1", "Did you mean 'regularisation'"),
        ("", "", "train_fraction=2", "less than or equal to 0.85"),
        ("", "", "search=x", "no notebook of the study has a parameter 'search'"),
        ("train_fraction =", "train_fractoin =", "seed=0", "Did you mean 'train_fraction'"),
        ("train_fraction = 0.85", "train_fraction = 1 / 4", "seed=0", "Write the value out"),
        ("regularisation = 1.0", "task = 1", "seed=0", "uses the name 'task' itself"),
        ("regularisation = 1.0", "if x:\n  a\n b", "seed=0", "cell 3 from the top is not Python"),
        ('model = "mine"', "", "seed=0", "does not name its model"),
    ],
)
def test_mistakes_are_named_before_anything_runs(old, new, assignment, message):
    edit(old, new)
    with pytest.raises(CoreflabError, match=message):
        read("mine", assignment)


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "cannot be read as a notebook"), (nbformat.writes(nbformat.v4.new_notebook()), "tag")],
)
def test_a_file_that_is_no_such_notebook_is_named(content, message):
    Path("notebooks/odd.ipynb").write_text(content)
    with pytest.raises(CoreflabError, match=f"odd.ipynb .*{message}"):
        read("odd")


@pytest.mark.parametrize(("name", "message"), [("mine", "would be lost"), ("../x", "cannot name")])
def test_new_overwrites_nothing(name, message):
    with pytest.raises(CoreflabError, match=message):
        new(name)


def test_code_is_part_of_a_runs_identity_and_prose_is_not():
    entry = "{notebook: 04_gae, encoder: featureless}"
    released = job(entry)
    edit("Two graph convolutions", "A pair of layers", "04_gae")
    edit("# its memory is not inference's", "# freed", "04_gae")
    assert job(entry).key == released.key and "code" not in released.params
    edit("hidden=params.hidden", "hidden=2 * params.hidden", "04_gae")
    with pytest.warns(CoreflabWarning, match="04_gae.ipynb is edited.*coreflab init"):
        assert job(entry).key != released.key


def test_a_copy_of_a_numbered_notebook_has_the_defaults_and_the_parameters_of_its_cell():
    edit("epochs = 200", "epochs = 7\ndropout = 0.5", "04_gae", to="my_gae")
    planned = job("{notebook: my_gae, encoder: featureless, dropout: 0.25}")
    assert planned.notebook.name == "my_gae.ipynb" and str(planned).startswith("my_gae ")
    assert (planned.params["epochs"], planned.params["dropout"]) == ("7", "0.25")


def test_a_notebook_that_knows_nothing_of_coreflab_runs_once_for_each_combination():
    sources = "size = 1\nseed = 0", "open(f'made-{size}-{seed}', 'x').close()"
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    notebook.cells[0].metadata["tags"] = ["parameters"]
    notebook.metadata["language_info"] = {"name": "python"}
    nbformat.write(notebook, "notebooks/plain.ipynb")
    Path("study.yaml").write_text("seeds: [3]\nruns: [{notebook: plain, grid: {size: [1, 2]}}]")
    for _ in range(2):
        options = {"overrides": {}, "only": {}, "reference": False, "force": False}
        assert Sweep.plan(Path("study.yaml"), **options).run() == []
    assert sorted(path.name for path in Path().glob("made-*")) == ["made-1-3", "made-2-3"]
    runs = Store().runs()
    assert [run.params["size"] for run in runs] == ["1", "2"]
    assert "made-" in Store().artifact(runs[0], "plain.html").read_text()
