"""Looking things up in a resolved corpus."""

import csv
import re
from collections import defaultdict
from pathlib import Path

from coreflab.corpus import read_corpus


def mention_at(corpus, document_id, words):
    """The shortest mention around the bracketed word, as in "Helen [Marsh]"."""
    (document,) = (d for d in corpus.documents if d.id == document_id)
    before, word, after = re.fullmatch(r"(.*)\[(.*)\](.*)", words).groups()
    start = document.text.index(before + word + after) + len(before)
    around = [m for m in document.mentions if m.start <= start and start + len(word) <= m.end]
    return min(around, key=lambda mention: mention.end - mention.start)


def chain_of(corpus, document_id, words):
    return mention_at(corpus, document_id, words).chain


def places(corpus):
    """The chains as sets of places, whatever their ids."""
    chains = defaultdict(set)
    for item in corpus.mentions():
        chains[item.mention.chain].add((item.document.id, item.mention.spans, item.mention.kind))
    return set(map(frozenset, chains.values()))


def stories(path):
    """Each story as the last figures of its articles' urls."""
    members = {}
    for document in read_corpus(path).documents:
        members.setdefault(document.topic, set()).add(document.url[-1])
    return sorted("".join(sorted(own)) for own in members.values())


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, encoding="utf-8", **dialect):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def files_in(folder):
    """The content of each file that a person sees there."""
    paths = (path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file())
    return {str(p): (folder / p).read_bytes() for p in paths if p.parent.suffix != ".cache"}
