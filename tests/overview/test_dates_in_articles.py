"""From invented articles through the fast resolver to events.csv."""

import csv

import pandas as pd
import pytest

from coreflab.resolve.api import resolve

WEDNESDAY = "2019-06-12"

# The text, when it was written, the word for the event, and the event's date.
ARTICLES = [
    ("The tanker exploded at 1830 GMT on Tuesday.", WEDNESDAY, "exploded", "2019-06-11"),
    ("The factory closed in March last year.", WEDNESDAY, "closed", "2018-03-01"),
    ("The minister resigned last Wednesday.", WEDNESDAY, "resigned", "2019-06-05"),
    ("Police raided a house in Sydney on Wednesday.", "2019-06-11T22:30Z", "raided", "2019-06-12"),
    ("The council is scheduled to vote on Friday.", WEDNESDAY, "vote", "2019-06-14"),
    ("Drivers will strike starting Wednesday.", "2024-10-29", "strike", "2024-10-30"),
    ("The city is closing the bridge starting Wednesday.", "2024-10-29", "closing", "2024-10-30"),
    ("The trial is anticipated to begin in January.", "2019-12-21", "begin", "2020-01-01"),
    ("The ferry sank on Dec. 30.", "2020-01-08", "sank", "2019-12-30"),
    ("The plane crashed at 10 a.m. on June 5.", WEDNESDAY, "crashed", "2019-06-05"),
    ("The singer died the day before yesterday.", WEDNESDAY, "died", "2019-06-10"),
]


@pytest.fixture(scope="module")
def rows(small_resolver, tmp_path_factory):
    articles = pd.DataFrame(
        [{"id": word, "text": text, "date": written} for text, written, word, _ in ARTICLES]
    )
    folder = tmp_path_factory.mktemp("tables")
    resolve(articles, model=small_resolver, cache=False).write_tables(folder)
    with (folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("word", "day"), [(word, day) for _, _, word, day in ARTICLES])
def test_an_article_claims_its_date_and_no_other(rows, word, day):
    own = [row for row in rows if row["article_ids"] == word]
    assert {row["date"] for row in own if row["date_source"] == "sentence"} == {day}


def test_a_vote_that_was_announced_links_to_the_vote_that_was_held(small_resolver):
    texts = {
        "2019-06-12": "The Skerrow council will vote on Friday on the new harbour budget.",
        "2019-06-15": "The Skerrow council voted on Friday on the new harbour budget.",
    }
    articles = pd.DataFrame({"date": list(texts), "text": list(texts.values())})
    tables = resolve(articles, model=small_resolver, topics="none", cache=False).tables()
    (vote,) = tables.events[tables.events.trigger.str.startswith("vote")].itertuples()
    assert (vote.articles, vote.date) == (2, pd.Timestamp("2019-06-14"))
    assert vote.confidence > 0.9
    assert tables.entities.query("name == 'Friday'").articles.tolist() == [2]
