import csv
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from coreflab.reports import report_pages
from coreflab.reports.tables import Table
from coreflab.tracking.frame import runs_frame
from coreflab.tracking.records import read_records
from typeset import compiled, needs_latex

AWKWARD = "=1+1 <b>|*x*_y_ [a](b) $5 & 50% \\input{z} #~^"


@pytest.fixture(scope="module")
def reference_pages():
    records = read_records(Path(__file__).parents[2] / "mlruns" / "reference.jsonl")
    return report_pages(runs_frame(records))


def test_text_stays_text_in_every_format():
    table = Table("t", "Title", pd.DataFrame([{"Model": AWKWARD, "Score": "-0.5"}]))
    assert list(csv.reader(io.StringIO(table.csv())))[1] == [f"'{AWKWARD}", "-0.5"]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table.markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [(child.type, child.content) for child in cells[3]] == [("text", AWKWARD)]
    assert r"\$5 \& 50\%" in table.latex() and r"\textbackslash{}input\{z\} \#" in table.latex()


def test_a_long_label_stays_whole():
    label = "mine, " + ", ".join(f"setting{n}=1" for n in range(30))
    table = Table("t", "Title", pd.DataFrame({"Model": [label]}))
    assert label in table.markdown() and label in table.csv()


def test_the_reference_runs_have_short_names_and_titles_in_words(reference_pages):
    tables = [table for page in reference_pages for table in page.tables]
    assert [part.title for part in (*reference_pages, *tables) if "=" in part.title] == []
    boards = [table for table in tables if re.fullmatch("leaderboard_(masked|unseen)", table.name)]
    names = [row["Model"] for table in boards for row in table.rows]
    assert max(map(len, names)) <= 60 and "Resolver version 1 (MPNet)" in names
    assert max(len(table.markdown().splitlines()[2]) for table in tables) <= 220
    for table in boards:
        assert len({row["Model"] for row in table.rows}) == len(table.rows)


def test_the_index_names_the_tables_and_figures_of_each_paper(reference_pages):
    titles = [(page.section[:19], page.title.partition(":")[0]) for page in reference_pages]
    assert {
        ("The graph paper (De", "Table 1"),
        ("The graph paper (De", "Table 3 and Figure 2"),
        ("The embedding paper", "Table 1 and Figures 3 to 11"),
    } <= set(titles)
    (overview,) = reference_pages[0].plots
    assert len(overview.figure.axes[0].lines) == 6


@needs_latex
@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_any_text_and_any_length_compile_and_fit_the_page(options, tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x2010, 0x2030)]))
    names = [AWKWARD, "[x] *y", "Привет 日本語 مرحبا 🙂 e\u0301", "x" * 300, characters[:0x180]]
    names += [characters[start : start + 16] for start in range(0x180, len(characters), 16)]
    names += [f"model {number}" for number in range(150)]
    rows = [{"Model": name, AWKWARD: "-1.5 ± 0.2"} for name in names]
    table = Table("日本 語", f"{AWKWARD} 日本", pd.DataFrame(rows), notes=[AWKWARD, "Привет"])
    compiled([table.latex()], tmp_path, options)
    assert "model 149" in table.latex() and "(U+65E5)" in table.latex()
    labels = re.findall(r"\\newlabel\{(tab:.*?)\}", (tmp_path / "paper.aux").read_text())
    assert len(set(labels)) == len(labels) == table.latex().count("\\caption") > 3


@needs_latex
def test_the_reference_tables_compile_and_are_legible_on_a_papers_page(reference_pages, tmp_path):
    sources = [table.latex() for page in reference_pages for table in page.tables]
    measure = r"\let\fit\resizebox\renewcommand{\resizebox}[3]{\sbox0{#3}"
    measure += r"\typeout{Natural width \the\wd0}\fit{#1}{#2}{#3}}"
    widths = re.findall(r"Natural width ([\d.]+)pt", compiled([measure, *sources], tmp_path))
    text_width, font_size = 455, 8  # points; the width of an A4 page with margins of 2.5 cm
    assert font_size * text_width / max(map(float, widths)) >= 6.5
