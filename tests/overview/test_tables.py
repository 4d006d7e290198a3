"""The tables answer an analyst's questions, join by their ids, and are safe in a spreadsheet."""

import csv
import re
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coreflab.corpus import Corpus, Document, Mention, load_corpus
from coreflab.errors import CoreflabError
from coreflab.overview.tables import Tables, make_tables
from marked_articles import CARMAKERS, article


@pytest.fixture(scope="module")
def tables():
    return make_tables(CARMAKERS)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def check_joins(corpus):
    found = make_tables(corpus)
    mentions = found.mentions
    assert len(mentions) == len(corpus.mentions())
    for kind, table in (("event", found.events), ("entity", found.entities)):
        counts = mentions[mentions.kind == kind][f"{kind}_id"].value_counts()
        assert table[f"{kind}_id"].is_unique
        assert dict(zip(table[f"{kind}_id"], table.mentions, strict=True)) == counts.to_dict()
    assert set(found.events.story_id) <= set(found.articles.story_id) == set(found.stories.story_id)
    assert found.stories.articles.sum() == len(corpus.documents)
    assert found.stories.events.sum() == len(found.events)


def test_what_happened_in_a_story_in_order(tables, tmp_path):
    tables.write(tmp_path / "new")
    story = rows(tmp_path / "new/stories.csv")[0]
    assert story["headline"] == "Norvane Motors files for bankruptcy"
    assert [story[c] for c in ("first_date", "last_date")] == ["2019-05-01", "2019-09-09"]
    events = rows(tmp_path / "new/events.csv")
    assert [(e["main"], e["role"], e["date"], e["first_reported"]) for e in events[:5]] == [
        ("False", "background", "1931-01-01", "2019-05-02"),
        ("True", "news", "2019-04-26", "2019-05-01"),
        ("True", "news", "2019-04-30", "2019-05-01"),
        ("True", "news", "2019-09-06", "2019-09-09"),
        ("False", "", "2019-05-01", "2019-05-01"),
    ]
    filing = events[2]
    assert (filing["participants"], filing["articles"]) == ("Norvane Motors", "2")
    assert filing["sentence"].endswith("with its lenders collapsed.")
    assert (filing["url"], filing["confidence"]) == ("https://example.org/wire", "0.8")


def test_which_stories_mention_a_person(tables):
    (dana,) = tables.entities.query("name == 'Dana Whitlock'").itertuples()
    assert (dana.type, dana.other_names, dana.story_ids) == (
        "person",
        "Whitlock",
        "bankruptcy | van",
    )
    assert dana.headlines == "Norvane Motors files for bankruptcy | Electric van unveiled"
    assert dana.last_date == pd.Timestamp("2021-09-14")
    assert tables.entities.named.tolist()[:5] == [True] * 4 + [False]


def test_offsets_lead_to_the_words(tables):
    texts = {document.id: document.text for document in CARMAKERS.documents}
    for row in tables.mentions.itertuples():
        assert texts[row.article_id][row.start : row.end] == row.text and row.text in row.sentence


def test_other_columns_are_carried_through(tables, tmp_path):
    tables.write(tmp_path)
    wire, _, sale, _ = rows(tmp_path / "articles.csv")
    assert (wire["desk"], wire["meta_title"]) == ("Business", "taken")
    assert (wire["views"], sale["views"]) == ("12345678901234567", "")


def test_the_ids_join_in_the_sample():
    check_joins(load_corpus("sample"))


@st.composite
def documents(draw, name):
    words = st.sampled_from(
        ["She", "her", "Ana", "and", "who", "Monday", ",", ".", '"', "\n", "ed"]
    )
    text = " ".join(draw(st.lists(words, min_size=1, max_size=12)))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
    mentions = st.builds(
        Mention,
        edges.map(lambda pair: (tuple(sorted(pair)),)),
        st.sampled_from(["event", "entity"]),
        st.sampled_from([None, "1", "2"]),
    )
    topic = draw(st.sampled_from([None, "t"]))
    return Document(name, text, tuple(draw(st.lists(mentions, max_size=8))), topic)


@given(documents("a"), documents("b"))
def test_the_ids_join_whatever_the_spans_and_chains(first, second):
    check_joins(Corpus("any", (first, second)))


def test_no_cell_is_a_formula_or_too_long_for_excel(tmp_path):
    marked = article("=id", "[=1+1|-a] {@SUM(A1)|-a} [+é\0\ud83d].", title="\t=HYPERLINK(1)")
    meta = {"=key": "\r=2", "number": -3, "list": ["=x"], "long": "x" * 40_000}
    make_tables(Corpus("c", (replace(marked, topic="@t", meta=meta),))).write(tmp_path)
    for path in tmp_path.iterdir():
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        cells = {cell for row in rows(path) for cell in (*row, *row.values())} - {"-3"}
        assert not any(cell.startswith(tuple("=+-@\t\r")) or len(cell) > 32_767 for cell in cells)
    assert rows(tmp_path / "articles.csv")[0]["number"] == "-3"
    mentions = rows(tmp_path / "mentions.csv")
    assert mentions[2]["text"] == "'+é ?"
    assert mentions[1]["event_id"] == rows(tmp_path / "events.csv")[0]["event_id"]


def test_an_empty_corpus_gives_headers(tmp_path):
    make_tables(Corpus("none", ())).write(tmp_path)
    for table in fields(Tables):
        assert pd.read_csv(tmp_path / f"{table.name}.csv").empty


def test_only_earlier_tables_are_overwritten(tables, tmp_path):
    tables.write(tmp_path)
    tables.write(tmp_path)
    (tmp_path / "articles.csv").write_text("title,text\n")
    with pytest.raises(CoreflabError, match=r"articles\.csv is not as coreflab wrote it"):
        tables.write(tmp_path)
    assert (tmp_path / "articles.csv").read_text() == "title,text\n"


def test_the_manual_explains_every_column():
    page = (Path(__file__).parents[2] / "docs" / "articles.md").read_text(encoding="utf-8")
    without_meta = tuple(replace(document, meta=None) for document in CARMAKERS.documents)
    tables = make_tables(replace(CARMAKERS, documents=without_meta))
    for name, table in vars(tables).items():
        rows = re.search(rf"^\| `{name}\.csv`.*\n(\| \|.*\n)*", page, re.MULTILINE)[0]
        shared = ("story_id", "event_id", "entity_id", "article_id", "confidence")
        assert [c for c in table.columns if f"`{c}`" not in rows and c not in shared] == []


def test_columns_that_became_labels_are_carried_through_too():
    labelled = replace(CARMAKERS.documents[0], split="dev", coarse_topic="business")
    articles = make_tables(Corpus("one", (labelled,))).articles
    assert articles[["split", "coarse_topic"]].to_numpy().tolist() == [["dev", "business"]]
