import csv
import io
from statistics import stdev

import pandas as pd
import pytest
from matplotlib.colors import to_hex

from coreflab.corpus import Corpus, Document, Mention
from coreflab.errors import CoreflabError
from coreflab.reports import graph_paper, leaderboard, report_pages, write_report
from coreflab.reports.graph_paper.rows import CONTROLS
from coreflab.reports.notebook import examples, plots
from coreflab.reports.style import model_looks
from coreflab.tracking.frame import runs_frame
from made_runs import comparer, paper_runs, record, scored, search

BERT = {"encoder": "google-bert/bert-base-cased", "layers": "last"}


def tables(records):
    pages = graph_paper.pages(scored(records), comparer())
    return {f"{p.path.partition('/')[0]}/{t.name}": t for p in pages for t in p.tables}


def rows(table):
    return {row["Model"]: row for row in table.rows}


def test_table1_averages_the_newest_run_of_each_seed():
    runs = [record(score=0.1, **BERT)]
    runs += [record(score=score, seed=seed, **BERT) for seed, score in enumerate([0.7, 0.8, 0.6])]
    table = tables(runs[::-1])["ecbplus-own/table1"]
    row = rows(table)["GAE (BERT)"]
    assert (row["Seeds"], row["Hard"], row["Graph"]) == ("3", "70.0 ± 10.0", "-")
    assert row["Published (ENCORE)"] == "83.5 ± 1.0"
    assert len(table.rows) == 8 + 15 + 1
    assert sum(row["Hard"] == "not run" for row in table.rows) == 23
    (numbers,) = (r for r in csv.DictReader(io.StringIO(table.csv())) if float(r["seeds"]))
    assert float(numbers["conll_f1_hard_sd"]) == pytest.approx(stdev([0.7, 0.8, 0.6]))
    assert (numbers["published_f1"], numbers["published_f1_sd"]) == ("0.835", "0.01")
    assert "train_seconds" in numbers and "Train s" not in table.markdown()


def test_a_model_run_only_with_other_settings_still_fills_its_row():
    found = tables([record(loss="all_pairs", **BERT)])
    row = rows(found["ecbplus-own/table1"])["GAE (BERT), loss=all_pairs"]
    assert (row["Hard"], row["Published (ENCORE)"]) == ("50.0", "83.5 ± 1.0")


@pytest.mark.parametrize("own", [{"code": "abc123"}, {"notebook": "mine"}, {"profile": None}])
def test_a_model_of_ones_own_never_fills_a_papers_row(own):
    found = tables([record("closure"), record(**BERT, **own)])
    assert rows(found["ecbplus-own/table1"])["GAE (BERT)"]["Hard"] == "not run"


def test_table1_keeps_the_papers_settings_and_has_the_tuned_scores_beside_them():
    tuned = record(score=0.9, learning_rate=0.01, **BERT)
    little = record(score=0.7, learning_rate=0.03, train_fraction=0.05, **BERT)
    usual_wins = record("vgae", 0.6, **BERT)
    runs = [record(score=0.8, **BERT), record(score=0.99, learning_rate=0.02, **BERT)]
    for final in (tuned, little, usual_wins):
        runs += [final, *search(final, trials=6)]
    found = tables(runs)

    def scores(table, model):
        row = rows(found[f"ecbplus-own/{table}"])[f"{model} (BERT)"]
        return row["Hard"], row["Tuned hard"], row["Trials"]

    assert scores("table1", "GAE") == ("80.0", "90.0", "6")
    assert scores("table1", "VGAE") == ("60.0", "60.0", "6")
    assert scores("table1_at_5", "GAE") == ("not run", "70.0", "6")
    text = found["ecbplus-own/table1"].markdown()
    assert "search of 6 trials" in text and "mention-pair models had no search" in text


def test_table1_is_on_the_split_with_the_most_models_unless_that_holds_out_mentions():
    def table(**other):
        runs = [record("closure"), record("closure", **other), record(**BERT, **other)]
        return tables(runs)["ecbplus-own/table1"]

    assert rows(table(split_seed=1))["GAE (BERT)"]["Hard"] == "50.0"
    assert "The split has split_seed=1." in table(split_seed=1).notes
    assert rows(table(holdout="mentions"))["GAE (BERT)"]["Hard"] == "not run"


@pytest.mark.parametrize("versions", [("c0", "c1"), ("c1", "c0")])
def test_the_newest_content_of_a_corpus_has_the_plain_name(versions):
    found = tables([record(score=n, corpus_fingerprint=v) for n, v in enumerate(versions)])
    new, old = found["ecbplus-own/table1"], found["ecbplus-own-2/table1"]
    assert "100.0" in new.markdown() and f"content {versions[1]}" in new.markdown()
    assert "100.0" not in old.markdown() and f"content {versions[0]}" in old.markdown()


