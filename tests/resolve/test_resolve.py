"""`resolve` and `coreflab resolve`, on a real encoder."""

import csv
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from browser_pages import conll_f1_of
from coreflab.cli import app
from coreflab.clustering.chains import components
from coreflab.corpus import (
    Corpus,
    Document,
    Mention,
    chain_numbers,
    load_corpus,
    read_corpus,
    write_corpus,
)
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score_labels
from coreflab.features.encoders import locate_encoder
from coreflab.features.lexical import head_lemmas
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.resolve.model import Resolver

QUAKE = {
    "a": "A strong earthquake struck northern Chile on Tuesday, killing five people.",
    "b": "Five people were killed when a strong quake hit northern Chile on Tuesday.",
}


@pytest.fixture(scope="module")
def fast(small_resolver):
    return small_resolver


@pytest.fixture(scope="module")
def stories():
    """Two look-alike stories of the sample, with their chains."""
    return Corpus("stories", load_corpus("sample").documents[:10])


def relabel(corpus, chain_of):
    """`chain_of` is given a document's number and a mention."""
    documents = (
        replace(d, mentions=tuple(replace(m, chain=chain_of(n, m)) for m in d.mentions))
        for n, d in enumerate(corpus.documents)
    )
    return Corpus(corpus.name, tuple(documents))


def wordings(result):
    return {frozenset((m.document.id, m.text) for m in chain) for chain in result.chains()}


def test_the_weights_that_ship_are_small_and_versioned():
    files = list(WEIGHTS.glob("*.safetensors"))
    assert sum(path.stat().st_size for path in files) < 40e6
    versions = {}
    for path in files:
        with safe_open(path, "pt") as file:
            versions[path.stem] = file.metadata()["format_version"]
    assert versions.pop("version1") == versions.pop("version1-fast") == "1"
    assert versions == {"english": "3", "english_fast": "3", "dutch": "3", "version2": "2"}


def test_plain_text_gets_mentions_and_chains(fast):
    result = resolve(QUAKE, model=fast)
    assert {("a", "earthquake"), ("b", "quake")} in wordings(result)
    assert {("a", "killing"), ("b", "killed")} in wordings(result)
    assert {item.text: item.mention.kind for item in result.corpus.mentions()}["quake"] == "event"
    assert all(0 <= item.mention.confidence <= 1 for item in result.corpus.mentions())
    assert [d.text for d in result.corpus.documents] == list(QUAKE.values())


def test_line_ends_accents_and_emoji_move_offsets_and_nothing_else(fast):
    texts = {name: text.replace("Chile", "Perú") for name, text in QUAKE.items()}
    odd = texts | {"a": "\r\n\r\n  " + unicodedata.normalize("NFD", texts["a"]) + "\r\n\r\n🌍"}
    clean, found = (
        {frozenset(unicodedata.normalize("NFC", m.text) for m in c) for c in chains if len(c) > 1}
        for chains in (resolve(source, model=fast).chains() for source in (texts, odd))
    )
    assert found == clean and len(clean) >= 3


def test_marked_mentions_are_kept_exactly_and_beat_the_lemma_rule(fast, stories):
    first = stories.documents[0]
    awkward = Mention(((1, 6),), "entity", id="with a space", type="x"), first.mentions[0]
    assert first.text[1] == " "
    marked = relabel(stories, lambda *_: None)
    extra = replace(marked.documents[0], id="extra", mentions=(*awkward, awkward[1])[::-1])
    source = relabel(Corpus("c", (*marked.documents, extra)), lambda *_: None)
    found = resolve(source, model=fast).corpus
    bare = [replace(item.mention, chain=None, confidence=None) for item in found.mentions()]
    assert bare == [item.mention for item in source.mentions()]

    key, lemmas = chain_numbers(stories.mentions()), head_lemmas(stories.mentions())
    rule = [f"{m.document.topic} {x}" for m, x in zip(stories.mentions(), lemmas, strict=True)]
    response = chain_numbers(found.mentions())[: len(key)]
    assert score_labels(key, response).conll_f1 > score_labels(key, rule).conll_f1 + 0.02


