"""A run counts only if it is its notebook from top to bottom. Each case has a real kernel."""

from pathlib import Path

import pytest

from coreflab.errors import CoreflabError
from coreflab.studies.rerun import rerun
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store, compare_configurations
from coreflab.tracking.records import DRAFT
from live_kernel import LiveKernel

DATA, MODEL, RESULT, LAST = "start_run(params", "# YOUR MODEL", "evaluate(scorer", "run.finish("
CURE = "Restart Kernel and Run All Cells"


@pytest.fixture
def lab(workspace):
    """Opens a notebook in a new kernel. `mine` is a user's own, with a quick `PairScorer`."""
    source = Path(__file__).with_name("pair_classifier.ipynb").read_text(encoding="utf-8")
    (workspace.notebooks / "mine.ipynb").write_text(source.replace("my_model", "mine"), "utf-8")
    kernels = []

    def restart(name="mine", **options):
        kernels.append(LiveKernel(workspace.notebooks / f"{name}.ipynb", **options))
        return kernels[-1]

    yield restart
    for kernel in kernels:
        kernel.close()


def plan(entry="mine"):
    Path("study.yaml").write_text(f"runs: [{entry}]")
    return Sweep.plan(Path("study.yaml"))


def drafts():
    """As the MLflow UI lists them, the oldest first."""
    client = Store().client
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    return [run for run in client.search_runs(experiments) if DRAFT in run.data.tags][::-1]


@pytest.mark.parametrize("as_jupyterlab", [True, False])
def test_a_score_from_before_further_training_is_a_draft(lab, as_jupyterlab):
    kernel = lab(as_jupyterlab=as_jupyterlab)
    assert kernel.run(*kernel.through(RESULT)) is None
    further = kernel.insert("scorer.fit(pairs, ~is_link)", above=RESULT)
    kernel.save()
    assert kernel.run(further, kernel.cell(LAST)) is None
    assert "a draft, because the cell [5] `result = evaluate(" in kernel.said
    assert "mine.ipynb" in kernel.said and CURE in kernel.said

    (draft,) = drafts()
    assert draft.info.run_name.startswith("draft: mine") and draft.info.status == "FINISHED"
    assert Store().runs() == [] and Store().frame().empty and len(plan().pending) == 1
    with pytest.raises(CoreflabError, match="No configuration, run or model"):
        compare_configurations(draft.info.run_id, "mine")

    kernel = lab(as_jupyterlab=as_jupyterlab)
    assert kernel.run(*kernel.cells) is None and "draft" not in kernel.said
    (run,) = Store().runs()
    assert run.metrics["conll_f1"] < draft.data.metrics["conll_f1"] and plan().pending == []


def test_a_scratch_cell_does_not_split_the_seeds_of_a_configuration(lab):
    kernel = lab()
    assert kernel.run(*kernel.cells) is None
    for looks_at_data in (True, False):
        kernel = lab()
        kernel.edit("\nseed = 0", "\nseed = 1")  # unsaved, as a value is no code
        scratch = ["sizes = np.bincount(task.split.train.key)"] * looks_at_data
        assert kernel.run(*kernel.through(DATA), *scratch, *kernel.below(DATA)) is None
        assert ("`sizes = np.bincount" in kernel.said) == looks_at_data
    frame = Store().frame()
    assert frame["seed"].tolist() == [0, 1] and frame["configuration_id"].nunique() == 1
    assert len(drafts()) == 1


def test_a_call_that_changes_a_model_in_place_is_code(lab):
    kernel = lab()
    kernel.insert("scorer.classifier.set_params(C=0.1); scorer.fit(pairs, is_link)", above=RESULT)
    kernel.save()
    assert kernel.run(*kernel.cells) is None and plan().pending == []
    kernel.edit("set_params(C=0.1)", "set_params(C=0.9)")
    kernel.save()
    assert len(plan().pending) == 1

    # The run's own copy of its code repeats it, whatever has become of the notebook.
    (run,) = Store().runs()
    again = rerun(run, Store(), overrides={})
    assert again.key == run.key and again.metrics["conll_f1"] == run.metrics["conll_f1"]


def test_a_changed_input_makes_another_run(lab):
    (strength := Path("strength.txt")).write_text("1")
    kernel = lab()
    kernel.edit("inputs = []", 'inputs = ["strength.txt"]')
    kernel.edit("C=1 / params.regularisation", "C=float(params.input_paths()[0].read_text())")
    kernel.save()
    assert kernel.run(*kernel.through(RESULT)) is None
    strength.write_text("2")
    assert kernel.run(*kernel.below(RESULT)) is None and "`inputs` has changed" in kernel.said
    strength.unlink()
    assert kernel.run(kernel.cell(LAST)) is None and "`inputs` has changed" in kernel.said
    strength.write_text("2")

    assert plan().run() == [] and plan().pending == []
    (run,) = Store().runs()
    assert run.params["inputs"] == "['strength.txt']"
    strength.write_text("3")
    assert len(plan().pending) == 1
    strength.unlink()
    with pytest.raises(CoreflabError, match=r"there is no .*strength.txt"):
        plan()


