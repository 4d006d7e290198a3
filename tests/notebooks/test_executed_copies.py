"""The copies in docs/notebooks/ show results on ECB+, whose text is not ours to publish."""

import re
import runpy
from html import unescape
from pathlib import Path

import nbformat
import pytest

from coreflab.corpus import load_corpus
from coreflab.reports.notebook import examples

ROOT = Path(__file__).parents[2]
QUOTATION = 8  # words in a row


def phrases(text):
    words = re.findall(r"[a-z]+", unescape(re.sub(r"</?\w[^>]*>", " ", text)).lower())
    return {tuple(words[n : n + QUOTATION]) for n in range(len(words) - QUOTATION + 1)}


def shown(notebook):
    """The text of every output."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            yield output.get("text", "")
            data = output.get("data", {})
            yield from (data[kind] for kind in data if kind.startswith("text/"))


def test_no_copy_quotes_ecbplus(real_data):
    corpus = load_corpus(real_data("ecbplus"))
    in_corpus = set().union(*(phrases(document.text) for document in corpus.documents))
    assert phrases(examples.chains(corpus.mentions()).data) & in_corpus, "A quotation must show."
    copies = sorted(ROOT.glob("docs/notebooks/*.ipynb"))
    assert copies
    for copy in copies:
        for text in shown(nbformat.read(copy, as_version=4)):
            assert not phrases(text) & in_corpus, copy.name


@pytest.mark.parametrize("on_the_sample", [False, True])
def test_only_the_samples_sentences_and_browsers_stay_in_a_copy(on_the_sample):
    script = runpy.run_path(str(ROOT / "docs/execute_notebooks.py"))
    for name, setting in script["SETTINGS"].items():
        notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
        notebook.metadata.papermill, quoting = {}, 0
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
            if cell.cell_type == "code" and re.search(
                r"examples\.\w+\(|show_browser\(", cell.source
            ):
                cell.outputs = [nbformat.v4.new_output("stream", text="a sentence")]
                quoting += 1
        assert quoting or name != "08_analysis"
        script["make_readable"](notebook, script["ON_THE_SAMPLE"] if on_the_sample else setting)
        nbformat.validate(notebook)
        assert list(shown(notebook)).count("a sentence") == (quoting if on_the_sample else 0)
