import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from coreflab.reports import report_pages
from coreflab.reports.tables import SCREEN_WIDTH, Table
from coreflab.tracking.records import read_records

AWKWARD = "=1+1 <b>|*x*_y_ [a](b) $5 & 50% \\input{z} #~^"
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@pytest.fixture(scope="module")
def reference_tables():
    records = read_records(Path(__file__).parents[2] / "mlruns" / "reference.jsonl")
    return [table for page in report_pages(records) for table in page.tables]


def compiled(sources, folder, options=""):
    """The log of an article with these tables, which fit its pages."""
    body = "\n\\clearpage\n".join(sources)
    (folder / "paper.tex").write_text(
        f"\\documentclass[{options}]{{article}}\\usepackage{{booktabs,graphicx}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    finished = subprocess.run(command, cwd=folder, capture_output=True)
    log = (folder / "paper.log").read_text(errors="replace")
    assert finished.returncode == 0, log[-1500:]
    assert re.findall("Overfull.*|.*too large.*|Missing character.*", log) == []
    return log


def test_text_stays_text_in_every_format():
    table = Table("t", "Title", [{"Model": AWKWARD, "Score": "-0.5"}])
    assert list(csv.reader(io.StringIO(table.csv())))[1] == [f"'{AWKWARD}", "-0.5"]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table.markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [(child.type, child.content) for child in cells[3]] == [("text", AWKWARD)]
    assert r"\$5 \& 50\%" in table.latex() and r"\textbackslash{}input\{z\} \#" in table.latex()


@pytest.mark.parametrize("value", ["1", "['gum']"])
def test_a_long_label_moves_to_a_footnote_and_stays_whole_in_the_csv_file(value):
    label = "mine, " + ", ".join(f"setting_{n}={value}" for n in range(30))
    table = Table("t", "Title", [{"Model": label, "Score": "1.0"}, {"Model": "short"}])
    lines = table.markdown().splitlines()
    assert max(len(line) for line in lines if line.startswith("|")) <= SCREEN_WIDTH
    assert f"- (1) {label}" in [line.replace("\\", "") for line in lines]
    assert label in table.csv()


def test_rows_with_one_long_label_share_its_footnote():
    label = "mine, " + "setting=1, " * 30 + "seeds=3"
    rows = [{"Model": label, "Kind": kind} for kind in ("events", "entities")]
    markdown = Table("t", "Title", rows).markdown()
    assert markdown.count("… (1)") == 2 and "(2)" not in markdown


def test_no_table_of_the_reference_runs_is_wider_than_a_screen(reference_tables):
    widths = {t.name: len(t.markdown().splitlines()[2]) for t in reference_tables}
    assert {name: width for name, width in widths.items() if width > SCREEN_WIDTH} == {}


@needs_latex
@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_any_text_and_any_length_compile_and_fit_the_page(options, tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x2010, 0x2030)]))
    names = [AWKWARD, "[x] *y", "Привет 日本語 مرحبا 🙂 e\u0301", "x" * 300, characters[:0x180]]
    names += [characters[start : start + 16] for start in range(0x180, len(characters), 16)]
    names += [f"model {number}" for number in range(150)]
    rows = [{"Model": name, AWKWARD: "-1.5 ± 0.2"} for name in names]
    table = Table("日本 語", f"{AWKWARD} 日本", rows, [AWKWARD, "Привет"])
    compiled([table.latex()], tmp_path, options)
    assert "model 149" in table.latex() and "(U+65E5)" in table.latex()
    labels = re.findall(r"\\newlabel\{(tab:.*?)\}", (tmp_path / "paper.aux").read_text())
    assert len(set(labels)) == len(labels) == table.latex().count("\\caption") > 3


@needs_latex
def test_the_reference_tables_compile_and_are_legible_on_a_papers_page(reference_tables, tmp_path):
    sources = [table.latex() for table in reference_tables]
    measure = r"\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{Natural width \the\wd0}}"
    compiled(sources, tmp_path)
    widths = re.findall(r"Natural width ([\d.]+)pt", compiled([measure, *sources], tmp_path))
    text_width, font_size = 455, 8  # points; the width of an A4 page with margins of 2.5 cm
    assert font_size * text_width / max(map(float, widths)) >= 6.5
