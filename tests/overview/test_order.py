"""The tables and the page's stories are the same for any order of the input."""

import random
from dataclasses import fields, replace

import pandas as pd
import pytest

from coreflab.corpus import Corpus, load_corpus
from coreflab.overview.tables import Tables, make_tables
from coreflab.reports.browser.data import page_data
from coreflab.resolve.api import resolve

SEEDS = range(4)
ARTICLES = {
    "Banker convicted": "A jury in Leeds convicted the banker Tom Ferrow of fraud on Wednesday.",
    "Ferrow jailed": "The banker Tom Ferrow was jailed in Leeds after a jury convicted him.",
    "Five die in Skerrow quake": "Five people died when an earthquake hit Skerrow on Tuesday.",
    "Quake hits Skerrow": "An earthquake struck Skerrow on Tuesday, killing five people.",
    "Skerrow quake kills five": "An earthquake struck Skerrow on Tuesday, killing five people.",
}


def shuffled(rows, seed):
    return random.Random(seed).sample(list(rows), len(rows))


def assert_same_tables(one, other):
    for name in (field.name for field in fields(Tables)):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), obj=name)


def page_stories(corpus):
    """With ids and offsets in place of the positions in the page's lists."""
    page = page_data(corpus, None)
    ids = [document["id"] for document in page["documents"]]
    places = [(ids[row.document], row.edges) for row in page["mentions"]]
    return [
        story
        | {"documents": [ids[number] for number in story["documents"]]}
        | {"events": [event._replace(mention=places[event.mention]) for event in story["events"]]}
        for story in page["stories"]
    ], [name._replace(mentions=[places[row] for row in name.mentions]) for name in page["names"]]


@pytest.mark.parametrize("has_topics", [True, False])
def test_the_order_of_a_corpus_changes_nothing(has_topics):
    documents = [
        replace(d, date=("2020-01-08", None)[n % 2], topic=d.topic if has_topics else None)
        for n, d in enumerate(load_corpus("sample").documents[:15])
    ]
    corpus = Corpus("sample", tuple(documents))
    tables, stories = make_tables(corpus), page_stories(corpus)
    for seed in SEEDS:
        other = Corpus("sample", tuple(shuffled(documents, seed)))
        assert_same_tables(make_tables(other), tables)
        assert page_stories(other) == stories


def test_the_order_of_the_rows_changes_nothing_that_is_resolved(small_resolver):
    rows = [
        {"url": f"https://news.example/{n}", "title": title, "text": text, "date": "2031-03-05"}
        for n, (title, text) in enumerate(ARTICLES.items())
    ]
    first, *others = (
        resolve(pd.DataFrame(shuffled(rows, seed)), model=small_resolver, cache=False)
        for seed in SEEDS
    )
    for other in others:
        assert_same_tables(other.tables(), first.tables())
        assert page_stories(other.by_story()) == page_stories(first.by_story())
