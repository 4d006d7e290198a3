"""What was read of each article, kept on disk so that a run can resume or be added to.

An article's words can be recovered from its entry. So the cache is private to its user, and it
lives no longer than the articles do: beside their collection, or else until the run has finished.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coreflab.atomic import atomic_path, write_text
from coreflab.corpus.documents import Corpus
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, read_arrays
from coreflab.workspace import Workspace

_ABANDONED_AFTER = 7 * 24 * 3600  # seconds since an unfinished run last read an article
_MARKERS = {  # which keep the folder out of backups and out of git
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
    ".gitignore": "*\n",
}


@dataclass(frozen=True)
class ArticleCache:
    """Entries go to `folder`. Those in the caches of `earlier` collections are used too."""

    folder: Path
    earlier: Sequence[Path] = ()

    def get(self, text: str, key: object) -> Arrays | None:
        name = _entry(text, key)
        if arrays := read_arrays(self.folder / name):
            return arrays
        for folder in self.earlier:
            if arrays := read_arrays(folder / name):
                with suppress(CoreflabError):  # then it is read again some day
                    self.put(text, key, arrays)
                return arrays
        return None

    def put(self, text: str, key: object, arrays: Arrays) -> None:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
        except OSError as error:
            raise CoreflabError(f"Cannot write {self.folder}: {error.strerror}.") from error
        for name, content in _MARKERS.items():
            if not (self.folder / name).exists():
                write_text(self.folder / name, content)
        with atomic_path(self.folder / _entry(text, key)) as temporary:
            np.savez(temporary, **arrays)  # type: ignore[arg-type]
        with suppress(OSError):  # so that a copy of the entry is private too
            (self.folder / _entry(text, key)).chmod(0o600)


@contextmanager
def article_cache(
    corpus: Corpus, *, collection: Path | None, earlier: Sequence[Path]
) -> Iterator[ArticleCache]:
    """The cache of a run that writes a `collection`, or none. Success tidies it up."""
    _remove_abandoned()
    articles = {_digest(document.text) for document in corpus.documents}
    unfinished = Workspace.find().private / "unfinished" / _digest("".join(sorted(articles)))
    folder = _beside(collection) if collection else unfinished
    yield ArticleCache(folder, [_beside(path) for path in earlier])
    if collection is None:
        shutil.rmtree(folder, ignore_errors=True)
    elif (folder / "CACHEDIR.TAG").exists():
        for entry in folder.glob("*-*.npz"):
            if entry.name.partition("-")[0] not in articles:
                entry.unlink(missing_ok=True)


def _remove_abandoned() -> None:
    """Also the analyses that were once kept among the features, for anyone to read."""
    workspace = Workspace.find()
    for features in (workspace.features, workspace.private / "features"):
        shutil.rmtree(features / "analyses", ignore_errors=True)
    with suppress(OSError):
        for folder in (workspace.private / "unfinished").iterdir():
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(folder)


def _beside(collection: Path) -> Path:
    real = collection.expanduser().resolve()
    return real.with_name(f"{real.name}.cache")


def _entry(text: str, key: object) -> str:
    return f"{_digest(text)}-{_digest(json.dumps(key))}.npz"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]