def test_types_ids_and_the_order_of_documents_change_nothing(fast, stories):
    def untyped(d):
        return replace(d, mentions=tuple(replace(m, type=None) for m in d.mentions), topic=None)

    source = relabel(stories, lambda *_: None)
    other = Corpus("c", tuple(map(untyped, source.documents[::-1])))
    results = [resolve(c, model=fast, topics="predicted") for c in (source, other)]
    assert wordings(results[0]) == wordings(results[1])


def test_one_kind_alone_gains_no_mentions_of_the_other(fast, stories):
    events = (
        replace(d, mentions=tuple(m for m in d.mentions if m.kind == "event"))
        for d in stories.documents
    )
    result = resolve(Corpus("c", tuple(events)), model=fast, given="ignore")
    assert len(result.corpus.mentions()) == len(stories.mentions("event"))
    assert len(result.chains()[0]) >= 3


@pytest.fixture(scope="module")
def partly(stories):
    """Two documents have chains, under ids of their own; one is an id that `resolve` would give."""
    big = stories.documents[0].mentions[1].chain
    return relabel(
        stories,
        lambda n, m: None if n > 1 else "event-1" if (n, m.chain) == (0, big) else f"{n} {m.chain}",
    )


def test_given_chains_keep_their_ids_and_stay_apart(fast, partly):
    found = resolve(partly, model=fast).corpus.mentions()
    pairs = [(a.mention, b.mention) for a, b in zip(partly.mentions(), found, strict=True)]
    assert all(before == after for before, after in pairs if before.chain)
    given = {before.chain for before, _ in pairs} - {None}
    new = {after.chain for before, after in pairs if before.chain is None}
    assert new & given and new - given
    # Were a new chain named event-1 too, it would reach into the other story.
    assert len({m.document.topic for m in found if m.mention.chain == "event-1"}) == 1


def test_given_chains_merge_when_allowed_and_are_never_split(fast, partly):
    with pytest.warns(CoreflabWarning, match=r"given chain\(s\) were merged: '"):
        found = resolve(partly, model=fast, given="merge").corpus.mentions()
    pairs = zip(partly.mentions(), found, strict=True)
    moves = {(a.mention.chain, b.mention.chain) for a, b in pairs if a.mention.chain}
    before, after = map(set, zip(*moves, strict=True))
    assert len(moves) == len(before) > len(after) and after < before


@pytest.mark.filterwarnings("ignore:.* given chain")
def test_chains_that_are_complete_inside_documents_are_joined_only_across_them(fast, stories):
    source = relabel(stories, lambda number, mention: f"{number} {mention.chain}")
    found = resolve(source, model=fast, given="across").corpus
    for before, after in zip(source.documents, found.documents, strict=True):
        numbers = (chain_numbers(Corpus("c", (d,)).mentions()) for d in (before, after))
        assert next(numbers) == next(numbers)
    key, start, end = (chain_numbers(c.mentions()) for c in (stories, source, found))
    assert score_labels(key, end).conll_f1 > score_labels(key, start).conll_f1 + 0.1


@pytest.mark.parametrize(("kind", "topics"), [("event", 1), ("entity", 2)])
def test_a_given_event_joins_two_predicted_topics(fast, kind, topics):
    mentions = (Mention(((2, 7),), kind, "same"),)
    texts = "A quake hit Chile.", "A shock left thousands homeless."
    source = Corpus("c", tuple(Document(text, text, mentions) for text in texts))
    found = resolve(source, model=fast, given="merge").corpus
    assert len({document.topic for document in found.documents}) == topics


def test_a_corpus_that_is_all_labelled_is_unchanged_and_says_so(fast, stories):
    with pytest.warns(CoreflabWarning, match="--given ignore"):
        assert resolve(stories, model=fast).corpus == stories


