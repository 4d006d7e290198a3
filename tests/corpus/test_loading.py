"""Finding a corpus by name, downloading ECB+, and tokenising."""

import hashlib
import io
import json
import socket
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coreflab.corpus import Document, Mention, download, load_corpus
from coreflab.corpus.ecbplus import SENTENCES_FILE
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    for folder in ("notebooks", "params", "data"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path))
    monkeypatch.setenv("COREFLAB_DATA", str(tmp_path / "data"))
    return tmp_path


@pytest.fixture
def served(workspace, examples, monkeypatch):
    """A one-document ECB+ on a local server. The server sends whatever the dict holds."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("ECB+/36/36_1ecbplus.xml", examples["storm.xml"])
        archive.writestr("__MACOSX/ECB+/36/._36_1ecbplus.xml", b"\0\5")
    files = {
        "ECB+.zip": packed.getvalue(),
        SENTENCES_FILE: b"Topic,File,Sentence Number\n36,1ecbplus,1 \n",
    }
    sizes = {name: len(content) for name, content in files.items()}
    git = subprocess.check_output(["git", "hash-object", "--stdin"], input=files["ECB+.zip"])
    hashes = {
        SENTENCES_FILE: f"sha256:{hashlib.sha256(files[SENTENCES_FILE]).hexdigest()}",
        "ECB+.zip": f"git:{git.decode().strip()}",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = unquote(self.path[1:])
            if name not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", sizes[name])
            self.end_headers()
            self.wfile.write(files[name])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "ECBPLUS_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(download, "ECBPLUS_FILES", hashes)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield files
        server.shutdown()


def test_ecbplus_is_downloaded_once(served, workspace):
    corpus = load_corpus("ecbplus")
    assert (corpus.name, corpus.documents[0].split) == ("ecbplus", "test")
    assert [item.text for item in corpus.mentions()] == ["It"]
    assert not list((workspace / "data").iterdir())
    served.clear()
    assert load_corpus("ecbplus") == corpus


def test_a_damaged_cache_is_fetched_again(served, workspace):
    corpus = load_corpus("ecbplus")
    next(workspace.rglob("ECB+.zip")).write_bytes(b"damaged")
    assert load_corpus("ecbplus") == corpus


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda data: data[:100], "could not be downloaded"), (lambda data: data[::-1], "checksum")],
    ids=["truncated", "wrong"],
)
def test_a_bad_download_is_not_kept(damage, cause, served, workspace):
    served["ECB+.zip"] = damage(served["ECB+.zip"])
    with pytest.raises(CoreflabError, match=cause):
        load_corpus("ecbplus")
    assert [path.name for path in workspace.rglob("*") if path.is_file()] == [SENTENCES_FILE]


def test_offline_says_which_files_to_put_where(served, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(download, "ECBPLUS_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        with pytest.raises(CoreflabError) as caught:
            load_corpus("ecbplus")
    for words in ("ECB+.zip", SENTENCES_FILE, "folder named ecbplus", "set COREFLAB_DATA"):
        assert words in str(caught.value)


def test_names_and_relative_paths(workspace, save, examples):
    save("data/mine/storm.csv", examples["storm.csv"])
    save("tables/storm.csv", examples["storm.csv"])
    assert load_corpus("mine").name == "mine"
    assert load_corpus("tables/storm.csv").name == "storm"
    with pytest.raises(CoreflabError, match=r"no corpus 'mien'.*COREFLAB_DATA"):
        load_corpus("mien")


def test_tokens_follow_the_language(workspace, save):
    save("d.jsonl", json.dumps({"id": "d", "text": "Kop\n\nHij kwam o.a. dinsdag. Mooi."}))
    (d,) = load_corpus("d.jsonl", language="nl").documents
    assert [d.text[a:b] for a, b in d.sentences] == ["Kop", "Hij kwam o.a. dinsdag.", "Mooi."]
    assert "o.a." in [d.text[a:b] for a, b in d.tokens]
    with pytest.raises(CoreflabError, match="'dutch'"):
        load_corpus("d.jsonl", language="dutch")


def test_given_tokens_are_fitted_to_the_mentions():
    mentions = (Mention(((5, 9),)), Mention(((9, 12),)))
    d = tokenise(Document("d", "post-war era", mentions, tokens=((0, 8),), sentences=((0, 12),)))
    assert d.tokens == ((0, 5), (5, 8), (9, 12))
    assert [m.spans for m in d.mentions] == [((5, 8),), ((9, 12),)]


@given(text=st.text("ab. \n!😀", min_size=1, max_size=30), data=st.data())
def test_tokens_cover_the_text_and_respect_mentions(text, data):
    text = f"x{text}"
    letters = st.sampled_from([i for i, character in enumerate(text) if not character.isspace()])
    first, last = sorted([data.draw(letters), data.draw(letters)])
    d = tokenise(Document("d", text, (Mention(((first, last + 1),)),)))
    assert "".join(text[a:b] for a, b in d.tokens) == "".join(text.split())
    assert first in {a for a, _ in d.tokens}
    assert last + 1 in {b for _, b in d.tokens}
    assert any(a <= first and last < b for a, b in d.sentences)
    assert tokenise(d) == d