def test_runs_in_another_language_get_pages_that_name_it():
    runs = scored(record(score=n, language=v) for n, v in enumerate(("en", "xx")))
    titles = {page.path: page.title for page in graph_paper.pages(runs, comparer())}
    assert titles["ecbplus-own-2/table1"].endswith("(your runs) with content c0 in language en")


def test_ones_own_rows_enter_a_papers_table_through_the_query():
    runs = [record(score=0.8, reference=True, **BERT), record(score=0.6, **BERT)]
    runs += [record("mine", 0.7, notebook="mine", code="abc123", profile=None)]
    for table, column in ((graph_paper.table1, "Hard"), (graph_paper.table3, "85%")):
        shown = {row["Model"]: row[column] for row in table(scored(runs)).rows}
        assert shown == {"GAE (BERT)": "80.0", "GAE (BERT), yours": "60.0", "mine, yours": "70.0"}


def test_models_that_differ_only_in_an_input_get_rows_of_their_own_beside_an_edited_one():
    mine = {"notebook": "mine", "profile": None, "inputs": ["verbs.txt"]}
    versions = [(0.1, "a", "x"), (0.2, "a", "y"), (0.3, "b", "y")]
    runs = scored(
        record("mine", score, code=code, inputs_fingerprint=content, **mine)
        for score, code, content in versions
    )
    assert [row["85%"] for row in graph_paper.table3(runs).rows] == ["10.0", "20.0", "30.0"]


def test_table1_names_each_rows_machines_when_they_differ():
    runs = [record("closure", tags={"hardware": "slow"}), record(tags={"hardware": "slow"}, **BERT)]
    assert "Machine" not in tables(runs)["ecbplus-own/table1_costs"].rows[0]
    runs.append(record(seed=1, tags={"hardware": "fast"}, **BERT))
    table = tables(runs)["ecbplus-own/table1_costs"]
    assert [row["Machine"] for row in table.rows] == ["1, 2", "1"]
    assert "Machine 1: slow. Machine 2: fast." in table.markdown()


def test_a_table_that_is_copied_out_alone_has_its_seeds_and_caveats():
    def with_links(links):
        model = {"encoder": BERT["encoder"], "variant": "full", "metrics": {"test_links": links}}
        runs = [record("mention_pair", seed=seed, **model) for seed in (0, 1)]
        return tables(runs)

    with_few, with_many = with_links(31), with_links(2799)
    for name in ("table1", "table2", "recall", "false_positive_rate"):
        few, many = with_few[f"ecbplus-own/{name}"], with_many[f"ecbplus-own/{name}"]
        assert rows(few)["MP (BERT, full)"]["Seeds"] == "2"
        assert "weaker baseline" in few.latex() and "31 test links are too few" in few.latex()
        assert "too few" not in many.latex()


def test_figure2_has_every_control_and_each_model_has_one_colour_of_its_own():
    runs = [record(name, train_fraction=f) for name in CONTROLS for f in (0.05, 0.85)]
    runs += [*paper_runs(lambda p: 0.5), *paper_runs(lambda p: 0.5, 0.05)]
    runs.append(record(score=0.7, seed=1, encoder="bert-base-cased", layers="last"))
    (page,) = (
        page for page in graph_paper.pages(scored(runs), comparer()) if page.path.endswith("table3")
    )
    panels = page.plots[0].figure.axes
    upper, lower = colours(panels[2]), colours(panels[5])
    assert list(upper)[:8] == list(CONTROLS)
    assert sum(name.startswith("MP") for name in lower) == 3
    assert upper["GAE (BERT)"] == lower["GAE (BERT)"]
    assert len(set((upper | lower).values())) == len(upper | lower) == 15
    bars = [bar.ravel() for lines in panels[1].collections for bar in lines.get_segments()]
    assert [list(bar) for bar in bars if bar[1] != bar[3]] == [pytest.approx([85, 50, 85, 70])]

    points = pd.DataFrame({"label": ["gae", "closure"], "train_fraction": 0.05, "conll_f1": 0.5})
    figure = graph_paper.curves(points.assign(model=points["label"]))
    in_notebook = colours(figure.axes[2])
    assert in_notebook == {"gae": upper["GAE (BERT)"], "closure": upper["closure"]}
    (bar, *_) = plots.error_rates({"closure": {"recall_identical_hard": 0.5}}).axes[0].patches
    assert (to_hex(bar.get_facecolor()), bar.get_width()) == (upper["closure"], 50)


def colours(axes):
    legend = axes.get_legend()
    return {
        t.get_text(): line.get_color()
        for t, line in zip(legend.texts, legend.get_lines(), strict=True)
    }


