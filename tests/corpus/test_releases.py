"""Folders and zips as corpora are released, and as annotation tools export them."""

import json
import re
import warnings
import zipfile
from pathlib import Path

import pytest

from coreflab.corpus import corpus_counts, load_corpus, read_corpus, write_corpus
from coreflab.corpus.ecbplus import SENTENCES_FILE
from coreflab.corpus.files import inspect_corpus
from coreflab.errors import CoreflabError, CoreflabWarning

pytestmark = pytest.mark.filterwarnings("error::coreflab.errors.CoreflabWarning")

HEADER = "document,sentence,mention,chain\n"


def splits(path):
    return {d.id: d.split for d in read_corpus(path).documents}


@pytest.mark.parametrize(
    ("example", "pattern"),
    [
        ("storm.conllu", "data/en-corefud-{}.conllu"),
        ("storm.conll", "v4/{}/english/storm.v4_gold_conll"),
        ("storm.jsonlines", "{}.english.jsonlines"),
        ("storm.csv", "train_test/{}.csv"),
        ("event_mentions.json", "{}_Event_gold_mentions_validated.json"),
    ],
)
def test_files_named_for_their_splits(example, pattern, examples, save, tmp_path):
    for number, name in enumerate(["Train", "development", "test"]):
        text = examples[example].replace("d1", f"d{number}")
        for chain in ("e1", "c1", '_chain": 1'):
            text = text.replace(chain, f"{chain}{number}")
        save(pattern.format(name), text)
    assert splits(tmp_path) == {"d0": "train", "d1": "dev", "d2": "test"}
    assert 3 in inspect_corpus(tmp_path).remarks.values()


def test_news_of_trains_and_tests_has_no_split(save, tmp_path):
    for name in ("train_crash", "test_flight", "storm"):
        save(f"{name}.txt", "News.")
    assert set(splits(tmp_path).values()) == {None}


def test_a_documents_own_split_wins(save, tmp_path):
    save("train.jsonl", '{"id": "a", "text": "x", "split": "dev"}\n{"id": "b", "text": "x"}')
    save("test.jsonl", '{"id": "c", "text": "x"}')
    assert splits(tmp_path) == {"a": "dev", "b": "train", "c": "test"}


def test_chain_numbers_hold_inside_a_split_and_names_across_them(save, tmp_path, chains):
    save("train.csv", HEADER + "a,Ann left Oslo,Ann,1\na,Ann left Oslo,Oslo,Oslo\nc,She,She,1")
    save("test.csv", HEADER + "b,Bo came there,Bo,1\nb,Bo came there,there,Oslo")
    assert chains(read_corpus(tmp_path)) == [["Ann", "She"], ["Bo"], ["there", "Oslo"]]
    assert ["Bo", "Ann", "She"] in chains(read_corpus(tmp_path, chain_scope="corpus"))


def test_cd2cr_numbers_its_topics_and_chains_afresh_in_each_split(save, tmp_path):
    case = Path(__file__).parent / "cases" / "saved" / "mentions-beside-eight-columns"
    for split, number in (("train", "2"), ("test", "3")):
        for ending in (".conll", "_entities.json"):
            text = (case / f"test{ending}").read_text()
            save(f"{split}{ending}", re.sub("(news_|science_)1", rf"\g<1>{number}", text))
    save("news_urls.json", '{"2": "https://example.org/2"}')
    with pytest.warns(CoreflabWarning, match="news_urls.json"):
        corpus = read_corpus(tmp_path)
    assert {(d.topic, d.split) for d in corpus.documents} == {
        ("train/0", "train"),
        ("test/0", "test"),
    }
    assert corpus_counts(corpus)["entity"] == {"mentions": 10, "chains": 6, "singletons": 4}
    assert len(read_corpus(tmp_path / "test_entities.json").documents) == 2


def test_ontonotes_is_read_from_its_gold_files(examples, save, tmp_path, chains):
    for layer in ("gold_conll", "auto_conll", "gold_skel", "auto_skel"):
        save(f"nw/storm.v4_{layer}", examples["storm.conll"])
    with pytest.warns(CoreflabWarning, match="gold_conll: 3"):
        assert chains(read_corpus(tmp_path)) == [["A storm", "It"]]


@pytest.mark.parametrize("name", ["storm.conll", "storm.jsonl", "event_mentions.json"])
def test_statistics_beside_a_corpus_are_left_out(name, examples, save, tmp_path, chains):
    save(name, examples[name])
    save("stats.json", '{"documents": 1}')
    with pytest.warns(CoreflabWarning, match=r"left out.*stats\.json"):
        assert chains(read_corpus(tmp_path)) == [["A storm", "It"]]


@pytest.fixture
def project(examples, tmp_path):
    """Zip an INCEpTION project; each file has the example's chain, or has it cut in two."""

    def export(files):
        whole = examples["storm.tsv"]
        with zipfile.ZipFile(tmp_path / "project.zip", "w") as archive:
            archive.writestr("exportedproject.json", json.dumps({"name": "p", "text": "x"}))
            archive.writestr("source/a.txt", examples["storm.txt"])
            archive.writestr("source/b.tsv", whole)
            archive.writestr("annotation_ser/a.txt/one.ser", b"\xac\xed\0\5")
            for name, linked in files.items():
                archive.writestr(name, whole if linked else whole.replace("->1-2", "->2-1"))
        return tmp_path / "project.zip"

    return export


