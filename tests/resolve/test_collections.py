"""From day to day, a collection keeps its decisions, and its stories and chains stay right."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coreflab.corpus import read_corpus
from coreflab.corpus.io.cells import guard, unguard
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.resolve.collection.languages import detect_language
from resolved import chain_of, places, rows_of, stories, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")

GERMAN = (
    "Ein starkes Erdbeben hat am Dienstag die Insel Skerrow erschüttert. Fünf Menschen starben."
)
DUTCH = "Een zware aardbeving trof dinsdag het eiland Skerrow. Vijf mensen kwamen om het leven."


def is_obeyed(collection, corrections):
    chain_at = {
        (item.document.id, str(item.mention.start), str(item.mention.end)): item.mention.chain
        for item in read_corpus(collection).mentions()
    }

    def holds(row):
        one, other = (
            chain_at[row[f"document_{n}"], row[f"start_{n}"], row[f"end_{n}"]] for n in "12"
        )
        return (one == other) == (row["decision"] == "same")

    return all(map(holds, rows_of(corrections)))


@pytest.mark.parametrize("prefix", ["", "different-"])
def test_every_decision_holds_in_every_later_run(run, prefix):
    weeks = [f"{prefix}week1.csv", f"{prefix}week2.csv"]
    run("tuesday.csv --add-to monday.jsonl -o all.jsonl")
    assert not is_obeyed("all.jsonl", weeks[0])
    run(f"all.jsonl --corrections {weeks[0]} -o w1.jsonl")
    run(f"w1.jsonl --corrections {weeks[1]} -o w2.jsonl")
    run("ferry.csv --add-to w2.jsonl -o added.jsonl")
    run("w2.jsonl --given ignore -o afresh.jsonl")
    run("w2.jsonl --given merge -o merged.jsonl")
    run("w2.jsonl --add-to ferry.jsonl -o inside.jsonl")
    run("w2.jsonl --add-to monday.jsonl -o overlapping.jsonl")
    for name in ("w2", "added", "afresh", "merged", "inside", "overlapping"):
        assert all(is_obeyed(f"{name}.jsonl", week) for week in weeks), name
        assert len(read_corpus(f"{name}.jsonl").decisions()) == 2


def test_a_person_may_change_their_mind(run):
    run("monday.jsonl --corrections week1.csv -o w1.jsonl")
    write_rows("again.csv", [row | {"decision": "different"} for row in rows_of("week1.csv")])
    with pytest.warns(CoreflabWarning, match="reverses the stored decision on 'the island"):
        run("w1.jsonl --corrections again.csv -o w1.jsonl")
    assert is_obeyed("w1.jsonl", "again.csv")
    assert [decision.is_same for decision in read_corpus("w1.jsonl").decisions()] == [False]


def test_a_row_whose_words_are_gone_is_reported_and_not_applied(run):
    run("stale-articles.csv -o plain.jsonl")
    with pytest.warns(CoreflabWarning, match="1 correction.* not applied.*stale-check.csv, row 2"):
        run("stale-articles.csv --corrections stale-check.csv -o out.jsonl")
    assert read_corpus("out.jsonl").documents == read_corpus("plain.jsonl").documents


def test_a_row_is_not_applied_to_other_articles_with_its_ids_and_words(run):
    def write(name, *places):
        texts = (f"Police arrested a man in {place} on Monday." for place in places)
        write_rows(name, [{"id": number, "text": text} for number, text in enumerate(texts, 1)])

    write("first.csv", "Leeds", "central Leeds")
    write("second.csv", "Oslo", "Chile")
    run("first.csv --suggest check.csv --suggest-rows 99")
    rows = [row for row in rows_of("check.csv") if row["mention_1"] == "arrested"]
    write_rows("marks.csv", [rows[0] | {"decision": "same"}])
    with pytest.warns(CoreflabWarning, match="not applied"):
        run("second.csv --corrections marks.csv -o k.jsonl")
    assert not read_corpus("k.jsonl").decisions()
    run("first.csv --add-to k.jsonl --corrections marks.csv -o k.jsonl")
    (decision,) = read_corpus("k.jsonl").decisions()
    assert {place.document for place in decision.pair} == {"1_2", "2_2"}


def test_a_decision_moves_to_a_twin_with_other_spacing(run):
    write_rows(
        "spaced.csv", [r | {"text": r["text"].replace(" s", "  s")} for r in rows_of("monday.csv")]
    )
    run("spaced.csv --suggest check.csv --suggest-rows 99")
    (row,) = (
        r for r in rows_of("check.csv") if {r["mention_1"], r["mention_2"]} == {"killing", "died"}
    )
    write_rows("marks.csv", [row | {"decision": "different"}])
    run("spaced.csv --corrections marks.csv -o spaced.jsonl")
    run("spaced.jsonl --add-to monday.jsonl -o monday.jsonl")
    assert is_obeyed("monday.jsonl", "different-week1.csv")


def test_decisions_that_contradict_a_chain_are_reported(run):
    with pytest.warns(CoreflabWarning, match="'event-1' contradicts.*contradiction.csv, row 3"):
        run("monday.jsonl --corrections contradiction.csv -o out.jsonl")
    assert is_obeyed("out.jsonl", "contradiction.csv")


def test_rows_are_found_by_their_words_when_a_spreadsheet_has_changed_their_ids(run):
    run("ids-monday.csv -o k.jsonl")
    run("ids-tuesday.csv --add-to k.jsonl -o k.jsonl")
    run("k.jsonl --corrections ids-check-after-excel.csv -o k.jsonl")
    found = read_corpus("k.jsonl")
    assert [document.id for document in found.documents] == ["1", "2", "3", "1_2", "2_2"]
    assert [decision.right.document for decision in found.decisions()] == ["1_2", "1_2", "2"]
    assert chain_of(found, "2", "[died]") != chain_of(found, "1_2", "[buried]")


def test_two_results_share_no_chain_or_story_by_its_number(run):
    run("ferry.jsonl --add-to monday.jsonl -o both.jsonl")
    monday, ferry, both = map(read_corpus, ("monday.jsonl", "ferry.jsonl", "both.jsonl"))
    assert places(both) == places(monday) | places(ferry)
    assert stories("both.jsonl") == ["12", "3", "9"]
    assert [d.mentions for d in both.documents[:3]] == [d.mentions for d in monday.documents]


def test_two_results_are_linked_where_they_report_the_same(run):
    run("tuesday.csv -o tuesday.jsonl")
    run("tuesday.jsonl --add-to monday.jsonl -o both.jsonl")
    monday, both = read_corpus("monday.jsonl"), read_corpus("both.jsonl")
    assert stories("both.jsonl") == ["124", "35"]
    assert [d.mentions for d in both.documents[:3]] == [d.mentions for d in monday.documents]
    first, *_, fourth, _ = (document.id for document in both.documents)
    assert chain_of(both, first, "[earthquake]") == chain_of(both, fourth, "[earthquake]")


def test_another_text_under_the_same_title_and_url_is_another_article(run):
    run("briefing-monday.csv -o k.jsonl")
    for _ in range(2):
        run("briefing-tuesday.csv --add-to k.jsonl -o k.jsonl")
        assert len(read_corpus("k.jsonl").documents) == 2


def test_a_section_is_a_column_and_no_story(run):
    run("sections.jsonl -o s.jsonl")
    assert stories("s.jsonl") == ["12", "3"]
    run("sections-tuesday.jsonl --add-to s.jsonl -o s.jsonl --tables out")
    assert stories("s.jsonl") == ["124", "35"]
    assert {row["topic"] for row in rows_of("out/articles.csv")} == {"World"}


def test_topics_are_stories_where_the_user_says_so(run):
    run("sections.jsonl --topics given -o s.jsonl")
    run("sections-tuesday.jsonl --topics given --add-to s.jsonl -o s.jsonl")
    assert {document.topic for document in read_corpus("s.jsonl").documents} == {"World"}
    run("s.jsonl --topics predicted --given ignore -o cured.jsonl")
    assert stories("cured.jsonl") == ["124", "35"]
    rows = zip(rows_of("monday.csv"), ["1", "2", ""], strict=True)
    write_rows("mine.csv", [row | {"Topic": topic} for row, topic in rows])
    run("mine.csv --topics given -o mine.jsonl")
    assert [document.topic for document in read_corpus("mine.jsonl").documents] == ["1", "2", "t1"]
    with pytest.raises(CoreflabError, match="has a `topic`"):
        run("monday.csv --topics given -o none.jsonl")


def test_each_language_goes_to_its_model_or_is_marked(run, desk):
    english = rows_of("monday.csv")[0]["text"]
    quoting = (
        f'{english} {english} She said: "В следующем году мы построим новую гавань." {english}'  # noqa: RUF001
    )
    texts = {"en": english, "short": "A storm hit Leeds.", "ru": quoting, "nl": DUTCH, "de": GERMAN}
    write_rows("mixed.csv", [{"id": name, "text": text} for name, text in texts.items()])
    with pytest.warns(CoreflabWarning, match="1 of 5 .* unresolved.*'de'"):
        printed = run("mixed.csv -o all.jsonl --tables out").stdout
    run("tuesday.csv --add-to all.jsonl -o all.jsonl --tables out")
    *read, dutch, german = read_corpus("all.jsonl").documents[:5]
    assert [d.language for d in (*read, dutch, german)] == ["en", "en", "en", "nl", "de"]
    assert not german.mentions and all(document.mentions for document in (*read, dutch))
    assert not {m.chain for m in dutch.mentions} & {m.chain for d in read for m in d.mentions}
    assert dutch.topic not in {document.topic for document in read}
    marks = {row["article_id"]: row["unresolved"] for row in rows_of("out/articles.csv")}
    assert [name for name in marks if marks[name]] == ["de"] and "1 of them" in printed
    write_rows("again.csv", [{"text": GERMAN}])
    for source in ("all.jsonl", "again.csv --add-to all.jsonl"):
        with pytest.warns(CoreflabWarning, match="1 document.* are read as 'en'"):
            run(f"{source} --language en -o forced.jsonl")
        still_dutch, forced = read_corpus("forced.jsonl").documents[3:5]
        assert forced.mentions and forced.unresolved is None and still_dutch == dutch


def test_no_cell_is_a_formula_for_a_spreadsheet_that_splits_at_semicolons(run, desk):
    run("semicolon.csv --tables out")
    for path in (desk / "out").iterdir():
        for delimiter in ",;":
            rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
            assert not any(cell.startswith("=") for row in rows for cell in row)


@given(st.text("a;'\"=-@ "))
def test_a_guarded_cell_reads_back(cell):
    assert unguard(guard(cell)) == cell
    assert not any(part.lstrip('"').startswith(tuple("=-@")) for part in guard(cell).split(";")[1:])


@pytest.mark.parametrize("odd", ["\x00", "\ud83d"])
def test_suggestions_read_back_whatever_the_articles_hold(run, desk, odd):
    text = (desk / "nul.jsonl").read_text().replace("\\u0000", json.dumps(odd)[1:-1])
    (desk / "odd.jsonl").write_text(text)
    run("odd.jsonl --suggest n.csv --suggest-rows 99")
    rows = [row | {"decision": "different"} for row in rows_of("n.csv")]
    assert b"\x00" not in (desk / "n.csv").read_bytes()
    write_rows("n.csv", rows)
    run("odd.jsonl --corrections n.csv --suggest n.csv -o out.jsonl")
    assert len(read_corpus("out.jsonl").decisions()) == len(rows) > 3


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("Angela Merkel met Olaf Scholz in Berlin.", {"en", None}),
        ("Tres muertos y dos heridos en Madrid.", {"es"}),
        ("Een zware aardbeving trof dinsdag Chili.", {"nl"}),
        ("智利北部周二发生强烈地震。", {"zh"}),
        ("...", {None}),
    ],
)
def test_a_single_sentence_has_its_language_or_none_whatever_its_names(text, languages):
    assert detect_language(text, ["en", "nl"]) in languages
