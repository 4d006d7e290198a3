"""What would be lost if a corpus were written over an existing file."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coreflab.corpus.documents import Corpus, Decision, Document, Edit, MentionInContext, Ruling
from coreflab.corpus.files import read_corpus
from coreflab.corpus.formats import WRITERS
from coreflab.corpus.io.cells import tidy
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.records import as_plain
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.replacing import NOT_OURS, lost_articles, lost_columns
from coreflab.textfiles import read_text

_MADE_UP = re.compile(r"(event-|entity-|t)\d+")  # the resolver's names of chains and stories
_MARKS = "has marked mentions or chains that would be lost"


def corpus_loss(
    path: Path, new: Corpus, format: str, *, to_be_resolved: bool, known: Iterable[Ruling] = ()
) -> str | None:
    """For `replacing.protect`. Documents that are `to_be_resolved` have yet to get mentions.

    Rulings that are `known` are not lost, even if the new corpus has overruled them.
    """
    old, text = read_corpus(path, format=format), read_text(path)
    if format != "native":
        return _export_loss(text, old, new, format, to_be_resolved)
    if reason := _foreign_keys(text, old):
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
    verdicts = set(map(_verdict, [*new.rulings(), *known]))
    if undone := sum(_verdict(ruling) not in verdicts for ruling in old.rulings()):
        return f"has {undone:,} decision(s) that would be lost"
    chains = {item.mention.chain for item in new.mentions()}
    for document in old.documents:
        successor = successors[document.id]
        if _loses_marks(document, successor, chains, to_be_resolved):
            return _MARKS
        if reason := _lost_values(document, successor):
            return reason
    return None


def _verdict(ruling: Ruling) -> object:
    """What a person said. An edit's number shifts whenever another edit is made above it."""
    if isinstance(ruling, Decision):
        return ruling.pair, ruling.is_same
    return replace(ruling, number=0) if isinstance(ruling, Edit) else ruling


def _loses_marks(old: Document, new: Document, chains: set, to_be_resolved: bool) -> bool:
    """The resolver makes its own mentions again, which have a confidence, but not a person's."""
    if old.mentions and not new.mentions and not to_be_resolved:
        return True
    marks = {(m.spans, m.kind, chain) for m in new.mentions for chain in (m.chain, None)}
    return any(
        (m.spans, m.kind, m.chain) not in marks
        if m.confidence is None
        else _is_lost_name(m.chain, chains)
        for m in old.mentions
    )


def _is_lost_name(name: str | None, kept: set) -> bool:
    return bool(name and name not in kept and not _MADE_UP.fullmatch(name))


def _lost_values(old: Document, new: Document) -> str | None:
    fields = [[name for name in ("title", "date", "url") if getattr(d, name)] for d in (old, new)]
    meta = as_plain(new.meta or {})
    if not new.move and _is_lost_name(old.topic, {new.topic, *map(str, meta.values())}):
        return f"has the story {old.topic!r}, which would be lost"
    kept = [name for name, value in (old.meta or {}).items() if meta.get(name) == as_plain(value)]
    return lost_columns(*fields) or lost_columns(old.meta or {}, kept)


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


def _export_loss(
    text: str, old: Corpus, new: Corpus, format: str, to_be_resolved: bool
) -> str | None:
    """These formats keep words but not spacing, and a table only the sentences with a mention.

    None of them says who marked a mention, so all count as a person's.
    """
    written = WRITERS[format].write(tokenise_corpus(old), Problems(old.name))
    if _layout(written.removeprefix("\ufeff"), format) != _layout(text, format):
        return NOT_OURS
    texts = {tidy(document.id): _unspaced(document.text) for document in new.documents}

    def is_kept(document: Document) -> bool:
        spans = document.sentences or [(0, len(document.text))]
        successor = texts.get(tidy(document.id), "")
        return all(_unspaced(document.text[start:end]) in successor for start, end in spans)

    if lost := lost_articles(sum(not is_kept(document) for document in old.documents)):
        return lost
    chains = {tidy(item.mention.chain or "") for item in new.mentions()}
    if format == "table" and any(_is_lost_name(i.mention.chain, chains) for i in old.mentions()):
        return _MARKS
    gone = {*map(_wording, old.mentions())} - {*map(_wording, new.mentions())}
    return _MARKS if gone and not to_be_resolved else None


def _layout(text: str, format: str) -> Counter[str]:
    """What is the same in every writing of one corpus. The last column of CoNLL is not."""
    lines = text.splitlines()
    if format == "table":
        return Counter(lines)
    return Counter(x.partition("=")[0] if x[:1] == "#" else x.rpartition("\t")[0] for x in lines)


def _wording(item: MentionInContext) -> tuple[str, str]:
    """From its first word to its last, since CoNLL cannot hold a mention with a gap."""
    words = item.document.text[item.mention.start : item.mention.end]
    return tidy(item.document.id), _unspaced(words)


def _unspaced(text: str) -> str:
    return tidy(text).replace(" ", "")