def test_suggestions_are_ranked_new_and_mostly_right(fast, stories, partly):
    result = resolve(partly, model=fast)
    rows = {(m.document.id, m.mention.spans): row for row, m in enumerate(partly.mentions())}
    links = np.array(
        [
            [rows[m.document.id, m.mention.spans] for m in (s.left, s.right)]
            for s in result.suggestions
        ]
    )
    scores = [suggestion.score for suggestion in result.suggestions]
    assert scores == sorted(scores, reverse=True) and scores[-1] >= 0.25
    units, key = (np.array(chain_numbers(corpus.mentions())) for corpus in (partly, stories))
    assert len(set(components(units[links], units.max() + 1))) == units.max() + 1 - len(links)
    right = np.equal(*key[links].T)
    assert right[:20].mean() > 0.6 > right[-20:].mean()
    # Among them are two given chains that it was not allowed to merge.
    assert not all(suggestion.linked for suggestion in result.suggestions[:30])


@pytest.mark.parametrize(
    "texts", [{}, {"a": ""}, {"a": " \n\t"}, {"a": "...", "b": "\u200b"}, {"a": "The."}], ids=repr
)
def test_documents_with_nothing_to_find(fast, texts, tmp_path):
    result = resolve(texts, model=fast)
    assert [d.id for d in result.corpus.documents] == list(texts)
    assert all(len(chain) == 1 for chain in result.chains()) and result.suggestions == []


def test_duplicates_are_linked_mention_for_mention(fast):
    result = resolve({"a": QUAKE["a"], "empty": "", "copy": QUAKE["a"]}, model=fast)
    one, nothing, other = (d.mentions for d in result.corpus.documents)
    assert one == other and len(one) >= 4 and nothing == ()
    assert len({mention.chain for mention in one}) == len(one)


def test_detection_is_for_documents_without_mentions_and_can_be_turned_off(fast):
    marked = Document("a", QUAKE["a"], (Mention(((9, 19),), "event", "mine"),))
    source = Corpus("c", (marked, Document("b", QUAKE["b"])))
    first, second = resolve(source, model=fast).corpus.documents
    assert first.mentions == marked.mentions and "mine" in {m.chain for m in second.mentions}
    assert (
        not resolve(source, model=fast, detect=False, given="ignore").corpus.documents[1].mentions
    )


def test_a_long_document_without_full_stops_is_read_to_its_end(fast):
    text = " and ".join([QUAKE["a"].rstrip(".")] * 450)
    result = resolve({"long": text}, model=fast)
    mentions = result.corpus.mentions()
    assert len(mentions) > 2000 and mentions[-1].mention.end > len(text) - 30


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (QUAKE["a"], {}, "texts under their ids"),
        ([7], {}, "Give a list of texts"),
        (Corpus("c", (Document("a", ""),) * 2), {}, "Two documents have the id 'a'"),
        (QUAKE, {"given": "join"}, "choose from keep, across, merge, ignore"),
        (QUAKE, {"model": "nowhere.safetensors"}, "neither a file nor a run's id"),
        (QUAKE, {"model": __file__}, "Cannot read the resolver"),
        (QUAKE, {"model": "x", "fast": True}, "Give one of them"),
    ],
)
def test_bad_arguments_are_named(source, options, message):
    with pytest.raises(CoreflabError, match=message):
        resolve(source, **options)


