"""GUM, TNE and OpenBoek: their published sizes, their splits and their download."""

import gzip
import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from coreflab.corpus import load_corpus
from coreflab.corpus.published import DOWNLOADS
from coreflab.corpus.whole_texts import RELEASES, read_release
from coreflab.errors import CoreflabError


@pytest.mark.parametrize(
    ("name", "documents", "mentions"),
    [
        ("gum", {"train": 84, "dev": 11}, 22_330 + 2_681),
        ("tne", {"train": 3_969, "dev": 500, None: 19}, 143_406 + 17_815),
        ("openboek", {"train": 7, "dev": 1}, 21_361),
    ],
)
def test_the_real_corpora_have_their_known_sizes(real_data, name, documents, mentions):
    corpus = read_release(name, real_data(name))
    splits = [document.split for document in corpus.documents]
    assert {split: splits.count(split) for split in set(splits)} == documents
    assert len(corpus.mentions("entity")) == mentions
    chains = {(item.mention.chain, item.document.id) for item in corpus.mentions()}
    assert len(chains) == len({chain for chain, _ in chains})


def test_tne_is_downloaded_checked_and_read(tmp_path, monkeypatch):
    phrases = {"np0": {"first_char": 0, "last_char": 3}, "np1": {"first_char": 10, "last_char": 13}}
    chains = [{"id": "cc0", "members": ["np0", "np1"]}]
    record = {"id": "r1", "text": "Ann left. She ran.", "nps": phrases, "coref": chains}
    packed = gzip.compress(json.dumps(record).encode())
    (tmp_path / "dev.jsonl.gz").write_bytes(packed)
    monkeypatch.delenv("COREFLAB_DATA", raising=False)
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        release = replace(RELEASES["tne"], url=f"http://127.0.0.1:{server.server_port}/")
        try:
            monkeypatch.setitem(RELEASES, "tne", replace(release, files={"dev.jsonl.gz": "git:0"}))
            with pytest.raises(CoreflabError, match="checksum"):
                load_corpus("tne")
            files = {"dev.jsonl.gz": f"sha256:{hashlib.sha256(packed).hexdigest()}"}
            monkeypatch.setitem(RELEASES, "tne", replace(release, files=files))
            ann, she = load_corpus("tne").mentions()
        finally:
            server.shutdown()
    assert (ann.text, she.text, ann.document.split) == ("Ann", "She", "dev")
    assert ann.mention.chain == she.mention.chain


@pytest.mark.parametrize("name", ["gvc_dev", "meantime_en", "meantime_nl", "wec_eng_dev"])
def test_a_downloaded_corpus_is_the_one_of_the_reference_runs(
    name, real_data, tmp_path, monkeypatch
):
    folder, language = real_data(name), DOWNLOADS[name].language
    expected = load_corpus(name, language=language)
    monkeypatch.delenv("COREFLAB_DATA")
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(DOWNLOADS, name, replace(DOWNLOADS[name], url=url))
        try:
            downloaded = load_corpus(name, language=language)
        finally:
            server.shutdown()
    assert (downloaded.name, downloaded.fingerprint) == (name, expected.fingerprint)