def test_a_project_export_gives_each_document_once(project, chains):
    path = project(
        {
            "annotation/a.txt/INITIAL_CAS.tsv": False,
            "annotation/a.txt/one.tsv": False,
            "annotation/a.txt/two.tsv": False,
            "curation/a.txt/CURATION_USER.tsv": True,
            "annotation/b.tsv/INITIAL_CAS.tsv": False,
            "annotation/b.tsv/one.tsv": True,
        }
    )
    with pytest.warns(CoreflabWarning, match="read as curated.*: 1 "):
        corpus = read_corpus(path)
    assert [d.id for d in corpus.documents] == ["a", "b"]
    assert chains(corpus) == [["A storm", "It"]] * 2


def test_annotators_who_disagree_need_curation(project):
    path = project({"annotation/a.txt/one.tsv": True, "annotation/a.txt/two.tsv": False})
    with pytest.raises(CoreflabError, match=r"'a.txt' comes in several versions.*two.*Curate"):
        read_corpus(path)


def test_a_source_document_without_annotations_is_counted(project):
    with pytest.warns(CoreflabWarning, match=r"no annotation file: 1 .*b\.tsv"):
        assert len(read_corpus(project({"annotation/a.txt/one.tsv": True})).documents) == 1


def test_a_splits_folder_wins_over_a_files_name(save, tmp_path):
    for name in ("test/train_crash", "train/nuclear_test"):
        save(f"{name}.txt", "News.")
    assert splits(tmp_path) == {"train_crash": "test", "nuclear_test": "train"}


def test_a_splits_folder_is_no_topic(examples, save, tmp_path):
    for split in ("train", "test"):
        save(f"{split}/{split[:2]}.xml", examples["storm.xml"])
    with warnings.catch_warnings(action="ignore"):  # the two share their chains
        documents = read_corpus(tmp_path).documents
    assert {(d.topic, d.split) for d in documents} == {(None, "train"), (None, "test")}


def test_a_stray_file_leaves_ecbplus_what_it_is(examples, save, tmp_path):
    for name in ("36_1ecbplus", "36_2ecbplus"):
        save(f"36/{name}.xml", examples["storm.xml"])
    save(SENTENCES_FILE, "36,1ecbplus,1\n36,2ecbplus,1\n")
    clean = read_corpus(tmp_path)
    save("36/36_1ecbplus copy.xml", examples["storm.xml"])
    with pytest.warns(CoreflabWarning, match=r"not named as in ECB\+"):
        assert read_corpus(tmp_path) == clean and clean.name == "ecbplus"


def test_a_zip_in_a_folder_reads_as_a_folder_unless_it_is_unpacked_there(save, tmp_path):
    for split in ("train", "test"):
        with zipfile.ZipFile(tmp_path / f"{split}.zip", "w") as archive:
            archive.writestr("1.txt", "News.")
    assert splits(tmp_path) == {"train/1": "train", "test/1": "test"}
    save("train/2.txt", "Other news.")
    assert len(splits(tmp_path)) == 3
    save("train/1.txt", "News.")
    assert len(splits(tmp_path)) == 3


@pytest.mark.parametrize("inside", ["", "articles/"])
@pytest.mark.parametrize(("unpacked", "read"), [("abc", "abc"), ("ab", "ab"), ("a", "abc")])
def test_a_zip_unpacked_in_place_doubles_nothing(save, tmp_path, inside, unpacked, read):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{inside}{name}.txt", name)
    for name in unpacked:
        save(f"{inside}{name}.txt", name)
    assert sorted(document.text for document in read_corpus(tmp_path).documents) == list(read)


def test_a_zip_yields_to_the_folder_of_its_name_even_if_it_is_damaged(save, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "news.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.txt", name)
    save("news/a.txt", "Edited.")
    assert [document.text for document in read_corpus(tmp_path).documents] == ["Edited."]
    path.write_bytes(path.read_bytes()[:50])
    with pytest.warns(CoreflabWarning, match="news.zip"):
        assert len(read_corpus(tmp_path).documents) == 1
    path.rename(tmp_path / "other.zip")
    with pytest.raises(CoreflabError, match="not a whole zip"):
        read_corpus(tmp_path)


def test_an_output_among_articles_does_not_take_their_place(save, tmp_path):
    for name in "abc":
        save(f"{name}.txt", "News.")
    save("chains.jsonl", json.dumps({"id": "a", "text": "News.", "mentions": []}))
    with pytest.raises(CoreflabError, match=r"several formats: native \(chains.jsonl\), text"):
        read_corpus(tmp_path)


def test_joined_conll_corpora_keep_their_chains_apart(save, tmp_path, chains):
    for name in "ab":
        rows = "".join(f"{name}{n},A storm hit.,storm,1\n" for n in (1, 2))
        write_corpus(read_corpus(save(f"{name}.csv", HEADER + rows)), tmp_path / f"{name}.conll")
    joined = "".join((tmp_path / f"{name}.conll").read_text() for name in "ab")
    assert chains(read_corpus(save("both.conll", joined))) == [["storm", "storm"]] * 2


@pytest.mark.parametrize("text", ["\u201eGruß\u201c und \u201eSpaß\u201c", "Zoë\tnaïve\t3\t_"])
def test_text_from_windows_is_read_with_a_warning(text, save):
    with pytest.warns(CoreflabWarning, match="Windows-1252"):
        assert read_corpus(save("a.txt", text.encode("cp1252"))).documents[0].text == text


@pytest.mark.parametrize(
    "text", ["a\x1b[0m café", "GIF89a is a format.", "x" * 300_000 + "é"], ids=len
)
def test_utf8_is_read_whatever_it_looks_like(text, save):
    assert read_corpus(save("a.txt", text)).documents[0].text == text


def test_ones_own_file_is_not_the_bundled_sample(save):
    assert load_corpus(save("sample.csv", HEADER + "d1,A storm hit.,storm,1")).name != "sample"