@pytest.mark.parametrize(
    ("tensors", "metadata", "message"),
    [
        ({}, {"format_version": "4"}, "format version 4.*upgrade"),
        ({"probe": lambda t: -t}, {}, "not the one.*--encoder"),
        ({"rarity": lambda t: t[:5]}, {}, "damaged"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, tensors, metadata, message):
    with safe_open(WEIGHTS / "english_fast.safetensors", "pt") as file:
        metadata, saved = (
            file.metadata() | metadata,
            load_file(WEIGHTS / "english_fast.safetensors"),
        )
    saved |= {name: change(saved[name]) for name, change in tensors.items()}
    save_file(saved, tmp_path / "model", metadata=metadata)
    with pytest.raises(CoreflabError, match=message):
        Resolver.load(tmp_path / "model")


def command(*arguments):
    return CliRunner().invoke(app, ["resolve", *map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_chains_a_page_and_suggestions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/=a.txt").write_text(QUAKE["a"], "utf-16")
    (tmp_path / "in/b.txt").write_text("=" + QUAKE["b"], "utf-8-sig")
    outputs = "-o", "new/out.jsonl", "--html", "out.html", "--suggest", "out.csv"
    outputs += "--suggest-rows", "99"
    assert "**struck**" in command("in", "--fast", *outputs).stdout
    found = read_corpus("new/out.jsonl")
    assert found.documents[0].text == QUAKE["a"] and found.mentions()[0].mention.confidence
    assert "earthquake" in (tmp_path / "out.html").read_text()
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    (row,) = (r for r in rows if {r["mention_1"], r["mention_2"]} == {"earthquake", "quake"})
    marked = QUAKE["a"].replace("earthquake", "[[earthquake]]")
    assert marked in (row["sentence_1"], row["sentence_2"])
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert {path.name for path in tmp_path.iterdir()} == {"in", "new", "out.html", "out.csv"}


def test_tables_and_a_page_go_into_a_new_folder(tmp_path, stories):
    write_corpus(stories, tmp_path / "in.jsonl")
    out = tmp_path / "out"
    outputs = "--tables", out, "--html", out / "chains.html"
    command(tmp_path / "in.jsonl", "--fast", "--given", "across", *outputs)
    names = {"stories", "events", "entities", "mentions", "articles", "chains"}
    assert {path.stem for path in out.iterdir()} == names
    assert "A car ferry ran aground on Skerrow Reef" in (out / "events.csv").read_text()


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
def test_ignored_chains_are_the_pages_key(tmp_path, stories):
    write_corpus(stories, tmp_path / "in.csv")
    outputs = "-o", tmp_path / "out.jsonl", "--html", tmp_path / "out.html"
    command(tmp_path / "in.csv", "--fast", "--given", "ignore", *outputs)
    sides = (read_corpus(tmp_path / name).mentions("event") for name in ("in.csv", "out.jsonl"))
    expected = score_labels(*map(chain_numbers, sides)).conll_f1
    assert conll_f1_of((tmp_path / "out.html").read_text()) == pytest.approx(expected)
    assert 0.5 < expected < 1


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([], "Name a file to write"),
        (["--html", "a.txt"], "never overwritten"),
        (["-o", "x.jsonl", "--html", "./x.jsonl"], "the same file"),
        (["-o", "x.pdf"], "Cannot tell from its extension"),
        (["--suggest", "a.txt/x.csv"], "not a folder"),
        (["--html", "."], "it is a folder"),
        (["--tables", "a.txt"], "not a folder"),
        (["--tables", "out", "--html", "out"], "it is a folder"),
        (["--tables", "out", "-o", "out/mentions.csv"], "the same file"),
    ],
)
def test_outputs_are_checked_before_any_work(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Text.")
    with pytest.raises(CoreflabError, match=message):
        command("a.txt", "--model", "never loaded", *outputs)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Text."]


def test_a_model_whose_encoder_is_elsewhere_is_told_where(fast, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    located = locate_encoder(fast.settings.encoder)
    located.load_model().save_pretrained("copy")
    located.load_tokenizer().save_pretrained("copy")
    monkeypatch.setattr(fast.settings, "encoder", "/their/models/bert-base-cased")
    fast.save(tmp_path / "model")
    texts = {"a": "A strong earthquake struck Chile.", "b": "A strong quake struck Chile."}
    with pytest.raises(CoreflabError, match=r"(?s)there is no folder.*--encoder FOLDER"):
        resolve(texts, model="model")
    result = resolve(texts, model="model", encoder="copy")
    assert result.chains() and wordings(result) == wordings(resolve(texts, model=fast))
    with pytest.raises(CoreflabError, match="kind is 'events'"):
        result.chains("events")
