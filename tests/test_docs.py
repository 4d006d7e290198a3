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
