from pathlib import Path

import pytest

from coreflab.parameters import NOTEBOOKS
from coreflab.provenance.cells import Cell, to_python
from coreflab.provenance.lineage import Lineage
from coreflab.provenance.notebook_file import NotebookFile
from coreflab.provenance.released import code_param
from coreflab.workspace import Workspace

ROOT = Path(__file__).parents[2]
CELLS = {
    "imports": "from models import Net\nimport numpy as np",
    "parameters": "# Parameters.\nrate = 0.1",
    "helper": "def scaled(x):\n    return x * factor",
    "data": "params = P.from_notebook(globals())\nrun = start_run(params)\nfactor = params.rate",
    "model": "model = Net()",
    "features": "features = scaled(np.ones(params.size))",
    "fit": "model.fit(features)",
    "result": "result = evaluate(model)",
    "plot": "plots.curve(result)",
    "finish": "run.finish(result)",
}


def lineage(order=CELLS, **changed):
    """Each name in `order` is an execution of that cell. `changed` edits its last one."""
    order = list(order)
    last = {name: place for place, name in enumerate(order)}
    sources = [
        changed[name] if name in changed and place == last[name] else CELLS[name]
        for place, name in enumerate(order)
    ]
    return Lineage([Cell(*pair) for pair in zip(sources, order, strict=True)], ["rate"])


@pytest.mark.parametrize(
    "change",
    [
        {"helper": 'def scaled( x ):\n    """Prose."""\n    # a comment\n    return (x*factor)'},
        {"parameters": "# Parameters.\nrate = 0.5"},
        {"imports": "import numpy as np\nimport unused\nfrom models import Net"},
        {"plot": "print(result.summary())"},
        {
            "plot": to_python(
                "%matplotlib inline\n!ls\nax.hist(max(result.pairs.groupby('a').mean()))"
            )
        },
        {"parameters": "# Mine.\n# Parameters.\nrate = 0.5"},
        {"fit": to_python("%time model.fit(features)")},
        {"fit": "get_ipython().run_cell_magic('time', '', 'model.fit(features)  # timed')"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_cannot_move_a_result_is_no_part_of_the_code(change):
    assert lineage(**change).fingerprint() == lineage().fingerprint()


@pytest.mark.parametrize(
    "change",
    [
        {"helper": "def scaled(x):\n    return x / factor"},
        {"parameters": "# Parameters.\nrate = 0.1\nnp.seterr(all='ignore')"},
        {"imports": "from other_models import Net\nimport numpy as np"},
        {"fit": "model.fit(features, epochs=2)"},
        {"fit": "features[0] = 0\nmodel.fit(features)"},
        {"model": "rate = 3\nmodel = Net(rate)"},
        {"fit": to_python("%%time\n!ls\nmodel.fit(features, 2)")},
        {"plot": "rate = tuned(model)"},
        {"plot": "result.metrics['conll_f1'] = 1"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_can_is_part_of_it(change):
    assert lineage(**change).fingerprint() != lineage().fingerprint()


def test_running_all_cells_twice_is_the_same_code_and_fitting_twice_is_not():
    twice = lineage([*CELLS, *CELLS])
    assert not twice.is_outdated and twice.fingerprint() == lineage().fingerprint()
    fitted_twice = lineage([*list(CELLS)[:7], *list(CELLS)[6:]])
    assert fitted_twice.fingerprint() != lineage().fingerprint()


@pytest.mark.parametrize(
    ("again", "to_run"),
    [
        (["data"], ["features", "fit"]),
        (["data", "features", "result"], ["fit"]),
        (["model"], ["result"]),
        (["fit"], ["result"]),
        (["helper"], ["features", "fit"]),
        (["imports", "parameters", "plot"], []),
    ],
)
def test_the_cells_to_run_again_are_those_that_rest_on_an_earlier_execution(again, to_run):
    found = lineage([*list(CELLS)[:-1], *again, "finish"])
    assert [execution.cell.id for execution in found.cells_to_run()] == to_run
    assert found.is_outdated == bool(to_run)


def test_what_a_function_reads_counts_for_the_cell_that_calls_it():
    order = [*list(CELLS)[:-1], "data", "fit", "result", "finish"]
    found = lineage(order, features="features = scaled(1)")
    assert "features" in [execution.cell.id for execution in found.cells_to_run()]


def to_run(*executions):
    cells = [Cell(source, name) for name, source in executions]
    return [execution.cell.id for execution in Lineage(cells, []).cells_to_run()]


def test_an_edited_helper_outdates_the_model_even_if_it_was_added_later():
    data, finish = ("data", CELLS["data"]), ("finish", "run.finish(result)")
    model = ("model", "def score(x):\n    return similar(x)\nresult = evaluate(score, params)")
    helper, edited = (("helper", f"def similar(x):\n    return {n}") for n in (1, 2))
    assert to_run(data, model, helper, model, finish) == []
    assert to_run(data, model, helper, model, edited, finish) == ["model"]


def test_a_cell_whose_functions_read_its_own_names_can_be_run_again():
    model = ("model", "size = params.size\nresult = evaluate(lambda: size)")
    assert to_run(("data", CELLS["data"]), model, model, ("finish", "run.finish(result)")) == []


def test_an_edited_import_outdates_what_used_it():
    first, edited = (("imports", f"from {module} import Net") for module in ("one", "two"))
    rest = ("model", "result = evaluate(Net())"), ("finish", "run.finish(result)")
    assert to_run(first, rest[0], first, rest[1]) == []
    assert to_run(first, rest[0], edited, rest[1]) == ["model"]


def test_cells_below_the_last_are_no_part_of_the_next_pass():
    cells = [Cell(source, name) for name, source in CELLS.items()]
    twice = Lineage([*cells, Cell("runs = Store().frame()", "below"), *cells], ["rate"])
    assert twice.fingerprint() == lineage().fingerprint()


def test_a_notebook_from_top_to_bottom_is_never_outdated():
    sources = ["x = 1", "y = x + 1", "x = 1", "fig, ax = draw(y)", "fig, ax = draw(x)"]
    cells = [Cell(source) for source in [*sources, "run.finish(x, y)"]]
    assert not Lineage(cells, [], in_order=True).is_outdated


@pytest.mark.parametrize(
    "path",
    [
        path
        for folder in ("notebooks", "tests/fixtures/*/notebooks")
        for path in sorted(ROOT.glob(f"{folder}/*.ipynb"))
        if "protocol" in NOTEBOOKS[path.stem].constants
    ],
    ids=lambda path: f"{path.parents[1].name} {path.stem}",
)
def test_every_released_notebook_is_known_as_such(path):
    found = NotebookFile.read(path).fingerprint(NOTEBOOKS[path.stem].model_fields, Workspace(ROOT))
    assert code_param(path.stem, found) == {}, "See `make fingerprints` in docs/architecture.md."
