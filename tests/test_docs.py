"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from coreflab.sweeps.study import read_study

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


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")],
    ids=lambda page: page.name,
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|ipynb|png))[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
