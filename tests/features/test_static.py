import gzip
import hashlib
import io
import json
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from gensim import downloader
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from coreflab.corpus import Document
from coreflab.errors import CoreflabError
from coreflab.features.embeddings import static
from coreflab.features.embeddings.static import load_static, locate_static


@pytest.fixture(autouse=True)
def _offline_with_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_: pytest.fail(f"asked for {host}"))
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_rows_equal_those_of_gensim(name, options, compressed, tmp_path):
    path = Path(datapath(name))
    oracle = KeyedVectors.load_word2vec_format(path, **options)
    if compressed:
        (tmp_path / "table.gz").write_bytes(gzip.compress(path.read_bytes()))
        path = tmp_path / "table.gz"
    words = [*oracle.index_to_key[::7], oracle.index_to_key[-1]]
    table = load_static(str(path), [*words, "no-such-word"])
    np.testing.assert_allclose([table.mean([word]) for word in words], oracle[words], rtol=1e-6)
    assert not table.mean(["no-such-word"]).any()
    assert len(table.vectors) == len(set(words)) + 1
    assert table.coverage == pytest.approx(1 - 1 / len(table.vectors))
    assert table.name == path.name


def test_facebook_subwords_give_a_vector_but_no_coverage():
    path = datapath("lee_fasttext_new.bin")
    oracle, table = load_facebook_vectors(path), load_static(path, ["the", "governmentish"])
    np.testing.assert_allclose(table.mean(["governmentish"]), oracle["governmentish"])
    assert table.coverage == 0.5


def test_a_spacy_folder_is_found_by_name_and_named_by_its_meta(tmp_path, monkeypatch):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.meta |= {"name": "toy", "version": "1.2.3"}
    for number, word in enumerate(["storm", "Berg", "IS_ALPHA"], start=1):
        pipeline.vocab.set_vector(word, np.full(3, number, np.float32))
    pipeline.to_disk(tmp_path / "table")
    monkeypatch.setenv("COREFLAB_DATA", str(tmp_path))
    table = load_static("table", ["Storm", "Berg", "berg", "IS_ALPHA"])
    assert [table.mean([w])[0] for w in ("Storm", "Berg", "berg", "IS_ALPHA")] == [1, 2, 0, 3]
    assert table.name == "en_toy-1.2.3"


def test_awkward_text_files(tmp_path):
    path = tmp_path / "odd.txt"
    path.write_bytes("\ufeffa 1 2\r\n. . . 3 4\r\n\r\n7 5 6 \r\na 9 9\r\nb\t7\t8".encode())
    table = load_static(str(path), ["a", ". . .", "7", "b", "unknown"])
    assert [table.mean([w])[0] for w in ("a", ". . .", "7", "b")] == [1, 3, 5, 7]
    assert table.mean(["a", "7", "unknown"]).tolist() == [3, 4]


def test_rows_are_cached_until_the_table_changes(tmp_path, monkeypatch):
    path = tmp_path / "table.txt"
    path.write_text("a 1 2\n")
    reads, read_rows = [], static.read_rows
    monkeypatch.setattr(static, "read_rows", lambda *args: reads.append(1) or read_rows(*args))
    before = locate_static(str(path))
    assert [load_static(str(path), ["a"]).mean(["a"])[0] for _ in range(2)] == [1, 1]
    assert len(reads) == 1
    path.write_text("a 30 4\n")
    assert load_static(str(path), ["a"]).mean(["a"])[0] == 30
    assert locate_static(str(path)).revision != before.revision


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1"),
        (b"some plain words\n", "line 1"),
        (b"a 1 2\nb 3\n", "line 2"),
        (b"b 1 2\na 1 x\n", "not 2 numbers"),
        (b"3 2\na 1 2\n", "1 of its 3"),
        (b"2 2\na " + bytes(8) + b"b " + bytes(3), "1 of its 2"),
        (b"a nan 2\n", "not finite"),
        (b"\x80\x04pickled", "pickle"),
        (Path(datapath("toy-model.bin")).read_bytes()[:200], "Cannot read"),
    ],
    ids=range(9),
)
def test_a_broken_table_is_explained(content, message, tmp_path):
    (tmp_path / "broken").write_bytes(content)
    with pytest.raises(CoreflabError, match=message) as raised:
        load_static(str(tmp_path / "broken"), ["a"])
    assert "broken" in str(raised.value)


@pytest.mark.parametrize("source", ["absent.txt", ".", "train:glove", "train:word2vec:absent.txt"])
def test_an_unknown_source_says_where_it_was_sought(source):
    with pytest.raises(CoreflabError, match="COREFLAB_DATA"):
        locate_static(source)


def test_a_downloader_name(tmp_path, monkeypatch, capsys):
    name, server = "glove-toy-2", tmp_path / "server"
    packed = gzip.compress(b"1 2\nstorm 1 2\n")
    (server / name).mkdir(parents=True)
    (server / name / f"{name}.gz").write_bytes(packed)
    (server / name / "__init__.py").write_text("")
    entry = {"file_name": f"{name}.gz", "parts": 1, "checksum": hashlib.md5(packed).hexdigest()}
    listing = json.dumps({"corpora": {}, "models": {name: entry}}).encode()
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
    # gensim binds the list's address as a default argument, so the constant cannot be patched.
    monkeypatch.setattr(downloader, "urlopen", lambda url: io.BytesIO(listing))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", server.as_uri())

    assert load_static(name, ["storm"]).mean(["storm"]).tolist() == [1, 2]
    assert capsys.readouterr().out == ""
    with pytest.raises(CoreflabError, match="could not download 'glove-toy-3'"):
        load_static("glove-toy-3", ["storm"])
    shutil.rmtree(server)
    assert load_static(name, ["storm", "ferry"]).coverage == 0.5


@pytest.mark.parametrize(("algorithm", "subwords"), [("word2vec", False), ("fasttext", True)])
def test_training_on_documents_or_a_file(algorithm, subwords, tmp_path):
    text, words = "A storm hit the coast", ["Storm", "storms"]
    (tmp_path / "news.txt").write_text(text + "\n")
    table = load_static(f"train:{algorithm}", words, documents=[Document("d", text)])
    from_file = load_static(f"train:{algorithm}:{tmp_path / 'news.txt'}", words)
    assert table.name == f"{algorithm}-trained"
    assert from_file.name == f"{algorithm}-trained-on-news.txt"
    assert table.coverage == 0.5 and table.mean(["storms"]).any() == subwords
    np.testing.assert_array_equal(table.vectors, from_file.vectors)


def test_a_missing_gensim_is_named(monkeypatch):
    monkeypatch.setattr("coreflab.features.embeddings.vector_files.find_spec", lambda name: None)
    documents = [Document("d", "words that no other test has cached")]
    with pytest.raises(CoreflabError, match="need gensim"):
        load_static("train:word2vec", ["words"], documents=documents)
