"""`coreflab runs table`, on real runs of the sample."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score_labels
from coreflab.tracking import Store
from made_runs import log_unseen
from typeset import compiled, needs_latex

SHOWN = [
    f"{metric}_{part}"
    for metric in ("muc", "bcub", "ceafe", "lea")
    for part in ("recall", "precision", "f1")
]


@pytest.fixture(scope="module")
def logged(tmp_path_factory, enter_workspace):
    with pytest.MonkeyPatch.context() as patch:
        enter_workspace(tmp_path_factory.mktemp("tables") / "lab", patch)
        results = {"poor": [log_unseen("poor", 0.4)], "twin": [log_unseen("twin", 0.39)]}
        results["good_one"] = [log_unseen("good_one", 0.05, seed=seed) for seed in (0, 1)]
        results["ungrouped"] = [log_unseen("poor", 0.2, topics="none")]
        yield results


def runs(*arguments):
    arguments = ["runs", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def table(folder, *arguments):
    runs("table", *arguments, "-o", folder / "table.csv", "--force")
    return pd.read_csv(folder / "table.csv", dtype={"id": str, "mark": str}).fillna({"mark": ""})


@pytest.mark.parametrize(("kind", "singletons"), [("event", True), ("entity", False)])
def test_the_rows_have_the_scores_of_the_chains_and_the_test_of_compare(
    logged, tmp_path, kind, singletons
):
    names = ["poor", "good_one", "twin"]
    options = ["--kind", kind] + ([] if singletons else ["--no-singletons"])
    rows = table(tmp_path, *names, *options)
    assert (list(rows["model"]), list(rows["seeds"])) == (names, [1, 2, 1])
    for name, (_, row) in zip(names, rows.iterrows(), strict=True):
        views = [result.predictions().views[kind] for result in logged[name]]
        scores = [score_labels(v.key, v.response, singletons=singletons) for v in views]
        seeds = pd.DataFrame(each.as_metrics() for each in scores)[[*SHOWN, "conll_f1"]]
        assert list(row[seeds.columns]) == pytest.approx(list(seeds.mean()))
        assert list(row[seeds.columns + "_sd"]) == pytest.approx(list(seeds.std()), nan_ok=True)
    assert list(rows["mark"]) == ["", "*", ""]
    compared = json.loads(runs("compare", "good_one", "poor", *options, "--json"))
    assert compared["p_value"] == pytest.approx(rows["p_value"][1])
    assert compared["difference"] == pytest.approx(rows["conll_f1"][1] - rows["conll_f1"][0])
    assert compared["first"]["score"] == pytest.approx(rows["conll_f1"][1])


def test_markdown_shows_percent_with_the_deviation_and_the_mark(logged):
    scores = [100 * result.metrics["conll_f1"] for result in logged["good_one"]]
    printed = runs("table", "poor", "good_one")
    assert f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}\\*" in printed
    assert "event mentions, with singletons" in printed


def test_rows_share_one_setting_which_is_the_usual_one_unless_another_is_named(logged, tmp_path):
    (usual,), (ungrouped,) = logged["poor"], logged["ungrouped"]
    assert table(tmp_path, "poor")["conll_f1"][0] == pytest.approx(usual.metrics["conll_f1"])
    other = table(tmp_path, "poor", "--only", "topics=none").iloc[0]
    assert other["conll_f1"] == pytest.approx(ungrouped.metrics["conll_f1"])
    with pytest.warns(CoreflabWarning, match="different settings: topics=none against the usual"):
        runs("compare", other["id"], "good_one")
    for arguments, message in (
        ([other["id"], "good_one"], "never scored on the same test data in the same setting"),
        (["poor", "good_one", "--only", "topics=none"], "No run of good_one"),
        (["poor", "--only", "topic=none"], "Did you mean 'topics'"),
        (["poor", "--view", "hard"], "Choose from: event, entity"),
        (["poor", "-o", "table.docx"], "End its name in .md, .csv"),
    ):
        with pytest.raises(CoreflabError, match=message):
            runs("table", *arguments)


def test_a_run_without_predictions_is_marked_as_unpaired_or_untested(logged, tmp_path):
    run = next(run for run in Store().runs() if run.params["model"] == "good_one")
    bare = {"run_id": "f" * 32, "params": run.params | {"model": "bare"}, "tags": {}}
    Store().import_runs([run.model_copy(update=bare)])
    assert table(tmp_path, "poor", "bare")["mark"][1] == "*†"
    row = table(tmp_path, "poor", "bare", "--no-singletons").iloc[1]
    assert row["mark"] == "‡"
    assert row["conll_f1"] == pytest.approx(run.metrics["conll_f1_no_singletons"])
    with pytest.raises(CoreflabError, match=f"coreflab rerun {'f' * 32}"):
        runs("compare", "poor", "bare", "--no-singletons")


@pytest.mark.parametrize("name", ["t.md", "t.tex", "t.csv", "t.pdf"])
def test_a_table_replaces_its_own_file_and_nothing_that_a_person_wrote(logged, tmp_path, name):
    path, beside = tmp_path / name, tmp_path / "beside.md"
    for names in (["poor"], ["poor", "good_one"]):
        runs("table", *names, "-o", path)
    edited = b"%PDF-1.4 a paper" if name == "t.pdf" else b"my note," + path.read_bytes()
    path.write_bytes(edited)
    with pytest.raises(CoreflabError, match="would be lost"):
        runs("table", "poor", "good_one", "-o", beside, "-o", path)
    assert path.read_bytes() == edited and not beside.exists()


@needs_latex
def test_the_latex_table_and_the_figure_fit_a_paper_of_two_columns(logged, tmp_path):
    outputs = "-o", tmp_path / "scores.tex", "-o", tmp_path / "intervals.pdf"
    runs("table", "poor", "good_one", "twin", *outputs)
    source = Path(outputs[1]).read_text()
    assert source.count(r"\begin{table*}") == 1 and r"good\_one" in source
    figure = r"\begin{figure*}\includegraphics[width=\textwidth]{intervals}\end{figure*}"
    compiled([source, figure], tmp_path, "twocolumn,a4paper")
