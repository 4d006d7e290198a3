"""A collection that grows: added articles, corrections, and a run that was interrupted."""

import weakref
from dataclasses import replace

import openpyxl
import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.corpus import Corpus, Document, load_corpus, read_corpus, write_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.features.names import pronoun
from coreflab.resolve import resolve
from coreflab.resolve.read.analysis import Analyser, Analysis
from resolved import places, rows_of, write_rows

COLUMNS = ["kind", "document_1", "start_1", "end_1", "document_2", "start_2", "end_2", "decision"]
OTHER_STORY = Document("other", "Ivan Petrov won the chess title after a queen sacrifice.")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(monkeypatch):
    """The ids of the documents that went through the encoder."""
    ids, analyse = [], Analyser.__call__

    def noting(self, document):
        ids.append(document.id)
        return analyse(self, document)

    monkeypatch.setattr(Analyser, "__call__", noting)
    return ids


@pytest.fixture(scope="module")
def articles():
    return text_only(load_corpus("sample").documents[:10])


@pytest.fixture(scope="module")
def result(small_resolver, articles):
    return resolve(articles, model=small_resolver, cache=False)


def decided(left, right, decision):
    sides = [(item.document.id, item.mention.start, item.mention.end) for item in (left, right)]
    return dict(zip(COLUMNS, [left.mention.kind, *sides[0], *sides[1], decision], strict=True))


def chain_now(corpus, item):
    place = item.document.id, item.mention.spans, item.mention.kind
    (chain,) = {
        other.mention.chain
        for other in corpus.mentions()
        if (other.document.id, other.mention.spans, other.mention.kind) == place
    }
    return chain


def test_added_articles_join_stories_and_chains_and_nothing_old_moves(
    small_resolver, articles, read
):
    late, *early = articles.documents
    true_stories = {document.id: document.topic for document in load_corpus("sample").documents}
    early = [replace(document, topic=true_stories[document.id]) for document in early]
    write_corpus(Corpus("c", tuple(early)), "early.jsonl")
    command("early.jsonl", "--topics", "given", "-o", "old.jsonl")
    old = read_corpus("old.jsonl")
    read.clear()
    again = replace(early[0], id="under another id", text=early[0].text + "\n")
    with pytest.warns(CoreflabWarning, match="1 article.* not added again"):
        new = Corpus("new", (late, again, OTHER_STORY))
        *kept, joined, alone = resolve(
            new, model=small_resolver, add_to="old.jsonl"
        ).corpus.documents
    assert tuple(kept) == old.documents and sorted(read) == sorted([late.id, "other"])
    old_chains = {item.mention.chain for item in old.mentions()}
    old_stories = {document.topic for document in kept}
    assert joined.topic in old_stories and alone.topic not in old_stories
    assert len({m.chain for m in joined.mentions if m.kind == "event"} & old_chains) >= 2
    assert not {m.chain for m in alone.mentions} & old_chains


def test_without_the_cache_only_the_stories_that_grow_are_read_again(small_resolver, result, read):
    taken_id = replace(OTHER_STORY, id=result.corpus.documents[0].id)
    with pytest.warns(CoreflabWarning, match="had the id of another text"):
        grown = resolve(Corpus("new", (taken_id,)), model=small_resolver, add_to=result.corpus)
    assert read == [f"{taken_id.id}_2"] and grown.corpus.documents[:-1] == result.corpus.documents


def test_only_one_storys_vectors_are_in_memory(small_resolver, articles, monkeypatch):
    vectors, others_alive = [], []
    load, score = Analysis.from_arrays, small_resolver.score_story

    def noting(document, arrays):
        vectors.extend(
            (document.id, weakref.ref(each)) for each in arrays.values() if each.ndim > 1
        )
        return load(document, arrays)

    def looking(story, candidate_of):
        alive = {name for name, reference in vectors if reference() is not None}
        others_alive.append(alive - {analysis.document.id for analysis in story})
        return score(story, candidate_of)

    monkeypatch.setattr(Analysis, "from_arrays", noting)
    monkeypatch.setattr(type(small_resolver), "score_story", staticmethod(looking))
    resolve(Corpus("two", (*articles.documents[:3], OTHER_STORY)), model=small_resolver)
    assert vectors and len(others_alive) > 1 and not any(others_alive)