def test_models_of_one_colour_differ_in_their_markers():
    looks = model_looks(["GAE a", "GAE b", "gae", *(f"mine {n}" for n in range(12))])
    assert len({look["marker"] for look in looks.values()}) == 15
    assert looks["mine 3"]["color"] == model_looks(["mine 3"])["mine 3"]["color"]


def test_rates_and_curves_are_in_percent_for_people_and_from_0_to_1_in_the_csv_file():
    runs = [record("gae", 0.8, train_fraction=0.05, **BERT)]
    runs.append(record("gae", 0.9, metrics={"recall_same_lemma_hard": 0.25}, **BERT))
    curve, recall = (tables(runs)[f"ecbplus-own/{name}"] for name in ("table3_hard", "recall"))
    row = rows(curve)["GAE (BERT)"]
    assert (row["5%"], row["15%"], row["85%"]) == ("80.0", "not run", "90.0")
    numbers = pd.read_csv(io.StringIO(curve.csv())).query("seeds > 0")
    assert numbers[["5%", "85%"]].values.tolist() == [[0.8, 0.9]]
    assert rows(recall)["GAE (BERT)"]["same lemma"] == "25.0"
    assert pd.read_csv(io.StringIO(recall.csv()))["recall_same_lemma_hard"].dropna().tolist() == [
        0.25
    ]


def test_a_corpus_text_stays_text_in_a_notebook():
    document = Document("<i>", "<script> & co", (Mention(((0, 8),), chain="<c>"),))
    html = examples.chains(Corpus("c", (document,)).mentions()).data
    assert "<mark>&lt;script&gt;</mark> &amp; co" in html and "<i>" not in html


def test_a_report_of_an_earlier_release_is_replaced_and_its_tables_are_kept(tmp_path):
    (tmp_path / "ecbplus").mkdir()
    (table := tmp_path / "ecbplus/leaderboard_masked.csv").write_text("status,mine\nrun,1\n")
    introduction = "Written by `coreflab report` from the runs in the store. Edits will be lost."
    (tmp_path / "README.md").write_text(f"# Results\n\n{introduction}\n\n- [A page](page.md)\n")
    for _ in range(2):
        write_report(list(leaderboard.pages(scored([record()]))), tmp_path)
    assert "conll_f1_hard" in table.read_text()
    assert table.with_suffix(".earlier.csv").read_text() == "status,mine\nrun,1\n"


def test_the_report_writes_every_format_and_spares_other_files(tmp_path):
    runs = [record(corpus="../a b", **BERT), record(corpus="../a b", train_fraction=0.05, **BERT)]
    pages = report_pages(runs_frame(runs))
    assert write_report(pages, tmp_path) == tmp_path / "README.md"
    written = {path.name for path in (tmp_path / "_a_b-own").iterdir()}
    assert {"table1.md", "table1.csv", "table1.tex", "figure1.png", "figure2.pdf"} <= written
    write_report(report_pages(runs_frame(runs)), tmp_path / "again")
    for name in written:
        first, second = (root / "_a_b-own" / name for root in (tmp_path, tmp_path / "again"))
        assert (
            first.read_bytes() == second.read_bytes() and b"CreationDate" not in first.read_bytes()
        )
    table = tmp_path / "again/_a_b/leaderboard_masked.csv"
    table.write_text(marked := f"mine,{table.read_text()}")
    with pytest.raises(CoreflabError, match="'mine', which would be lost"):
        write_report(pages[:2], tmp_path / "again")
    (tmp_path / "again" / "README.md").unlink()
    with pytest.raises(CoreflabError, match="not as coreflab wrote it"):
        write_report(pages[:2], tmp_path / "again")
    assert table.read_text() == marked and not (tmp_path / "again" / "README.md").exists()
    write_report(pages, tmp_path / "pages", exports=False)
    assert {path.suffix for path in (tmp_path / "pages").rglob("*.*")} == {".md", ".png"}
    assert ".csv" not in (tmp_path / "pages/_a_b-own/table1.md").read_text()
    write_report(pages[:1], tmp_path)  # a report may be written over
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(CoreflabError, match="would be lost"):
        write_report(pages, tmp_path)


def test_figure1_spans_the_papers_models_and_writes_a_distant_control_at_the_edge():
    def distances(found):
        names = (f"{name}_distance_hard" for name in ("span", "normalised", "sentence"))
        return {f"{of}_{n}": v for n in names for of, v in (("tp", found), ("link", 4.5))}

    runs = [record("lemma", metrics=distances(1.6)), record(metrics=distances(4.4), **BERT)]
    runs += [record("vgae", metrics=distances(4.6), **BERT)]
    runs += [record(metrics=distances(9), **BERT | {"layers": "sentence"})]
    axes = graph_paper.figure1(scored(runs)).draw().axes[0]
    assert axes.get_xlim() == pytest.approx((4.38, 4.62))
    assert {"← 1.60", "9.00 →"} <= {text.get_text() for text in axes.texts}
