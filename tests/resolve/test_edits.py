"""A person changes the rows of a timeline, and they stay as they were made."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from coreflab.corpus import Corpus, read_corpus, write_corpus
from coreflab.corpus.losses import corpus_loss
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.overview.tables import make_tables
from coreflab.resolve.review.edits import edits_of, report_idle_edits, with_edits
from coreflab.resolve.review.rows import read_rows
from marked_articles import CARMAKERS, article
from resolved import rows_of, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
UNCHANGED = {"new_label": "", "new_date": "", "new_role": ""}


def mark(corpus, path="edits.csv", **changes):
    """A copy of events.csv, with new values in the rows that have these triggers."""
    make_tables(corpus).write("tables", force=True)
    rows = rows_of("tables/events.csv")
    assert changes.keys() <= {row["trigger"] for row in rows}
    write_rows(path, [row | UNCHANGED | changes.get(row["trigger"], {}) for row in rows])
    return path


def edited(corpus, path, dayfirst=None):
    write_corpus(
        with_edits(corpus, edits_of(corpus, read_rows(path), dayfirst=dayfirst)), "e.jsonl"
    )
    return read_corpus("e.jsonl")


def timeline(corpus):
    """The date, role and label of each row, under its trigger."""
    rows = make_tables(corpus).events.dropna(subset="role").itertuples()
    return {row.trigger: (f"{row.date:%F}", row.role, row.label) for row in rows}


def test_edits_hold_in_every_later_run(run):
    changes = {
        "struck": {"new_label": "Quake kills five", "new_date": "2031-03-03"},
        "convicted": {"new_role": "Removed"},
        "stole": {"new_date": "2029"},
    }
    mark(read_corpus("monday.jsonl"), **changes)
    run("monday.jsonl --corrections edits.csv -o all.jsonl")
    later = {
        "again": "all.jsonl --corrections edits.csv",
        "plain": "monday.csv --corrections edits.csv",
        "added": "tuesday.csv --add-to all.jsonl",
        "afresh": "added.jsonl --topics predicted --given ignore",
        "inside": "all.jsonl --add-to ferry.jsonl",
        "overlapping": "all.jsonl --add-to monday.jsonl",
    }
    for name, command in later.items():
        run(f"{command} -o {name}.jsonl")
        rows = timeline(read_corpus(f"{name}.jsonl"))
        assert ("2031-03-03", "news", "Quake kills five") in rows.values(), name
        assert rows["stole"][:2] == ("2029-01-01", "background"), name
        assert "convicted" not in rows, name
    assert read_corpus("again.jsonl").documents == read_corpus("all.jsonl").documents
    with pytest.raises(CoreflabError, match=r"3 decision\(s\) that would be lost"):
        run("monday.csv -o all.jsonl")
    mark(read_corpus("all.jsonl"), convicted={"new_role": "news"})  # a change of mind
    run("all.jsonl --corrections edits.csv -o all.jsonl")
    assert "convicted" in timeline(read_corpus("all.jsonl"))


def test_an_edit_changes_its_row_and_no_other(desk):
    before = timeline(CARMAKERS)
    changes = {"filed": {"new_date": "2019-10"}, "blamed": {"new_role": "background"}}
    corpus = edited(CARMAKERS, mark(CARMAKERS, **changes))
    after = timeline(corpus)
    assert after.pop("blamed")[1] == "background" and "blamed" not in before
    assert after == before | {"filed": ("2019-10-01", *before["filed"][1:])}
    assert list(after).index("filed") > list(after).index("bought")
    row = make_tables(corpus).events.set_index("trigger").loc["filed"]
    assert (row["date_precision"], row["date_source"]) == ("month", "correction")


def test_a_removed_row_does_not_come_back_in_another_articles_words(desk):
    first = article("a", "Fire {destroyed} Alder Mill yesterday.", date="2025-09-08", topic="t")
    alone = Corpus("c", (first,))
    (first,) = edited(alone, mark(alone, destroyed={"new_role": "remove"})).documents
    again = article("b", "Fire {destroyed} Alder Mill on Sunday.", date="2025-09-07", topic="t")
    assert timeline(Corpus("c", (again,))) and not timeline(Corpus("c", (first, again)))


@pytest.mark.parametrize("change", [{"new_label": "Bo is sworn in"}, {"new_role": "removed"}])
def test_an_edit_leaves_the_row_of_another_event_in_its_sentence(desk, change):
    marked = "Roe {resigned} on Monday and Bo was {sworn} in on Monday."
    corpus = Corpus("c", (article("a", marked, date="2019-11-13"),))
    after = timeline(edited(corpus, mark(corpus, sworn=change)))
    assert after["resigned"] == timeline(corpus)["resigned"]
    assert ("sworn" in after) == ("new_label" in change)


def test_a_file_of_edits_that_has_grown_loses_none(desk):
    last = {"unveiled": {"new_label": "A van"}}
    grown = edited(CARMAKERS, mark(CARMAKERS, filed={"new_role": "removed"}, **last))
    smaller = edited(CARMAKERS, mark(CARMAKERS, **last))
    assert corpus_loss(Path("e.jsonl"), grown, "native", to_be_resolved=True) is None
    write_corpus(grown, "e.jsonl")
    assert "1 decision" in corpus_loss(Path("e.jsonl"), smaller, "native", to_be_resolved=True)


def test_the_later_edit_of_an_event_has_the_last_word_wherever_it_was_made(desk):
    corpus = CARMAKERS
    _, wire, paper, _ = CARMAKERS.documents
    for document, trigger, changes in [
        (wire, "filed", {"new_label": "First", "new_date": "2019-04-29"}),
        (paper, "sought", {"new_label": "Second"}),
        (wire, "filed", {"new_label": "Third"}),
    ]:
        corpus = edited(corpus, mark(Corpus("alone", (document,)), **{trigger: changes}))
        assert timeline(corpus)["filed"] == ("2019-04-29", "news", changes["new_label"])


def test_dates_are_read_as_a_spreadsheet_saves_them(desk):
    mark(CARMAKERS, filed={"new_date": "03/05/2019"})
    with pytest.raises(CoreflabError, match=r"new_date.*--day-first"):
        edited(CARMAKERS, "edits.csv")
    assert timeline(edited(CARMAKERS, "edits.csv", dayfirst=True))["filed"][0] == "2019-05-03"
    book = openpyxl.Workbook()
    typed, rows = {"filed": datetime(2019, 5, 3), "founded": 1932}, rows_of("tables/events.csv")
    book.active.append([*rows[0], "New date"])
    for row in rows:
        book.active.append([*row.values(), typed.get(row["trigger"])])
    book.save("edits.xlsx")
    rows = timeline(edited(CARMAKERS, "edits.xlsx"))
    assert (rows["filed"][0], rows["founded"][0]) == ("2019-05-03", "1932-01-01")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"new_date": "Mar-19"}, "formatted as text"), ({"new_role": "main"}, "`news`, `planned`")],
)
def test_a_mistyped_edit_is_named(desk, change, message):
    with pytest.raises(CoreflabError, match=rf"edits.csv, row \d+: .*{message}"):
        edited(CARMAKERS, mark(CARMAKERS, filed=change))


def test_an_edit_that_finds_no_sentence_or_no_event_is_reported(desk):
    sale, wire, *others = CARMAKERS.documents
    mark(CARMAKERS, filed={"new_role": "removed"})
    with pytest.warns(CoreflabWarning, match=r"1 row.* not changed.*edits.csv, row \d"):
        assert not edited(Corpus("c", (sale, *others)), "edits.csv").rulings()
    wire = edited(Corpus("c", (wire,)), "edits.csv").documents[0]
    with pytest.warns(CoreflabWarning, match="not applied.*'filed' in 'wire'"):
        report_idle_edits(Corpus("c", (replace(wire, mentions=()),)))
