"""Whatever a caller has, as a corpus."""

import os
from collections.abc import Mapping
from pathlib import Path

from coreflab.corpus import Corpus, Document, read_corpus
from coreflab.errors import CoreflabError

Source = str | Path | Mapping[str, str] | Corpus


def as_corpus(source: object) -> Corpus:
    if isinstance(source, Mapping) and all(isinstance(text, str) for text in source.values()):
        source = Corpus("documents", tuple(Document(str(key), source[key]) for key in source))
    elif isinstance(source, Path) or (isinstance(source, str) and not _is_prose(source)):
        source = read_corpus(source)
    if not isinstance(source, Corpus):
        raise CoreflabError("Give a path, a corpus, or texts under their ids: {'a': 'Some text.'}.")
    seen: set[str] = set()
    for document in source.documents:
        if document.id in seen:
            raise CoreflabError(f"Two documents have the id {document.id!r}. Rename one.")
        seen.add(document.id)
    return source


def _is_prose(source: str) -> bool:
    return len(source.split()) > 5 and not os.path.exists(source)  # noqa: PTH110 (may be too long)
