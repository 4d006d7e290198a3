"""The public corpora, against the counts that were published or taken independently."""

import json
import shutil
import warnings
import zipfile

import pandas as pd
import pytest

from coreflab.corpus import corpus_counts, load_corpus, read_corpus
from coreflab.errors import CoreflabError, CoreflabWarning

NONE = (0, 0, 0)


def figures(counts):
    return counts["documents"], tuple(counts["event"].values()), tuple(counts["entity"].values())


@pytest.fixture(scope="module")
def ecbplus(real_data):
    real_data("ecbplus")
    with warnings.catch_warnings(action="error", category=UserWarning):
        return load_corpus("ecbplus")


def test_ecbplus_has_the_counts_of_barhom_et_al(ecbplus):
    counts = corpus_counts(ecbplus)
    assert figures(counts) == (976, (6833, 2741, 2019), (8289, 2221, 1431))
    assert {name: figures(split) for name, split in counts["splits"].items()} == {
        "train": (574, (3808, 1527, 1116), (4758, 1286, 814)),
        "dev": (196, (1245, 409, 280), (1476, 330, 205)),
        "test": (206, (1780, 805, 623), (2055, 608, 412)),
    }
    assert counts["topics"] == 86
    assert len({d.coarse_topic for d in ecbplus.documents}) == 43
    assert sum(len(d.annotated) for d in ecbplus.documents) == 1840


def test_the_fingerprints_that_key_the_reference_runs_stay(ecbplus, real_data):
    assert ecbplus.fingerprint == "a3cb18edfcc85736"
    assert load_corpus(real_data("meantime_nl"), language="nl").fingerprint == "6d01c58d45f1fc88"


def test_ecbplus_unpacked_amid_finder_litter_is_the_same(ecbplus, real_data, save, tmp_path):
    with zipfile.ZipFile(real_data("ecbplus/ECB+.zip")) as archive:
        archive.extractall(tmp_path)
    shutil.copy(real_data("ecbplus/ECBplus_coreference_sentences.csv"), tmp_path)
    save("ECB+/__MACOSX/1/._1_1ecb.xml", b"\0\5\26\7")
    save("ECB+/1/.DS_Store", b"\0\0\0\1")
    assert read_corpus(tmp_path / "ECB+") == ecbplus


def test_ecbplus_without_its_sentence_list_is_refused(real_data, save):
    with zipfile.ZipFile(real_data("ecbplus/ECB+.zip")) as archive:
        path = save("a/b/c/1_10ecbplus.xml", archive.read("ECB+/1/1_10ecbplus.xml"))
    with pytest.raises(CoreflabError, match=r"ECBplus_coreference_sentences\.csv is not in or"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("name", "expected", "topics"),
    [
        ("meantime_en", (120, (2699, 2182, 1850), (3918, 870, 520)), 4),
        ("meantime_nl", (120, (912, 706, 574), (2436, 492, 245)), 4),
        ("gvc_dev", (78, (977, 271, 114), NONE), 1),
        ("gvc_dev/event_mentions.json", (78, (977, 271, 114), NONE), 1),
        ("wec_eng_dev", (1247, (1250, 233, 17), NONE), 0),
        ("formats/senticoref/1.tsv", (1, NONE, (45, 7, 1)), 0),
        ("formats/senticoref/20.tsv", (1, NONE, (46, 15, 7)), 0),
        ("formats/jsonlines", (1, NONE, (562, 388, 321)), 0),
    ],
)
@pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")
def test_counts(real_data, name, expected, topics):
    counts = corpus_counts(read_corpus(real_data(name)))
    assert (figures(counts), counts["topics"]) == (expected, topics)


@pytest.mark.parametrize(
    ("name", "expected"), [("crane", (78, 44, 32)), ("homeopathic", (193, 93, 72))]
)
def test_the_three_gum_formats_agree(real_data, name, expected):
    seen = []
    for suffix in ("conll", "conllu", "tsv"):
        corpus = read_corpus(real_data(f"formats/gum/GUM_news_{name}.{suffix}"))
        assert figures(corpus_counts(corpus)) == (1, NONE, expected)
        (d,) = corpus.documents
        starts, ends = zip(*d.tokens, strict=True)
        found = {}
        for m in d.mentions:
            found.setdefault(m.chain, []).append((starts.index(m.start), ends.index(m.end)))
        seen.append((d.id, [d.text[a:b] for a, b in d.tokens], sorted(found.values())))
    assert seen[0] == seen[1] == seen[2]


def test_nothing_in_gvc_names_the_incident(real_data):
    records = json.loads(real_data("gvc_dev/event_mentions.json").read_text())
    corpus = read_corpus(real_data("gvc_dev"))
    visible = "\n".join(f"{d.id} {d.topic} {d.coarse_topic} {d.text}" for d in corpus.documents)
    assert not [r["subtopic"] for r in records if r["subtopic"] in visible]
    assert "//n" not in visible
    incidents = {r["doc_id"]: r["subtopic"] for r in records}
    order = [incidents[d.id] for d in corpus.documents]
    assert sum(map(str.__eq__, order, order[1:])) < len(order) / 4


@pytest.mark.parametrize(("year", "articles", "words"), [(2019, 171, 65_931), (2020, 124, 150_178)])
@pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")
def test_wikinews_reads_as_pandas_reads_it(real_data, year, articles, words):
    path = real_data(f"wikinews/wikinews_{year}.csv")
    documents = read_corpus(path).documents
    assert (len(documents), sum(len(d.text.split()) for d in documents)) == (articles, words)
    rows = [[d.url, d.date, d.title, d.text] for d in documents]
    assert rows == pd.read_csv(path).to_numpy().tolist()


def test_wec_holds_only_its_passages(real_data):
    records = json.loads(real_data("wec_eng_dev/Event_gold_mentions.json").read_text())
    corpus = read_corpus(real_data("wec_eng_dev"))
    passages = {tuple(" ".join(r["mention_context"]).split()) for r in records}
    assert {tuple(d.text.split()) for d in corpus.documents} == passages


def test_gvc_read_as_bare_conll_warns_of_its_global_ids(real_data):
    path = real_data("gvc_dev/dataset.conll")
    with pytest.warns(CoreflabWarning, match="--chain-scope corpus"):
        read_corpus(path)
    corpus = read_corpus(path, kind="event", chain_scope="corpus")
    assert figures(corpus_counts(corpus)) == (78, (977, 271, 114), NONE)


def test_every_bracket_of_the_scorer_cases_is_a_mention(real_data):
    paths = sorted(real_data("scorer_cases").glob("TC-*"))
    assert len(paths) == 50
    for path in paths:
        rows = [line for line in path.read_text().splitlines() if not line.startswith("#")]
        assert len(read_corpus(path).mentions()) == "".join(rows).count("("), path.name
