import io
import math
from pathlib import Path

import pandas as pd
import pytest

from coreflab.errors import CoreflabWarning
from coreflab.reports import leaderboard, report_pages, write_report
from coreflab.tracking.frame import runs_frame
from coreflab.tracking.records import KEY, read_records
from made_runs import record, scored, search

BERT = {"encoder": "google-bert/bert-base-cased", "layers": "last"}
OWN = {"notebook": "mine", "code": "abc123", "profile": None}
UNSEEN = {"protocol": "unseen", "kind": None, "train_fraction": None}


def score_tables(records):
    pages = leaderboard.pages(scored(records))
    return [table for page in pages for table in page.tables if not table.name.endswith("costs")]


def test_ones_own_rows_are_ranked_among_the_reference_rows_and_never_averaged_with_them():
    theirs = [record(score=s, seed=n, reference=True, **BERT) for n, s in enumerate([0.7, 0.9])]
    mine = record("mine", 0.85, **OWN, language=None, kind=None, topics="auto")
    (page,) = leaderboard.pages(scored([*theirs, record(score=0.6, seed=2, **BERT), mine]))
    scores, costs = page.tables
    assert page.path == "ecbplus/leaderboard_masked"
    assert [[r[c] for c in ("Rank", "Model", "Source", "Seeds", "Hard")] for r in scores.rows] == [
        ["1", "mine", "yours", "1", "85.0"],
        ["2", "GAE (BERT)", "reference", "2", "80.0 ± 14.1"],
        ["3", "GAE (BERT)", "yours", "1", "60.0"],
    ]
    assert scores.rows[0]["Id"] == costs.rows[-1]["Id"] == mine.configuration_id
    assert pd.read_csv(io.StringIO(scores.csv()))["conll_f1_hard"].tolist() == [0.85, 0.8, 0.6]


@pytest.mark.parametrize(
    ("difference", "tables"),
    [
        ({"corpus": "other"}, 2),
        ({"corpus_fingerprint": "c1"}, 2),
        ({"split_seed": 1}, 2),
        ({"split_fingerprint": "s1"}, 2),
        ({"train_fraction": 0.05}, 2),
        ({"holdout": "mentions"}, 2),
        ({"kind": "entity"}, 2),
        ({"score_on": "dev"}, 2),
        ({"profile": "gpu"}, 1),
        ({"learning_rate": 0.1}, 1),
        ({"encoder_revision": "r1"}, 1),
        ({"model_version": 2}, 1),
        ({"code": "abc123"}, 1),
    ],
    ids=str,
)
def test_runs_that_differ_in_more_than_their_seed_are_told_apart(difference, tables):
    runs = [record(score=0.211, **BERT), record(score=0.411, seed=1, **BERT, **difference)]
    found = list(map(leaderboard.scores, leaderboard.by_split(frame := scored(runs))))
    assert len(found) == tables
    assert sorted(row["Hard"] for table in found for row in table.rows) == ["21.1", "41.1"]
    printed = leaderboard.summary(frame).rows
    names = {(row["Model"], row.get("Task")) for row in printed}
    assert len(printed) == 2 and (len(names) == 2 or "fingerprint" in str(difference))


def test_a_run_on_a_few_topics_shows_its_costs_and_no_score():
    usual, few = score_tables([record(score=0.211), record(score=0.411, topic_limit=2)])
    assert usual.rows[0]["Hard"] == "21.1" and len(usual.rows) == len(few.rows) == 1
    assert "41.1" not in few.markdown()


def test_the_usual_split_comes_first():
    others = [{"holdout": "mentions"}, {"train_fraction": 0.05}, {"split_fingerprint": None}]
    found = score_tables([record(), *(record(**other) for other in others)])
    assert [table.title for table in found] == [
        "ECB+, 85% of the links known",
        "ECB+, 5% of the links known",
        "ECB+, 85% of the links known, new mentions",
        "ECB+, 85% of the links known",
    ]
    assert (found[0].notes[-1], found[-1].notes[-1]) == ("Split s0.", "Split unknown.")
    assert found[0].name == "leaderboard_masked" and len({table.name for table in found}) == 4


