"""A logged run is what really ran, whatever order a person runs the cells in."""

import shutil
from pathlib import Path

import pytest

from blank_store import write_blank_store
from coreflab.studies.rerun import rerun
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store
from live_kernel import LiveKernel

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "notebooks"
DATA, TRAINING, INFERENCE = "start_run(params", 'measure("train")', 'measure("inference")'


@pytest.fixture
def lab(workspace):
    """Opens a notebook in a kernel of its own."""
    write_blank_store(workspace.database)
    kernels = []

    def open_notebook(name, *, sends_ids=True):
        kernels.append(LiveKernel(workspace.notebooks / f"{name}.ipynb", sends_ids=sends_ids))
        return kernels[-1]

    yield open_notebook
    for kernel in kernels:
        kernel.close()


def plan(entry):
    Path("study.yaml").write_text(f"runs: [{entry}]")
    return Sweep.plan(Path("study.yaml"), overrides={}, only={}, reference=False, force=False)


def logged(name):
    return [run.params.get(name) for run in Store().runs()]


@pytest.mark.parametrize("as_released", [False, True], ids=["JupyterLab", "0.1.0, without ids"])
def test_old_results_are_never_logged_under_new_parameters_or_code(workspace, lab, as_released):
    if as_released:
        shutil.copy(RELEASED / "04_gae.ipynb", workspace.notebooks)
    kernel = lab("04_gae", sends_ids=not as_released)
    kernel.edit('encoder = "sentence-transformers/all-MiniLM-L6-v2"', 'encoder = "featureless"')
    kernel.edit("epochs = 200", "epochs = 5")
    last = kernel.cells[-1]
    assert kernel.run(*kernel.cells) is None
    assert plan("{notebook: 04_gae, encoder: featureless, epochs: 5}").pending == []

    training = kernel.cell(TRAINING).source.splitlines()[0]
    changed = kernel.edit("learning_rate = 0.001", "learning_rate = 0.05")
    refusal = kernel.run(changed, kernel.cell(DATA), last)
    assert "out of date" in refusal and training in refusal
    assert "`result = evaluate(" in refusal and "plots." not in refusal
    refusal = kernel.run(kernel.cell('measure("features")'), kernel.cell(TRAINING), last)
    assert "`result = evaluate(" in refusal and training not in refusal
    assert logged("learning_rate") == ["0.001"]
    assert kernel.run(kernel.cell(INFERENCE), kernel.cell("evaluate(scorer"), last) is None

    # A change that the Data cell has not seen, in the parameters cell or in a cell of its own.
    assert kernel.run(kernel.cell(DATA)) is None
    for change in (kernel.edit("hidden = 64", "hidden = 8"), "hidden = 8"):
        refusal = kernel.run(change, *kernel.below(DATA))
        assert "`hidden` is now 8, but this run began with 64. Run the Data cell" in refusal
    looks = "len(mentions)", "peek = result.pairs.head()", "no_such_name"
    kernel.run(kernel.cell(DATA), *kernel.below(DATA)[:-1], *looks)
    assert kernel.run(last) is None
    assert logged("hidden") == ["64", "64", "8"] and logged("code") == [None] * 3

    kernel.run(kernel.cell(DATA), *kernel.below(DATA)[:-1])
    edited = kernel.edit("epochs=params.epochs", "epochs=2 * params.epochs")
    assert "`result = evaluate(" in kernel.run(edited, last)
    assert kernel.run(*kernel.below(TRAINING)) is None
    *unedited, run = Store().runs()
    assert run.params["code"] and run.configuration_id != unedited[-1].configuration_id
    assert len({run.metrics["loss"] for run in Store().runs()}) == 4
    assert (
        Store().artifact(unedited[0], "plots").joinpath("figure3.png").read_bytes()[1:4] == b"PNG"
    )

    if not as_released:  # the edit was never saved, and the run can be repeated all the same
        again = rerun(run, Store(), overrides={})
        assert again.key == run.key and again.metrics["loss"] == pytest.approx(run.metrics["loss"])


def test_ones_own_model_in_a_kernel_is_the_run_that_its_study_plans(workspace, lab, cli):
    assert cli("new", "mine", "--protocol", "masked").returncode == 0
    (helper := workspace.notebooks / "helper.py").write_text("SCALE = 1\n")
    path = workspace.notebooks / "mine.ipynb"
    text = path.read_text().replace("import numpy as np", "import helper, numpy as np")
    path.write_text(text.replace("C=1 / params", "C=helper.SCALE / params"))
    kernel = lab("mine")
    assert kernel.run(*kernel.cells) is None and plan("mine").pending == []

    broken = kernel.edit("scorer.fit(pairs, is_link)", "scorer.fit(pairs, is_link); 1 / 0")
    kernel.run(kernel.cell(DATA), broken)
    assert "`# YOUR MODEL" in kernel.run(*kernel.below("# YOUR MODEL"))
    kernel.edit("; 1 / 0", "")

    helper.write_text("SCALE = 1  # no part of the code\n")
    assert plan("mine").pending == []
    helper.write_text("SCALE = 2\n")
    assert "helper.py has changed" in kernel.run(*kernel.cells) and len(Store().runs()) == 1
    (sweep := plan("mine")).run()
    assert sweep.pending == [] and len(set(logged("code"))) == 2