def test_an_interrupted_run_resumes(small_resolver, articles, result, read, monkeypatch):
    analyse = Analyser.__call__

    def interrupted(self, document):
        if len(read) == 4:
            raise KeyboardInterrupt
        return analyse(self, document)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Analyser, "__call__", interrupted)
        resolve(articles, model=small_resolver)
    assert resolve(articles, model=small_resolver).corpus == result.corpus
    assert sorted(read) == sorted(document.id for document in articles.documents)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(
    small_resolver, articles, result, tmp_path
):
    (tmp_path / "home").write_text("A file where the folder should be.")
    with pytest.warns(CoreflabWarning, match="cannot be resumed"):
        assert resolve(articles, model=small_resolver).corpus == result.corpus


@pytest.mark.filterwarnings("ignore:.* given chain", "ignore:.* not added again")
@pytest.mark.parametrize("start", ["text", "output", "add_to"])
def test_corrections_are_obeyed(small_resolver, articles, result, start):
    largest, second, third, *_ = result.chains("entity")
    split, joined = (largest[0], largest[-1]), (second[0], third[0])
    write_rows("marks.csv", [decided(*split, " Different"), decided(*joined, "same")])
    source = result.corpus if start == "output" else articles
    earlier = result.corpus if start == "add_to" else None
    found = resolve(source, model=small_resolver, corrections="marks.csv", add_to=earlier)
    assert len({chain_now(found.corpus, item) for item in split}) == 2
    assert len({chain_now(found.corpus, item) for item in joined}) == 1
    events = [Corpus("c", c.documents) for c in (result.corpus, found.corpus)]
    before, after = ({c for c in places(corpus) if min(c)[2] == "event"} for corpus in events)
    assert before == after
    apart = {chain_now(found.corpus, item) for item in split}
    assert not any(
        {s.left.mention.chain, s.right.mention.chain} == apart for s in found.suggestions
    )


def test_corrections_stay_when_articles_are_added(small_resolver, articles, result):
    one, *_, other = result.chains("event")[0]
    write_rows("marks.csv", [decided(one, other, "different")])
    corrected = resolve(articles, model=small_resolver, corrections="marks.csv").corpus
    follow_up = Document("new", one.sentence + " " + other.sentence)
    grown = resolve(Corpus("c", (follow_up,)), model=small_resolver, add_to=corrected).corpus
    assert chain_now(grown, one) != chain_now(grown, other)


def test_contradictions_and_lost_mentions_are_reported_by_row(small_resolver, articles, result):
    a, b, c = (chain[0] for chain in result.chains("event")[:3])
    rows = [decided(a, b, "same"), decided(b, c, "same"), decided(a, c, "different")]
    write_rows("marks.csv", [*rows, rows[0] | {"start_1": 9999}])
    with pytest.warns(CoreflabWarning) as caught:
        found = resolve(articles, model=small_resolver, corrections="marks.csv").corpus
    contradiction, lost = (str(w.message) for w in caught if w.category is CoreflabWarning)
    assert "row 5" in lost and "row 3" in contradiction and "row 4" in contradiction
    assert chain_now(found, a) == chain_now(found, b) != chain_now(found, c)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decision": "maybe"}, "row 2.*`same`, `different` or nothing"),
        ({"start_1": ""}, "start_1 must hold one number"),
        ({"kind": "thing"}, "`event` or `entity`"),
    ],
)
def test_a_mistyped_row_is_named(articles, result, change, message):
    write_rows("marks.csv", [decided(*result.chains()[0][:2], "same") | change])
    with pytest.raises(CoreflabError, match=message):
        resolve(articles, corrections="marks.csv", model="never loaded")


