import csv
import io
import itertools
from statistics import stdev

import pytest
from markdown_it import MarkdownIt

from coreflab.corpus import Corpus, Document, Mention
from coreflab.errors import CoreflabError
from coreflab.reports import graph_paper, report_pages, write_report
from coreflab.reports.graph_paper.published import ENCODERS, PUBLISHED
from coreflab.reports.notebook import examples
from coreflab.reports.summary import summary_table
from coreflab.reports.tables import Table
from made_runs import record

BERT = {"encoder": "google-bert/bert-base-cased", "layers": "last"}


def tables(records):
    pages = graph_paper.pages(records)
    return {f"{p.path.partition('/')[0]}/{t.name}": t for p in pages for t in p.tables}


def rows(table):
    return {row["Model"]: row for row in table.rows}


def test_table1_averages_the_newest_run_of_each_seed():
    runs = [record(score=0.1, **BERT)]
    runs += [record(score=score, seed=seed, **BERT) for seed, score in enumerate([0.7, 0.8, 0.6])]
    table = tables(runs[::-1])["ecbplus-own/table1"]
    row = rows(table)["GAE bert-base-cased"]
    assert (row["Seeds"], row["F1 hard"], row["F1 graph"]) == ("3", "0.700 ± 0.100", "not run")
    assert (row["Published model (ENCORE)"], row["Published F1"]) == (
        "GAE BERTje 768",
        "0.835 ± 0.010",
    )
    assert len(table.rows) == 5 + 15
    assert sum(row["F1 hard"] == "not run" for row in table.rows) == 19
    (numbers,) = (r for r in csv.DictReader(io.StringIO(table.csv())) if r["status"] == "run")
    assert float(numbers["conll_f1_hard_sd"]) == pytest.approx(stdev([0.7, 0.8, 0.6]))


@pytest.mark.parametrize(
    "difference",
    [
        {"corpus": "other"},
        {"corpus_fingerprint": "c1"},
        {"split_seed": 1, "split_fingerprint": "s1"},
        {"split_fingerprint": "s1"},
        {"train_fraction": 0.05},
        {"profile": "gpu"},
        {"learning_rate": 0.1},
        {"encoder_revision": "r1"},
        {"model_version": 2},
        {"reference": True},
    ],
    ids=lambda difference: next(iter(difference)),
)
def test_runs_that_differ_in_more_than_their_seed_are_both_shown_and_never_averaged(difference):
    runs = [record(score=0.211, **BERT), record(score=0.411, seed=1, **BERT, **difference)]
    text = "".join(table.markdown() for table in tables(runs).values())
    assert "0.211" in text and "0.411" in text and "0.311" not in text
    if "reference" not in difference:
        assert len(rows(summary_table(runs))) == 2


def test_a_model_run_only_with_other_settings_still_fills_its_row():
    found = tables([record(loss="all_pairs", **BERT)])
    row = rows(found["ecbplus-own/table1"])["GAE bert-base-cased, loss=all_pairs"]
    assert (row["F1 hard"], row["Published model (ENCORE)"]) == ("0.500", "GAE BERTje 768")
    assert "ecbplus-own/variations" not in found


def test_table1_is_on_the_split_with_the_most_models():
    other = {"split_seed": 1, "split_fingerprint": "s1"}
    found = tables([record("closure"), record("closure", **other), record(**BERT, **other)])
    assert "GAE bert-base-cased, split_seed=1" in rows(found["ecbplus-own/table1"])
    assert "closure" in rows(found["ecbplus-own/variations"])


def test_a_model_of_ones_own_is_no_control():
    models = {"closure": 0.6, "gae": 0.8, "mine": 0.9}
    runs = [record(model, score, train_fraction=0.05) for model, score in models.items()]
    assert tables(runs)["ecbplus-own/against_controls"].rows[0]["Best control"] == "0.600 closure"


