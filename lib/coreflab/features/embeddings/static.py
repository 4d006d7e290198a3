"""Static word vectors: from a file, a spaCy folder or gensim's downloader, or trained on a text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import Document
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.embeddings.local_files import PLACES, content_hash, find_local
from coreflab.features.embeddings.vector_files import (
    Rows,
    gensim_rows,
    read_rows,
    require_gensim,
    spacy_vocab,
)
from coreflab.features.lexical import token_spans

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the vectors."""

_TRAINED = re.compile(r"train:(word2vec|fasttext)(?::(.+))?")
_DOWNLOADED = re.compile(r"(glove|word2vec|fasttext|conceptnet)(-[a-z0-9]+)+")


@dataclass(frozen=True)
class StaticSource:
    """A table as a run records it: `name` is never a path, and `revision` follows the content."""

    name: str
    revision: str
    path: Path | None = field(default=None, compare=False)
    algorithm: str | None = None  # where the table is yet to be trained


@dataclass(frozen=True)
class StaticVectors:
    """The rows of a table that a corpus needs."""

    name: str
    rows: dict[str, int]
    vectors: NDArray[np.float32]
    listed: NDArray[np.bool_]

    @property
    def coverage(self) -> float:
        """The share of the distinct words that the table lists; subwords do not count."""
        return float(self.listed.mean()) if len(self.listed) else 0.0

    def mean(self, words: Iterable[str]) -> NDArray[np.float32]:
        """The mean vector of those words that have one, or zeros."""
        vectors = self.vectors[[self.rows[word] for word in words]]
        known = int(vectors.any(axis=1).sum())
        return vectors.sum(axis=0) / max(known, 1)


def locate_static(source: str) -> StaticSource:
    """Pin down a table without reading, fetching or training it.

    `source` is a file or spaCy folder (see `find_local`), a name from gensim's downloader, or
    `train:word2vec` or `train:fasttext`. Those two learn from the training documents, or with
    `:FILE` appended from a text of one sentence a line.
    """
    if trained := _TRAINED.fullmatch(source):
        algorithm, text = trained.groups()
        if text is None:
            return StaticSource(f"{algorithm}-trained", str(VERSION), None, algorithm)
        if (path := find_local(text)) is None:
            raise CoreflabError(
                f"There is no text {text!r} to train vectors on {PLACES}. Give a UTF-8 file of one "
                "sentence a line."
            )
        name = f"{algorithm}-trained-on-{path.name}"
        return StaticSource(name, content_hash([path]), path, algorithm)
    if path := find_local(source):
        if not path.is_dir():
            return StaticSource(path.name, content_hash([path]), path)
        vocab = spacy_vocab(path)
        revision = content_hash([vocab / "vectors", vocab / "key2row"])
        return StaticSource(_pipeline_name(vocab) or path.name, revision, path)
    if _DOWNLOADED.fullmatch(source):
        return StaticSource(source, source)  # gensim never changes a released model
    raise CoreflabError(
        f"There are no vectors {source!r} {PLACES}. Put them there (docs/embedding-paper.md says "
        "where to get them), or give a gensim name such as 'glove-wiki-gigaword-300', "
        "'train:word2vec' or 'train:fasttext'."
    )


def load_static(
    source: str, words: Iterable[str], *, documents: Sequence[Document] = ()
) -> StaticVectors:
    """Look up each word as written, and failing that in lower case. The rows are cached.

    `source` is as for `locate_static`, and `documents` are the training documents.
    """
    table, distinct = locate_static(source), sorted(set(words))
    forms = sorted({*distinct, *(word.lower() for word in distinct)})
    sentences = _sentences(documents) if table.algorithm and not table.path else []

    def compute() -> Arrays:
        if table.algorithm:
            text = _sentences([_read_text(table.path)]) if table.path else sentences
            rows = _train(table.algorithm, text, forms)
        else:
            rows = read_rows(table.path or _download(table.name), forms)
        return {"vectors": rows.vectors, "listed": rows.listed}

    inputs = [VERSION, table.revision, table.algorithm, sentences, forms]
    found = Rows(**cached_arrays("static", inputs, compute))
    row_of = {form: row for row, form in enumerate(forms)}
    exact = np.array([row_of[word] for word in distinct], np.int64)
    lower = np.array([row_of[word.lower()] for word in distinct], np.int64)
    if table.algorithm:  # what we train is all in lower case, its subwords too
        chosen = lower
    else:
        only_in_lower_case = found.listed[lower] & ~found.listed[exact]
        chosen = np.where(only_in_lower_case, lower, exact)
    rows = {word: row for row, word in enumerate(distinct)}
    return StaticVectors(table.name, rows, found.vectors[chosen], found.listed[chosen])


def _download(name: str) -> Path:
    require_gensim()
    from gensim import downloader

    kept = Path(downloader.BASE_DIR) / name / f"{name}.gz"
    if kept.is_file():  # gensim would ask its server even so
        return kept
    try:
        with redirect_stdout(sys.stderr):
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises the bare class for a bad checksum
        raise CoreflabError(
            f"gensim could not download {name!r} ({str(error).rstrip('.')}). Check the name and "
            "the connection, or fetch the vectors elsewhere and give their file."
        ) from error


def _pipeline_name(vocab: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError):
        meta = json.loads((vocab.parent / "meta.json").read_bytes())
        return f"{meta['lang']}_{meta['name']}-{meta['version']}"
    return None


def _read_text(path: Path) -> Document:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise CoreflabError(f"Cannot read {path}: {error}. Give a UTF-8 text file.") from error
    return Document(path.name, text, sentences=tuple(m.span() for m in re.finditer(".+", text)))


def _sentences(documents: Sequence[Document]) -> list[list[str]]:
    return [
        [document.text[start:end].lower() for start, end in token_spans(document, sentence)]
        for document in documents
        for sentence in document.sentences or [(0, len(document.text))]
    ]


def _train(algorithm: str, sentences: list[list[str]], words: Sequence[str]) -> Rows:
    """Skip-gram, 300 wide like the published tables. One worker makes it repeatable."""
    require_gensim()
    from gensim.models import FastText, Word2Vec

    if not any(sentences):
        raise CoreflabError(f"There is no text to train {algorithm} on. Give some, or a table.")
    print(f"Training {algorithm} on {len(sentences):,} sentences.", file=sys.stderr)
    options = {"vector_size": 300, "sg": 1, "min_count": 1, "epochs": 10, "workers": 1, "seed": 0}
    if algorithm == "fasttext":  # the default of two million buckets takes 2.4 GB
        return gensim_rows(FastText(sentences, bucket=100_000, **options).wv, words)
    return gensim_rows(Word2Vec(sentences, **options).wv, words)