def test_autoreload_is_never_refused_and_a_module_is_code(workspace, lab):
    (helper := workspace.notebooks / "helper.py").write_text("SCALE = 1\n")
    kernel = lab()
    kernel.insert("%load_ext autoreload\n%autoreload 2", above="import numpy")
    kernel.edit("import numpy as np", "import helper\nimport numpy as np")
    kernel.edit("C=1 / params", "C=helper.SCALE / params")
    kernel.save()
    assert kernel.run(*kernel.cells) is None and "draft" not in kernel.said
    helper.write_text("SCALE = 1  # no part of the code\n")
    assert plan().pending == []

    helper.write_text("SCALE = 20\n")
    assert len(plan().pending) == 1
    assert kernel.run(kernel.cell(MODEL), *kernel.below(MODEL)) is None and CURE in kernel.said

    kernel.edit("%load_ext autoreload\n%autoreload 2", "")
    kernel.save()
    kernel = lab()  # in order this time, but with what the module held before
    kernel.run(*kernel.through("import helper"))
    helper.write_text("SCALE = 300\n")
    assert kernel.run(*kernel.below("import helper")) is None
    assert "helper.py has changed since it was imported" in kernel.said
    assert len(Store().runs()) == 1 and len(drafts()) == 2


def test_a_pass_with_a_failed_cell_or_unsaved_code_is_a_draft(lab):
    kernel = lab()
    kernel.edit("    scorer.fit(pairs, is_link)", "    scorer.fit(pairs, is_link); 1 / 0")
    kernel.save()
    assert kernel.run(*kernel.cells) == "division by zero"
    assert kernel.run(*kernel.below(MODEL)) is None and f"[4] `{MODEL}" in kernel.said

    kernel = lab()
    kernel.edit("; 1 / 0", "")
    assert kernel.run(*kernel.cells) is None and "save the notebook" in kernel.said
    assert Store().runs() == [] and len(drafts()) == 2


def test_a_magic_without_its_sign_is_code(lab):
    kernel = lab()
    kernel.insert("mkdir -p scratch", above=DATA)
    kernel.save()
    assert kernel.run(*kernel.cells) is None and plan().pending == []

    kernel = lab()
    scratch = "time scorer.fit(pairs, ~is_link)"
    assert kernel.run(*kernel.through(MODEL), scratch, *kernel.below(MODEL)) is None
    assert f"a draft, because the cell [6] `{scratch}`" in kernel.said


def test_a_draft_names_a_failed_script_and_a_cell_that_is_not_python(workspace, lab):
    (workspace.notebooks / "train.py").write_text("1 / 0")
    kernel = lab()
    kernel.insert("%run -i train.py", above=RESULT)
    kernel.save()
    assert kernel.run(*kernel.cells) is None and "`%run -i train.py` failed" in kernel.said

    kernel = lab()
    kernel.edit("%run -i train.py", "")
    cells = kernel.cells
    kernel.insert("for seed in", above=LAST)
    kernel.save()
    assert kernel.run(*cells) is None and "from the top is not Python" in kernel.said
    assert Store().runs() == []


def test_a_numbered_notebook_logs_no_code_and_a_changed_parameter_is_refused(lab):
    kernel = lab("04_gae")
    kernel.edit('encoder = "sentence-transformers/all-MiniLM-L6-v2"', 'encoder = "featureless"')
    kernel.edit("epochs = 200", "epochs = 5")
    assert kernel.run(*kernel.cells) is None
    assert plan("{notebook: 04_gae, encoder: featureless, epochs: 5}").pending == []
    (run,) = Store().runs()
    assert "code" not in run.params
    assert Store().artifact(run, "plots").joinpath("figure3.png").read_bytes()[1:4] == b"PNG"

    # A change that the Data cell has not seen, in the parameters cell or in a cell of its own.
    for change in (kernel.edit("hidden = 64", "hidden = 8"), "hidden = 8"):
        for cells in (kernel.below(DATA), [kernel.cell(LAST)]):
            refusal = kernel.run(change, *cells)
            assert "`hidden` is now 8, but this run began with 64. Run the Data cell" in refusal
    assert drafts() == []

    # The old results, under the new parameters.
    assert kernel.run(kernel.cell(DATA), kernel.cell(LAST)) is None
    assert Store().runs() == [run] and drafts()[0].data.params["hidden"] == "8"


def test_a_study_fails_a_run_that_is_a_draft(workspace, lab):
    (workspace.notebooks / "helper.py").write_text("SCALE = 1\n")
    kernel = lab()
    kernel.insert("import helper", above=DATA)
    kernel.insert("open(helper.__file__, 'a').write('SCALE = 2')", above=LAST)
    kernel.save()
    (failure,) = plan().run()
    assert "draft, because helper.py has changed" in failure.error and Store().runs() == []