@pytest.mark.parametrize("versions", [("c0", "c1"), ("c1", "c0")])
def test_the_newest_content_of_a_corpus_has_the_plain_name(versions):
    found = tables([record(score=n, corpus_fingerprint=v) for n, v in enumerate(versions)])
    new, old = found["ecbplus-own/table1"], found["ecbplus-own-2/table1"]
    assert "1.000" in new.markdown() and "earlier" not in new.title
    assert f"earlier content {versions[0]}" in old.title


def test_runs_in_another_language_are_not_called_earlier_content():
    found = tables([record(score=n, language=v) for n, v in enumerate(("en", "xx"))])
    assert "(your runs, language=en)" in found["ecbplus-own-2/table1"].title


def paper_runs(score, fraction=0.85, metrics=lambda published: {}):
    for p in PUBLISHED:
        detail = {"variant" if p.model == "mention_pair" else "layers": p.detail or None}
        params = {"encoder": ENCODERS[p.encoder][0], "train_fraction": fraction, **detail}
        yield record(p.model, score(p), metrics=metrics(p), **params)


def verdicts(runs):
    (table,) = graph_paper.findings(list(runs))
    return [row["Verdict"] for row in table.rows]


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_the_claims_hold_on_the_papers_own_figures_and_fail_on_their_mirror_image(sign, verdict):
    def costs(p):
        seconds = [sign * float(figure.replace(",", "")) for figure in p.table1[1:3]]
        return {
            "train_cpu_seconds": seconds[0],
            "inference_cpu_seconds": seconds[1],
            "trainable_parameters": float(p.table1[3].replace(",", "").replace("M", "e6")),
            "tp_span_distance_hard": sign * p.levenshtein,
        }

    runs = itertools.chain(
        paper_runs(lambda p: sign * float(p.table1[0][:5]), metrics=costs),
        paper_runs(lambda p: sign * p.low_data[0] / 1000, 0.05),
        [record("closure", 0)],
    )
    assert verdicts(runs) == [verdict] * 7


def test_a_claim_without_its_runs_is_not_tested():
    assert set(verdicts([])) == {"not tested"}
    graph_only = (run for run in paper_runs(lambda p: 0.5) if "variant" not in run.params)
    untested = [verdict == "not tested" for verdict in verdicts(graph_only)]
    assert untested == [True, True, False, False, True, True, True]


def test_findings_quote_what_speaks_against_a_verdict_and_only_from_the_same_split():
    def score(pair, graph):
        return lambda p: pair if p.model == "mention_pair" else graph

    def recall(p):
        return {f"recall_{name}_hard": score(1.0, 0.75)(p) for name in ("farthest", "identical")}

    runs = [*paper_runs(score(0.9, 0.8), metrics=recall), *paper_runs(score(0.8, 0.75), 0.05)]
    runs += [
        record("closure", 0.97),
        record(score=0.95, decoder="cosine", **BERT),
        record(score=0.99, split_seed=1, split_fingerprint="s1", **BERT),
        record(score=0.85, negatives="stored", **BERT),
        record(score=0.6, negatives="stored", train_fraction=0.05, **BERT),
    ]
    (table,) = graph_paper.findings(runs)
    beat, _, _, _, harder, little, controls = table.rows
    assert (beat["Verdict"], little["Verdict"]) == ("does not hold", "holds")
    assert "1 of 2 do; the best is GAE bert-base-cased, decoder=cosine, at 0.950" in beat["Ours"]
    assert "0 of 2 do" in controls["Ours"]
    assert "the farthest links: 0.750 against 1.000" in harder["Ours"]
    assert "loses more than they do" in little["Ours"] and "0.850 to 0.600" in little["Ours"]


def test_table1_names_each_rows_machines_when_they_differ():
    runs = [record("closure", tags={"hardware": "slow"}), record(tags={"hardware": "slow"}, **BERT)]
    assert "Machine" not in tables(runs)["ecbplus-own/table1"].markdown()
    table = tables([*runs, record(seed=1, tags={"hardware": "fast"}, **BERT)])["ecbplus-own/table1"]
    used = [rows(table)[name]["Machine"] for name in ("closure", "GAE bert-base-cased", "lemma")]
    assert used == ["1", "1, 2", ""]
    assert "Machine 1: slow. Machine 2: fast." in table.markdown()


