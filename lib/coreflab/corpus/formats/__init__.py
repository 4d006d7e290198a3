"""The file formats. A new one is a module here, a row of `FORMATS` and a rule in `detection`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from coreflab.corpus.documents import Corpus
from coreflab.corpus.formats import (
    articles,
    brat,
    cat,
    conll,
    corefud,
    doccano,
    jsonlines,
    mention_json,
    native,
    table,
    text,
    webanno,
)
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import ChainScope, Reading
from coreflab.corpus.io.sources import SourceFile


class Format(NamedTuple):
    """A reader, and how far chain ids hold by the format's convention."""

    read: Callable[[Sequence[SourceFile], Reading], None]
    chain_scope: ChainScope
    suffixes: tuple[str, ...]


class Writer(NamedTuple):
    """A function that gives the file's text, and counts in `Problems` what that cannot hold."""

    write: Callable[[Corpus, Problems], str]
    suffixes: tuple[str, ...]


FORMATS = {
    "native": Format(native.read, "corpus", (".jsonl", ".json", ".ndjson")),
    "cat": Format(cat.read, "corpus", (".xml",)),
    "conll": Format(conll.read, "document", (".conll", ".key", ".response")),
    "corefud": Format(corefud.read, "corpus", (".conllu",)),
    "table": Format(table.read, "corpus", (".csv", ".tsv", ".xlsx")),
    "webanno": Format(webanno.read, "document", (".tsv",)),
    "mention-json": Format(mention_json.read, "corpus", (".json",)),
    "jsonlines": Format(jsonlines.read, "document", (".jsonlines",)),
    "brat": Format(brat.read, "document", (".ann",)),
    "doccano": Format(doccano.read, "document", ()),
    "articles": Format(articles.read, "corpus", ()),
    "text": Format(text.read, "corpus", (*text.PLAIN_SUFFIXES, *text.FORMATTED_SUFFIXES)),
}

WRITERS = {
    "native": Writer(native.write, FORMATS["native"].suffixes),
    "conll": Writer(conll.write, FORMATS["conll"].suffixes),
    "corefud": Writer(corefud.write, (".conllu",)),
    "table": Writer(table.write, (".csv",)),
}
