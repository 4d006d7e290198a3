"""What would be lost if a corpus were written over an existing file."""

import json
from collections import defaultdict
from pathlib import Path

from coreflab.corpus.documents import Corpus, Document
from coreflab.corpus.files import read_corpus
from coreflab.corpus.formats import WRITERS
from coreflab.corpus.io.cells import tidy
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.replacing import NOT_OURS, lost_articles, lost_columns
from coreflab.textfiles import read_text


def corpus_loss(path: Path, new: Corpus, format: str, *, to_be_resolved: bool) -> str | None:
    """For `replacing.protect`. Documents that are `to_be_resolved` have yet to get mentions."""
    old = read_corpus(path, format=format)
    if format != "native":
        return _export_loss(read_text(path), old, new, format)
    if reason := _foreign_keys(read_text(path), old):
        return reason
    with_text = defaultdict(list)
    for document in new.documents:
        with_text[tidy(document.text)].append(document)
    successors = {}
    for document in old.documents:
        # An article and its reprint at another address are two articles.
        found = [d for d in with_text[tidy(document.text)] if document.url in (None, d.url)]
        if found:
            successors[document.id] = next((d for d in found if d.id == document.id), found[0])
    if lost := lost_articles(len(old.documents) - len(successors)):
        return f"{lost} (`--add-to` keeps them)" if to_be_resolved else lost
    pairs = {decision.pair for decision in new.decisions()}
    if undone := sum(decision.pair not in pairs for decision in old.decisions()):
        return f"has {undone:,} decision(s) that would be lost"
    for document in old.documents:
        if reason := _document_loss(document, successors[document.id], to_be_resolved):
            return reason
    return None


def _document_loss(old: Document, new: Document, to_be_resolved: bool) -> str | None:
    """The resolver finds its own mentions again, which have a confidence, but not a person's."""
    marked = [m for m in old.mentions if m.confidence is None or not to_be_resolved]
    if marked and not new.mentions:
        return "has marked mentions that would be lost"
    return lost_columns(_columns(old), _columns(new))


def _columns(document: Document) -> list[str]:
    fields = [name for name in ("title", "date", "url") if getattr(document, name)]
    return [*fields, *(document.meta or {})]


def _foreign_keys(text: str, old: Corpus) -> str | None:
    """Whether the file has keys that reading passes over, or was never written by coreflab."""
    written = WRITERS["native"].write(old, Problems(old.name))
    for found, ours in zip(_records(text), _records(written), strict=True):
        if "mentions" not in found:
            return NOT_OURS
        if reason := lost_columns(_keys(found), {*_keys(ours), *ours.get("meta", ())}):
            return reason
    return None


def _records(text: str) -> list[dict]:
    if text.lstrip().startswith("["):
        return list(json.loads(text))
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _keys(record: dict) -> list[str]:
    parts = [record, *(record["mentions"] or ()), *(record.get("decisions") or ())]
    return [key for part in parts for key, value in part.items() if value not in (None, "", [])]


def _export_loss(text: str, old: Corpus, new: Corpus, format: str) -> str | None:
    """A file is coreflab's own if writing what it holds gives the same lines.

    These formats keep words but not spacing, and a table only the sentences that have a mention.
    """
    written = WRITERS[format].write(tokenise_corpus(old), Problems(old.name))
    if sorted(written.removeprefix("\ufeff").splitlines()) != sorted(text.splitlines()):
        return NOT_OURS
    texts = {tidy(document.id): _unspaced(document.text) for document in new.documents}

    def is_kept(document: Document) -> bool:
        spans = document.sentences or [(0, len(document.text))]
        successor = texts.get(tidy(document.id), "")
        return all(_unspaced(document.text[start:end]) in successor for start, end in spans)

    return lost_articles(sum(not is_kept(document) for document in old.documents))


def _unspaced(text: str) -> str:
    return tidy(text).replace(" ", "")