@pytest.mark.parametrize("name", ["table1", "table2", "recall", "false_positive_rate", "intervals"])
def test_a_table_that_is_copied_out_alone_has_its_seeds_and_caveats(name):
    def table(links):
        model = {"encoder": BERT["encoder"], "variant": "full", "metrics": {"test_links": links}}
        runs = [record("mention_pair", seed=seed, **model) for seed in (0, 1)]
        return tables(runs)[f"ecbplus-own/{name}"]

    assert rows(table(31))["MP bert-base-cased (full)"]["Seeds"] == "2"
    assert "weaker baseline" in table(31).latex()
    assert "31 test links are too few" in table(31).latex()
    assert "too few" not in table(2799).latex()


def test_figure2_has_every_control_and_shows_the_spread_of_a_lone_point():
    controls = ["closure", "same_topic", "lemma", "cosine", "propagated"]
    runs = [record(name, train_fraction=f) for name in controls for f in (0.05, 0.85)]
    runs += [*paper_runs(lambda p: 0.5), *paper_runs(lambda p: 0.5, 0.05)]
    runs.append(record(score=0.7, seed=1, encoder=ENCODERS["BERTje"][0], layers="last"))
    (page,) = (page for page in graph_paper.pages(runs) if page.path.endswith("table3"))
    panels = page.parts[0].figure.axes
    upper, lower = ([t.get_text() for t in panels[n].get_legend().texts] for n in (2, 5))
    assert upper[2:] == controls
    assert sum(name.startswith("MP") for name in lower) == 3
    bars = [bar.ravel() for lines in panels[1].collections for bar in lines.get_segments()]
    assert [list(bar) for bar in bars if len(bar)] == [pytest.approx([85, 0.5, 85, 0.7])]


def test_low_data_tables_show_where_training_leads():
    runs = [record("gae", 0.8, train_fraction=0.05, **BERT), record("gae", 0.9, **BERT)]
    runs += [record("closure", 0.5, train_fraction=0.05), record("closure", 0.95)]
    found = tables(runs)
    row = rows(found["ecbplus-own/table3_hard"])["GAE bert-base-cased"]
    assert (row["5%"], row["15%"], row["85%"]) == ("0.800 (1)", "not run", "0.900 (1)")
    leads = [r["Lead"] for r in found["ecbplus-own/against_controls"].rows if r["View"] == "hard"]
    assert leads == ["+0.300", *["not run"] * 7, "-0.050"]


def test_text_stays_text_in_every_format():
    name = "=1+1 <b>|*x*_y_ [a](b) $5 & 50% \\input{z} #~^"
    table = Table("t", "Title", [{"Model": name, "Score": "-0.5"}])
    assert list(csv.reader(io.StringIO(table.csv())))[1] == [f"'{name}", "-0.5"]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table.markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [(child.type, child.content) for child in cells[3]] == [("text", name)]
    assert r"\$5 \& 50\% \textbackslash{}input\{z\} \#" in table.latex()

    document = Document("<i>", "<script> & co", (Mention(((0, 8),), chain="<c>"),))
    html = examples.chains(Corpus("c", (document,)).mentions()).data
    assert "<mark>&lt;script&gt;</mark> &amp; co" in html and "<i>" not in html


def test_the_report_writes_every_format_and_spares_other_files(tmp_path):
    runs = [record(corpus="../a b", **BERT), record(corpus="../a b", train_fraction=0.05, **BERT)]
    pages = report_pages(runs)
    assert write_report(pages, tmp_path) == write_report(pages, tmp_path) == tmp_path / "README.md"
    written = {path.name for path in (tmp_path / "_a_b-own").iterdir()}
    assert {"table1.md", "table1.csv", "table1.tex", "figure1.png", "figure2.png"} <= written
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(CoreflabError, match="would be lost"):
        write_report(pages, tmp_path)