def test_a_grid_over_ones_own_parameters_names_what_varies():
    runs = [
        record("mine", score, depth=depth, width=8, **OWN) for depth, score in ((1, 0.6), (2, 0.7))
    ]
    runs.append(record("gae", 0.1, code="abc123"))
    runs.append(record("resolver", 0.05, **OWN | {"notebook": "resolver"}))
    (table,) = score_tables(runs)
    assert [row["Model"] for row in table.rows] == [
        "mine, depth=2",
        "mine, depth=1",
        "GAE, code=abc123",
        "resolver",
    ]


def test_a_stored_resolver_is_named_by_its_file():
    params = {"notebook": "13_article_resolver", "weights": "english", **UNSEEN, **BERT}
    (table,) = score_tables([record("article_resolver", **params)])
    assert table.rows[0]["Model"] == "Resolver (english), as stored"
    assert "trains nothing" in table.markdown()


def test_trials_are_no_rows_and_mark_their_winner_as_tuned():
    final = record(learning_rate=0.01, **BERT)
    runs = [final, *search(final)]
    for table in (*score_tables(runs), leaderboard.summary(scored(runs))):
        (row,) = table.rows
        assert row["Model"] == "GAE (BERT), tuned"
        assert table.data["settings"].tolist() == ["learning_rate=0.01"]
        assert row["Id"] == final.configuration_id and "50.0" in row.values()


def test_published_figures_stand_only_on_the_test_topics_of_their_corpus():
    def sources(**params):
        (table,) = score_tables([record("mine", **OWN, **UNSEEN, **params)])
        return {row["Source"] for row in table.rows}

    assert sources() == {"yours", "published"}
    assert sources(score_on="dev") == sources(corpus="other") == {"yours"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"metrics": {"conll_f1": math.nan, "conll_f1_hard": math.inf}}, "no CoNLL F1"),
        ({"protocol": None}, "protocol"),
        ({"corpus": ""}, "no parameter corpus"),
        ({"model": None}, "no parameter model"),
    ],
)
def test_a_run_that_cannot_be_tabled_is_named(change, cause):
    odd = record(seed=1, **change)
    with pytest.warns(CoreflabWarning, match=f"{odd.run_id}.*{cause}"):
        pages = report_pages(runs_frame([record(), odd]))
    (row,) = pages[1].tables[0].rows
    assert (row["Seeds"], row["Hard"]) == ("1", "50.0")


def one_run_of_each_notebook():
    records = read_records(Path(__file__).parents[2] / "mlruns" / "reference.jsonl")
    return list({r.params["notebook"]: r for r in records if not r.is_trial}.values())


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
@pytest.mark.parametrize("value", [None, "odd [text"])
def test_no_missing_or_odd_parameter_breaks_the_tables(value):
    runs, expected = [], set()
    for run in one_run_of_each_notebook():
        for name in run.params:
            params = {k: v for k, v in (run.params | {name: value}).items() if v is not None}
            runs.append(run.model_copy(update={"params": params, "tags": {KEY: str(len(runs))}}))
            if not (name == "protocol" or (name in ("model", "corpus") and value is None)):
                expected.add(runs[-1].configuration_id)
    tables = [table for page in report_pages(runs_frame(runs)) for table in page.tables]
    assert {row.get("Id") for table in tables for row in table.rows} - {None, ""} == expected


def test_a_store_with_only_the_needed_parameters_or_no_run_has_a_report():
    for run in one_run_of_each_notebook():
        params = {n: run.params[n] for n in ("model", "corpus", "protocol", "notebook", "profile")}
        pages = report_pages(runs_frame([run.model_copy(update={"params": params})]))
        assert "| reference |" in "".join(t.markdown() for page in pages for t in page.tables)
    (findings,) = report_pages(runs_frame([]))
    assert ["is not tested" in paragraph for paragraph in findings.parts] == [True, True]


def test_runs_with_nothing_but_a_score_make_a_whole_report(tmp_path):
    runs = [r.model_copy(update={"metrics": {"conll_f1": 0.5}}) for r in one_run_of_each_notebook()]
    runs += [record(model, **OWN, **UNSEEN) for model in ("joint", "resolver", "lemma", "gae")]
    write_report(report_pages(runs_frame(runs)), tmp_path, exports=False)
    assert (tmp_path / "ecbplus/leaderboard_unseen.md").read_text().count("| yours ") == 4
