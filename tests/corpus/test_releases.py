"""Folders and zips as corpora are released, and as annotation tools export them."""

import json
import zipfile

import pytest

from coreflab.corpus import read_corpus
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


def test_splits_that_each_number_their_chains_are_pointed_out(save, tmp_path):
    save("train.csv", HEADER + "a,Ann left,Ann,1")
    save("test.csv", HEADER + "b,Bo came,Bo,1")
    with pytest.warns(CoreflabWarning, match="recur in several splits.*: 1 "):
        read_corpus(tmp_path)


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
