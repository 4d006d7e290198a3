"""What a terminal gets, and what a log gets in its place."""

import re
import sys
import warnings
from importlib import reload
from runpy import run_module
from types import SimpleNamespace

import pandas as pd

import coreflab
from coreflab import progress
from coreflab.cli.terminal import print_table
from coreflab.progress import tqdm, trange
from coreflab.reports.tables import Table


def test_short_work_leaves_nothing_in_a_log(capsys):
    assert list(trange(3, desc="Training")) == [0, 1, 2]
    assert capsys.readouterr().err == ""


def test_long_work_writes_plain_lines_to_a_log(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    for _ in trange(2, desc="Training", mininterval=0, leave=False):
        list(tqdm("ab", "Inner", mininterval=0, leave=False))
    lines = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert any(line.startswith("Training: 1 of 2") for line in lines)
    assert all(re.fullmatch(r"\w+: \d of 2 \[00:\d\d so far, \S+ left\]", line) for line in lines)


def test_a_terminal_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    list(trange(3, desc="Training"))
    assert "\rTraining: 100%|" in capsys.readouterr().err


def test_a_notebook_gets_a_bar_unless_a_sweep_copies_it_to_a_log(monkeypatch):
    from ipykernel.iostream import OutStream

    monkeypatch.setattr(sys, "stderr", OutStream.__new__(OutStream))
    assert progress.draws_bars()
    monkeypatch.setenv(progress.LOG_VARIABLE, "1")
    assert not progress.draws_bars()


def test_a_notebook_is_not_advised_to_install_widgets(monkeypatch):
    # tqdm takes itself to be in a notebook if IPython's configuration names a kernel.
    kernel = SimpleNamespace(config={"IPKernelApp": {}})
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: kernel))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        reload(coreflab)  # pytest has put its own filters in place of ours
        run_module("tqdm.autonotebook")
    assert [warning for warning in said if "IProgress" in str(warning.message)] == []


def test_a_table_fits_a_terminal_and_is_markdown_elsewhere(capsys, monkeypatch):
    name = "[red]model[/red] :smile: 模型 with a name that is far too long for one line"
    table = Table("t", "Scores", pd.DataFrame({"Model": [name], "F1": "91.5"}), notes=["A note."])
    print_table(table)
    assert capsys.readouterr().out == table.markdown() + "\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    print_table(table)
    drawn = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out)
    assert max(map(len, drawn.splitlines())) <= 40
    assert set(drawn.split()) == {"Scores", "Model", "F1", *name.split(), "91.5", "A", "note."}
