"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import nbformat
import pytest

from coreflab.sweeps.study import load_study, read_study

ROOT = Path(__file__).parents[1]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def test_the_example_model_beats_chance():
    names = {}
    exec(example("architecture.md", "python"), names)
    assert names["result"].metrics["auc"] > 0.6


def test_the_readmes_example_links_the_two_reports_and_nothing_else(capsys):
    source, names = example("../README.md", "python"), {}
    exec(source, names)
    chains = [[item.text for item in chain] for chain in names["result"].chains("event")]
    assert chains[:3] == [["earthquake", "quake"], ["struck", "hit"], ["killing", "died"]]
    assert re.findall(r"^# (.*)", source, re.M) == capsys.readouterr().out.splitlines()
    for chain in names["result"].chains():
        assert {item.document.id for item in chain} in ({"wire", "paper"}, {"court"})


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
    [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("notebooks/*.ipynb"),
        *ROOT.glob("docs/notebooks/*"),
    ],
    ids=lambda page: page.name,
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|ipynb|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