def test_a_long_list_goes_on_to_the_other_links_with_the_least_useful_last(result):
    result.write_suggestions("short.csv")
    result.write_suggestions("out.csv", rows=10_000)
    short, rows = rows_of("short.csv"), rows_of("out.csv")
    assert len(rows) >= len(result.suggestions) > 50 > len(short) and rows[: len(short)] == short
    assert not any(row["decision"] for row in rows)
    top, bottom = rows[:15], rows[-15:]
    assert not any(pronoun(row[f"mention_{side}"]) for row in top for side in "12")
    doubt = [sum(abs(float(row["score"]) - 0.5) for row in part) for part in (top, bottom)]
    assert doubt[0] < doubt[1] / 2


def command(*arguments):
    arguments = ["resolve", "--fast", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("saved_as", ["csv", "semicolons", "xlsx"])
def test_a_marked_file_goes_back_in_and_keeps_its_marks(articles, saved_as):
    write_corpus(articles, "in.jsonl")
    command("in.jsonl", "--suggest", "marks.csv", "--suggest-rows", "99")
    rows = [row | {"my note": ""} for row in rows_of("marks.csv")]
    marked = next(row for row in rows if row["linked"] == "yes")
    marked |= {"decision": "different", "my note": "checked"}
    write_rows("marks.csv", rows, "utf-16", delimiter=";" if saved_as == "semicolons" else ",")
    if saved_as == "xlsx":
        book = openpyxl.Workbook()
        for values in (rows[0], *(row.values() for row in rows)):
            book.active.append([int(value) if value.isdecimal() else value for value in values])
        book.save("marks.xlsx")
    with pytest.raises(CoreflabError, match=r"would be lost.*--corrections"):
        command("in.jsonl", "--suggest", "marks.csv")
    marks = "marks.xlsx" if saved_as == "xlsx" else "marks.csv"
    command("in.jsonl", "--suggest", "marks.csv", "--corrections", marks, "-o", "out.jsonl")
    assert [row for row in rows_of("marks.csv") if row["decision"]] == [marked]
    chain_at = {
        (item.document.id, str(item.mention.start), str(item.mention.end)): item.mention.chain
        for item in read_corpus("out.jsonl").mentions(marked["kind"])
    }
    sides = (tuple(marked[f"{name}_{n}"] for name in ("document", "start", "end")) for n in "12")
    assert len({chain_at[side] for side in sides}) == 2


def test_a_collection_grows_in_place_and_is_protected_from_other_outputs(articles):
    write_corpus(Corpus("c", articles.documents[:3]), "first.jsonl")
    write_corpus(Corpus("c", articles.documents[3:5]), "second.jsonl")
    with pytest.raises(CoreflabError, match="no earlier result"):
        command("second.jsonl", "--add-to", "first.jsonl", "-o", "all.jsonl")
    command("first.jsonl", "-o", "all.jsonl")
    with pytest.raises(CoreflabError, match="would replace"):
        command("second.jsonl", "--add-to", "all.jsonl", "--html", "all.jsonl")
    command("second.jsonl", "--add-to", "all.jsonl", "-o", "all.jsonl")
    assert [d.id for d in read_corpus("all.jsonl").documents] == [
        d.id for d in articles.documents[:5]
    ]


def test_only_the_same_text_from_the_same_place_is_there_already(small_resolver):
    first = replace(OTHER_STORY, title="Petrov wins", url="https://example.org/chess")
    earlier = resolve(Corpus("old", (first,)), model=small_resolver).corpus
    updated = replace(first, id="updated", text=f"{first.text} Updated at noon.")
    copy = replace(first, id="copy", url="https://example.com/chess")
    new = Corpus("new", (updated, copy, Document("bare", first.text)))
    with pytest.warns(CoreflabWarning, match=r"1 article\(s\) are in old already"):
        grown = resolve(new, model=small_resolver, add_to=earlier).corpus
    assert [document.id for document in grown.documents] == ["other", "updated", "copy"]
