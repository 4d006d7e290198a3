"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import nbformat
import pytest

from blank_store import write_blank_store
from coreflab.studies.study import load_study, read_study
from coreflab.tracking.records import read_records, write_records
from coreflab.workspace import Workspace

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def test_the_examples_of_the_python_reference_run_in_order(workspace):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(block, names)
    assert names["result"].metrics["conll_f1"] > 0.5
    assert names["trained"].thresholds == names["model"].thresholds
    assert [item.text for item in names["found"].chains("event")[0]].count("earthquake") == 2
    assert names["masked_result"].metrics["auc"] > 0.55


def test_the_readmes_example_links_the_two_reports_and_nothing_else(capsys):
    source, names = example("../README.md", "python"), {}
    exec(source, names)
    chains = [[item.text for item in chain] for chain in names["result"].chains("event")]
    assert chains[:3] == [["earthquake", "quake"], ["struck", "hit"], ["killing", "died"]]
    assert re.findall(r"^# (.*)", source, re.M) == capsys.readouterr().out.splitlines()
    for chain in names["result"].chains():
        assert {item.document.id for item in chain} in ({"wire", "paper"}, {"court"})


def test_the_example_of_runs_in_python_lists_a_reference_runs_errors(real_data, workspace):
    real_data("ecbplus")
    shipped = Workspace(ROOT)
    records = read_records(shipped.reference_runs)
    # The example picks by model, and importing every reference run would take a while.
    model = re.search(r"model == '(\w+)'", source := example("runs.md", "python"))[1]
    write_records([r for r in records if r.params["model"] == model], workspace.reference_runs)
    write_blank_store(workspace.database)
    (workspace.store / "predictions").symlink_to(shipped.root / "mlruns/predictions")
    exec(source, names := {})
    assert 0 < len(names["errors"]) < len(names["result"].pairs) / 10


def test_the_reference_runs_that_are_said_to_have_predictions_have_them():
    shipped = Workspace(ROOT)
    table_1 = ("graph_autoencoders", "graph_autoencoders_tuned", "low_data")
    promised = [
        run
        for run in read_records(shipped.reference_runs)
        if run.params["model"] == "chain_gae"
        or run.params.get("holdout") == "mentions"
        or run.tags.get("study") == "mention_pair_unseen"
        or run.tags.get("study") in ("embedding_ablations_cpu", "embedding_convergence")
        or (run.tags.get("study") in table_1 and run.params["train_fraction"] in ("0.05", "0.85"))
    ]
    kept = {run.origin for run in promised if shipped.reference_predictions(run.origin).exists()}
    assert kept and kept == {run.origin for run in promised if not run.is_trial}


def test_the_example_study_expands(tmp_path):
    (tmp_path / "study.yaml").write_text(example("studies.md", "yaml"))
    assert len(read_study(tmp_path / "study.yaml")) == 2 + 2 * 2 * 3


def test_the_example_search_is_valid(tmp_path):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/studies.md").read_text(), re.S)
    (tmp_path / "study.yaml").write_text(examples[1])
    (search,) = load_study(tmp_path / "study.yaml").searches
    assert (search.space.budget, search.seeds) == (12, [0, 1, 2])


def test_every_notebook_has_a_current_executed_copy_that_the_readme_links_to():
    def code(path):
        cells = nbformat.read(path, as_version=4).cells
        return [cell for cell in cells if cell.cell_type == "code"]

    copies = sorted(ROOT.glob("docs/notebooks/*.ipynb"))
    assert [copy.name for copy in copies] == sorted(p.name for p in ROOT.glob("notebooks/[0-9]*"))
    assert sum(copy.stat().st_size for copy in copies) < 5_000_000
    for copy in copies:
        original = code(ROOT / "notebooks" / copy.name)
        assert [c.source for c in code(copy)] == [c.source for c in original], "Run `make results`."
        assert any("image/png" in o.get("data", ()) for c in code(copy) for o in c.outputs)
        assert f"(docs/notebooks/{copy.name})" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(
    "page",
    [*MANUAL, *ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/notebooks/*")],
    ids=lambda page: page.name,
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|ipynb|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_to_headings_and_pictures(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page)).read_text(), re.M)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings}

    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
    assert [(target, anchor) for target, anchor in links if anchor not in anchors(target)] == []
    for picture in re.findall(r'<img src="(.*?)"', page.read_text()):
        assert (page.parent / picture).exists()
