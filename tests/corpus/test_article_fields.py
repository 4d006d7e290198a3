"""An article's title, date, url and meta, through the native format and past the others."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from coreflab.corpus import Corpus, Document, Mention, load_corpus, read_corpus, write_corpus
from coreflab.errors import CoreflabWarning

BARE = Document("d", "A storm hit.", (Mention(((0, 7),), chain="c"),))
ARTICLE = replace(
    BARE,
    title="Storm \u2028hits",
    date="2031-03-02T14:30:00+02:00",
    url="https://example.org/0",
    meta={"authors": ["Zoë"], "score": 0.1, "paid": False, "source": {"id": None, "rank": 3}},
)


def described(document):
    return document.title, document.date, document.url, document.meta


@pytest.mark.parametrize("name", ["c.jsonl", "c.json"])
def test_they_survive_writing_reading_and_tokenising(name, tmp_path):
    write_corpus(Corpus("c", (ARTICLE,)), tmp_path / name)
    assert read_corpus(tmp_path / name).documents == (ARTICLE,)
    assert described(load_corpus(str(tmp_path / name)).documents[0]) == described(ARTICLE)


def test_a_document_without_them_is_written_as_in_the_first_release(tmp_path):
    write_corpus(Corpus("c", (BARE,)), tmp_path / "c.jsonl")
    assert (tmp_path / "c.jsonl").read_bytes() == (
        b'{"id": "d", "text": "A storm hit.", '
        b'"mentions": [{"start": 0, "end": 7, "kind": "entity", "chain": "c"}]}\n'
    )


def test_meta_from_python_is_written_as_valid_json(tmp_path):
    meta = {"seen": date(2031, 3, 2), "views": np.int64(7), "score": float("nan"), 1: "\ud83d"}
    write_corpus(Corpus("c", (replace(BARE, meta=meta),)), tmp_path / "c.jsonl")
    written = json.loads((tmp_path / "c.jsonl").read_text(encoding="utf-8"))["meta"]
    assert written == {"seen": "2031-03-02", "views": 7, "score": None, "1": "\ufffd"}


@pytest.mark.parametrize(
    "odd", [{"date": "03/04/2031"}, {"date": "2031-02-30"}, {"title": ["A"]}, {"meta": "wire"}]
)
def test_a_value_of_another_form_is_kept_and_does_not_stop_the_reading(odd, save):
    path = save("c.jsonl", json.dumps({"id": "d", "text": "Rain.", "mentions": [], **odd}))
    with pytest.warns(CoreflabWarning, match='kept in "meta"'):
        assert read_corpus(path).documents == (Document("d", "Rain.", meta=odd),)


@pytest.mark.parametrize("name", ["c.conll", "c.conllu", "c.csv"])
def test_other_formats_report_their_loss(name, tmp_path):
    with pytest.warns(CoreflabWarning) as caught:
        write_corpus(Corpus("c", (ARTICLE,)), tmp_path / name)
    messages = " ".join(str(warning.message) for warning in caught)
    for field in ("title", "date", "url", "other columns (meta)"):
        assert f"Documents written without their {field}: 1" in messages
