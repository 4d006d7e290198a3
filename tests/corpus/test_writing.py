"""Round trips, and written files as other programs read them."""

import csv
import io
import json
import re
import unicodedata
import warnings
from collections import Counter, defaultdict

import conllu
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scorch.conll import parse_file
from udtools import Validator

from coreflab.corpus import Corpus, Document, Mention, load_corpus, read_corpus, write_corpus
from coreflab.errors import CoreflabError, CoreflabWarning

AWKWARD = ["=1+1", "-", "_", "#", "(1)", "|", '"', "'", "'=", "12", "12.0", "NA", "😀", "e\u0301"]
WORDS = st.sampled_from([*AWKWARD, "it", "it", "storm", "∅", "a,b;c", "%20"])
NAMES = st.sampled_from([*AWKWARD, "a b", "a-b", "1E+20", "#end document", "x[1/2]", "%20", "é"])
NAMES = NAMES.filter(lambda name: unicodedata.is_normalized("NFC", name))


@st.composite
def documents(draw, name):
    text, tokens, sentences = "", [], []
    for sentence in draw(st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=3)):
        start = len(text)
        for word in sentence:
            tokens.append((len(text), len(text) + len(word)))
            text += word + draw(st.sampled_from([" ", " ", "", "\n", "\t ", "\u2028"]))
        sentences.append((start, tokens[-1][1]))
    mentions = []
    for _ in range(draw(st.integers(0, 6))):
        index = st.integers(0, len(tokens) - 1)
        a, b, c, d = sorted(draw(st.lists(index, min_size=4, max_size=4)))
        parts = [(a, b), (c, d)] if c > b + 1 and draw(st.booleans()) else [(b, c)]
        spans = tuple((tokens[first][0], tokens[last][1]) for first, last in parts)
        kind = draw(st.sampled_from(["event", "entity"]))
        chain = draw(st.sampled_from(["c", "c", "12", "12.0", None]) | NAMES)
        head = draw(st.sampled_from([None, tokens[parts[0][1]]]))
        mentions.append(Mention(spans, kind, chain, type=draw(st.none() | NAMES), head=head))
    return Document(
        name,
        text,
        tuple(sorted(mentions, key=lambda mention: mention.spans)),
        topic=draw(st.none() | NAMES),
        split=draw(st.sampled_from([None, "train", "test"])),
        tokens=tuple(tokens),
        sentences=tuple(sentences),
    )


@st.composite
def corpora(draw):
    names = draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))
    return Corpus("corpus", tuple(draw(documents(name)) for name in names))


def round_trip(corpus, path):
    """The corpus read back, and what writing it warned of."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        write_corpus(corpus, path)
    with warnings.catch_warnings(action="ignore"):
        return read_corpus(path), "\n".join(str(warning.message) for warning in caught)


def partition(corpus, describe):
    chains = defaultdict(list)
    for number, item in enumerate(corpus.mentions()):
        chains[item.mention.kind, item.mention.chain or number].append(describe(item))
    return Counter(tuple(sorted(chain, key=repr)) for chain in chains.values())


def position(item, offset):
    """An offset that no change of white space or of accents moves."""
    return len(letters(item.document.text[:offset]))


def hull(item):
    return item.document.id, position(item, item.mention.start), position(item, item.mention.end)


def letters(text):
    return "".join(unicodedata.normalize("NFD", text).split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@given(corpus=corpora(), suffix=st.sampled_from(["jsonl", "json"]))
def test_native_keeps_everything(corpus, suffix, folder):
    path = folder / f"corpus.{suffix}"
    assert round_trip(corpus, path) == (corpus, "")
    text = path.read_text(encoding="utf-8")
    records = json.loads(text) if suffix == "json" else list(map(json.loads, text.splitlines()))
    assert [record["text"] for record in records] == [d.text for d in corpus.documents]


@settings(max_examples=150)
@given(corpus=corpora())
def test_corefud_keeps_mentions_chains_and_labels(corpus, folder):
    def describe(item):
        m, d = item.mention, item.document
        spans = [(position(item, start), position(item, end)) for start, end in m.spans]
        head = m.head and position(item, m.head[0])
        return d.id, d.topic, d.split, tuple(spans), m.kind, m.chain, m.type, head

    back, _ = round_trip(corpus, folder / "corpus.conllu")
    assert partition(back, describe) == partition(corpus, describe)


@settings(max_examples=150)
@given(corpus=corpora())
def test_conll_keeps_mentions_and_all_chains_that_brackets_can_hold(corpus, folder):
    back, warned = round_trip(corpus, folder / "corpus.conll")
    assert Counter(map(hull, back.mentions())) == Counter(map(hull, corpus.mentions()))
    crossing = any(
        (a.kind, a.chain) == (b.kind, b.chain) and a.chain and a.start < b.start < a.end < b.end
        for d in corpus.documents
        for a in d.mentions
        for b in d.mentions
    )
    assert ("cross another" in warned) == crossing
    assert (partition(back, hull) == partition(corpus, hull)) or crossing


@settings(max_examples=150)
@given(corpus=corpora())
def test_csv_keeps_mentions_and_chains_and_holds_no_formula(corpus, folder):
    def describe(item):
        return letters(item.text), item.mention.kind, not item.mention.chain, item.document.split

    back, _ = round_trip(corpus, folder / "corpus.csv")
    assert partition(back, describe) == partition(corpus, describe)
    assert len(back.documents) == sum(bool(d.mentions) for d in corpus.documents)
    with (folder / "corpus.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert (header[0], len(rows)) == ("document", len(corpus.mentions()))
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+\-@]", cell)]


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
def test_scorch_finds_cross_document_chains_in_our_conll(sample, folder):
    write_corpus(sample, folder / "sample.conll")
    lines = (folder / "sample.conll").read_text(encoding="utf-8").splitlines()
    ((_, entities),) = parse_file(lines)
    assert all(name.isdecimal() for name in entities)
    sizes = Counter((item.mention.kind, item.mention.chain) for item in sample.mentions())
    assert sorted(map(len, entities.values())) == sorted(sizes.values())


def validation_errors(path):
    """What the UD validator finds wrong with a file's format and its coreference."""
    output = io.StringIO()
    state = Validator(lang="ud", level=2, check_coref=True, output=output).validate_files(
        [str(path)]
    )
    return "" if state.passed() else output.getvalue()


