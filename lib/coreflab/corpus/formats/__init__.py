"""The file formats. A new one is a module here, a row of `FORMATS` and a rule in `detection`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coreflab.corpus.documents import Corpus
from coreflab.corpus.formats import cat, conll, mention_json, native
from coreflab.corpus.problems import Problems
from coreflab.corpus.reading import ChainScope, Reading
from coreflab.corpus.sources import SourceFile


@dataclass(frozen=True)
class Format:
    """A reader, perhaps a writer, and how far chain ids hold by the format's convention."""

    chain_scope: ChainScope
    suffixes: tuple[str, ...]
    read: Callable[[Sequence[SourceFile], Reading], None]
    write: Callable[[Corpus, Problems], str] | None = None


FORMATS = {
    "native": Format("corpus", (".jsonl", ".json", ".ndjson"), native.read, native.write),
    "cat": Format("corpus", (".xml",), cat.read),
    "conll": Format("document", (".conll", ".key", ".response"), conll.read),
    "mention-json": Format("corpus", (".json",), mention_json.read),
}
