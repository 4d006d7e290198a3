"""A person moves articles to other stories, and they stay there."""

import json

import pytest

from coreflab.corpus import read_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from resolved import chain_of, rows_of, stories, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")


def mark(path, moves, table="out/articles.csv"):
    """`moves` go from the last figure of an article's url to a story, or to another such figure."""
    rows = rows_of(table)
    story_of = {row["url"][-1]: row["story_id"] for row in rows}
    stories = {figure: story_of.get(to, to) for figure, to in moves.items()}
    write_rows(path, [row | {"New story": stories.get(row["url"][-1], "")} for row in rows])


def topics(path):
    return {document.url[-1]: document.topic for document in read_corpus(path).documents}


@pytest.fixture
def week(run):
    run("tuesday.csv --add-to monday.jsonl -o all.jsonl --tables out")
    assert stories("all.jsonl") == ["124", "35"]


@pytest.mark.parametrize(
    ("moves", "expected"), [({"4": "3"}, ["12", "345"]), ({"4": "burials"}, ["12", "35", "4"])]
)
def test_a_move_holds_in_every_later_run(run, week, moves, expected):
    mark("moves.csv", moves)
    run("all.jsonl --corrections moves.csv -o all.jsonl --tables out")
    moved = topics("all.jsonl")
    assert {row["url"][-1]: row["story_id"] for row in rows_of("out/articles.csv")} == moved
    later = {
        "again": "all.jsonl --corrections moves.csv",
        "added": "ferry.csv --add-to all.jsonl",
        "regrouped": "all.jsonl --topics predicted",
        "afresh": "all.jsonl --topics predicted --given ignore",
        "inside": "all.jsonl --add-to ferry.jsonl",
        "overlapping": "all.jsonl --add-to monday.jsonl",
    }
    for name, command in later.items():
        run(f"{command} -o {name}.jsonl")
        assert [story for story in stories(f"{name}.jsonl") if story != "9"] == expected, name
        assert (topics(f"{name}.jsonl")["4"] == "burials") == (moves["4"] == "burials"), name
    assert read_corpus("again.jsonl").documents == read_corpus("all.jsonl").documents


def test_an_article_leaves_the_events_of_its_old_story_and_joins_those_of_the_new(run, week):
    def is_one_quake():
        corpus = read_corpus("all.jsonl")
        first, _, _, fourth, _ = (document.id for document in corpus.documents)
        return len({chain_of(corpus, name, "[earthquake]") for name in (first, fourth)}) == 1

    others = [d for d in read_corpus("all.jsonl").documents if d.url[-1] != "4"]
    for story, is_linked in (("burials", False), ("1", True)):  # and the person changes their mind
        mark("moves.csv", {"4": story})
        run("all.jsonl --corrections moves.csv -o all.jsonl")
        assert is_one_quake() == is_linked
        assert [d for d in read_corpus("all.jsonl").documents if d.url[-1] != "4"] == others


def test_an_article_does_not_follow_the_one_that_it_was_put_beside(run, week):
    mark("first.csv", {"4": "3"})
    mark("second.csv", {"3": "verdict"})
    run("all.jsonl --corrections first.csv -o all.jsonl")
    run("all.jsonl --corrections second.csv -o all.jsonl")
    run("all.jsonl --topics predicted --given ignore -o afresh.jsonl")
    assert stories("all.jsonl") == stories("afresh.jsonl") == ["12", "3", "45"]


def test_a_move_is_made_on_plain_articles_and_comes_with_their_collection(run):
    run("monday.csv --tables out")
    mark("moves.csv", {"2": "3", "3": "3"})  # a story that is copied over changes nothing
    for _ in range(2):
        run("monday.csv --corrections moves.csv -o moved.jsonl")
    run("moved.jsonl --add-to monday.jsonl -o monday.jsonl")
    for name in ("moved.jsonl", "monday.jsonl"):
        assert stories(name) == ["1", "23"] and len(read_corpus(name).rulings()) == 1
    with pytest.raises(CoreflabError, match=r"1 decision\(s\) that would be lost"):
        run("monday.csv -o moved.jsonl")


def test_an_article_that_no_model_reads_can_be_moved(run):
    german = "Ein starkes Erdbeben hat am Dienstag die Insel Skerrow erschüttert. Fünf starben."
    write_rows("german.csv", [{"id": "007", "url": "https://news.example/7", "text": german}])
    run("german.csv --add-to monday.jsonl -o all.jsonl")
    write_rows("moves.csv", [{"article_id": "7", "new_story": "T1"}])
    run("all.jsonl --corrections moves.csv --corrections week1.csv -o all.jsonl")
    assert stories("all.jsonl") == ["127", "3"] and len(read_corpus("all.jsonl").rulings()) == 2


def test_a_row_that_fits_nothing_is_reported(run):
    first = read_corpus("monday.jsonl").documents[0]
    write_rows("moves.csv", [{"article_id": first.id, "title": "Other news", "new_story": "t2"}])
    with pytest.warns(CoreflabWarning, match="1 article.* not moved.*moves.csv, row 2"):
        run("monday.jsonl --corrections moves.csv -o out.jsonl")
    assert stories("out.jsonl") == stories("monday.jsonl")
    write_rows("moves.csv", [{"article_id": first.id, "new_story": "t22"}])
    with pytest.raises(CoreflabError, match="row 2: there is no story 't22'"):
        run("monday.jsonl --corrections moves.csv -o out.jsonl")
    write_rows("moves.csv", [{"article_id": first.id, "story_id": "t2"}])
    with pytest.raises(CoreflabError, match="with a column `new_story`"):
        run("monday.jsonl --corrections moves.csv -o out.jsonl")


@pytest.mark.parametrize(
    "decisions",
    [
        [{"decision": "move"}],
        [{"decision": "move", "beside": "a"}] * 2,
        [{"decision": "edit", "mention": [0, 1], "number": 1, "date": "2019-13"}],
        [{"decision": "edit", "mention": [0, 1], "number": 1, "role": "main"}],
    ],
)
def test_a_damaged_decision_is_named(tmp_path, decisions):
    record = {"id": "a", "text": "Go.", "mentions": [], "decisions": decisions}
    (tmp_path / "all.jsonl").write_text(json.dumps(record))
    with pytest.raises(CoreflabError, match=r'line 1.*"decisions"'):
        read_corpus(tmp_path / "all.jsonl")