def test_the_ud_validator_accepts_the_sample_as_corefud(sample, folder):
    path = folder / "valid.conllu"
    with pytest.warns(CoreflabWarning, match="new entity id in a further document"):
        write_corpus(sample, path)
    assert validation_errors(path) == ""
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("Entity=(e1-object", "Entity=(e1-ship", 1), encoding="utf-8")
    assert "spurious-entity-type" in validation_errors(path)


@settings(max_examples=30, phases=[Phase.generate])  # too slow to shrink a failing example
@given(corpus=corpora())
def test_the_ud_validator_accepts_any_corpus_as_corefud(corpus, folder):
    round_trip(corpus, folder / "any.conllu")
    assert validation_errors(folder / "any.conllu") == ""


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
def test_the_conllu_package_reads_our_corefud(sample, folder):
    write_corpus(sample, folder / "sample.conllu")
    sentences = conllu.parse((folder / "sample.conllu").read_text(encoding="utf-8"))
    words = [d.text[start:end] for d in sample.documents for start, end in d.tokens]
    assert [token["form"] for sentence in sentences for token in sentence] == words
    cells = [(token["misc"] or {}).get("Entity", "") for s in sentences for token in s]
    assert "".join(cells).count("(") == sum(len(m.mention.spans) for m in sample.mentions())


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
def test_two_written_conll_files_in_a_folder_share_no_chain(tmp_path, chains):
    for part in "ab":
        mentions = (Mention(((0, 1),), chain="c"),)
        documents = tuple(Document(f"{part}{n}", part, mentions) for n in range(2))
        write_corpus(Corpus(part, documents), tmp_path / f"{part}.conll")
    assert chains(read_corpus(tmp_path)) == [["a", "a"], ["b", "b"]]


def test_losses_are_counted(tmp_path):
    mentions = (Mention(((0, 5), (9, 11)), "event", "c", id="m"), Mention(((6, 8),), type="t"))
    documents = (Document("d", "Check it in. Fine.", mentions, topic="t"), Document("e", ""))
    expected = {
        "conll": ["topic: 1", "from entities: 1", "as singletons: 1", "to their last: 1"],
        "conllu": ["without their id: 1", "Documents without a word left out: 1"],
        "csv": ["type: 1", "Sentences without a mention left out: 1", "Documents without a men"],
    }
    for suffix, losses in expected.items():
        _, warned = round_trip(Corpus("c", documents), tmp_path / f"c.{suffix}")
        assert [loss for loss in losses if loss not in warned] == []


def test_an_output_format_must_be_one_that_is_written(tmp_path):
    with pytest.raises(CoreflabError, match=r"\.conllu \(corefud\).*--to"):
        write_corpus(Corpus("c", ()), tmp_path / "c.xlsx")
    with pytest.raises(CoreflabError, match="not one of native, conll, corefud, table"):
        write_corpus(Corpus("c", ()), tmp_path / "c.xml", format="cat")
    assert not list(tmp_path.iterdir())


def test_csv_is_not_written_under_a_workbooks_name(tmp_path):
    with pytest.raises(CoreflabError, match=r"End it in \.csv"):
        write_corpus(Corpus("c", ()), tmp_path / "c.xlsx", format="table")
