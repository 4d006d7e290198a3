"""What every reader is handed: the user's options, and somewhere to put what it finds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from coreflab.corpus.documents import Document, Kind
from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.sources import SourceFile
from coreflab.progress import tqdm

ChainScope = Literal["corpus", "document"]
"""Whether a chain id in a file holds across documents, or only inside one."""

CHAIN_SCOPES: tuple[ChainScope, ...] = ("corpus", "document")

RUNNING_ID = re.compile(r"[^0-9]*[0-9]+|[0-9]+[-_][a-z]+|(?!.*[^\W\d_]{3}).*")
"""A chain id that is no referent's name: `7`, `b`, `e12`, `person-3` or `3-person`."""


class Malformed(Exception):
    """A fault in one record of a file. `Reading.at` adds the place, and reading goes on."""


def local_chain(document_id: str, chain: str) -> str:
    """A corpus-wide name for a chain id that holds inside one document; no two are alike."""
    return f"{document_id}#{chain.replace('%', '%25').replace('#', '%23')}"


def with_chain_names(document: Document, rename: Callable[[str], str]) -> Document:
    mentions = (replace(m, chain=m.chain and rename(m.chain)) for m in document.mentions)
    return replace(document, mentions=tuple(mentions))


@dataclass
class Reading:
    """One corpus on its way in.

    `columns` and `dayfirst` are the user's word on a table of articles, as in `read_corpus`.

    `kind` is for mentions whose file gives none. `files` are all the files at `path`, for a
    reader that needs a companion file. `remarks` tell what a corpus's own conventions leave out;
    unlike warnings, they ask nothing of the user. `splits` has the split that each file is named
    for, by label, and `file_split` that of the file being read. `predicted` chooses a system's
    chains where a file holds the gold ones too. `minspan_heads` takes heads from GUM's field.
    """

    path: Path
    name: str
    problems: Problems
    kind: Kind = "entity"
    chain_scope: ChainScope = "corpus"
    scope_is_chosen: bool = False
    files: list[SourceFile] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)
    file_split: str | None = None
    predicted: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    dayfirst: bool | None = None
    minspan_heads: bool = False
    documents: list[Document] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)
    _places: dict[str, str] = field(default_factory=dict)

    def each(self, files: Sequence[SourceFile]) -> Iterator[SourceFile]:
        """The files, with a progress bar if they take a while."""
        for file in tqdm(files, f"Reading {self.name}", unit="file", delay=3, leave=False):
            self.file_split = self.splits.get(file.label)
            yield file
            file.release()
        self.file_split = None

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Record a `Malformed` raised in the block as an error at `place`."""
        try:
            yield
        except Malformed as fault:
            self.problems.error(place, str(fault))

    def companion(self, path: Path) -> SourceFile:
        """A file outside `path` that the corpus needs, and that so becomes one of its inputs."""
        self.files.append(SourceFile.on_disk(path))
        return self.files[-1]

    def declare_scope(self, chain_scope: ChainScope) -> None:
        """Follow what a file says of its own chain ids, unless the user has chosen."""
        if not self.scope_is_chosen:
            self.chain_scope = chain_scope

    def chain(self, document_id: str, chain: str) -> str:
        """The corpus-wide name of a chain id found in a document."""
        chain = unicodedata.normalize("NFC", chain)
        return chain if self.chain_scope == "corpus" else local_chain(document_id, chain)

    def note_if_nothing_is_linked(self) -> None:
        """An annotation tool's export may mark spans for another purpose than coreference."""
        chains = [m.chain for document in self.documents for m in document.mentions]
        if len(set(chains)) == len(chains) > 1:
            what = "Spans read as singletons, since no relation of coreference joins any two"
            self.problems.note(str(self.path), what, len(chains))

    def add(self, document: Document, place: str) -> None:
        """Take a document, with its mentions put in reading order."""
        if document.id in self._places:
            self.problems.error(
                place,
                f"the document id {quote(document.id)} is repeated; it was first used at "
                f"{self._places[document.id]}. Give each document an id of its own.",
            )
        elif len(document.text) > limits.DOCUMENT_CHARACTERS:
            self.problems.error(
                place,
                f"the document has {len(document.text):,} characters, over the limit of "
                f"{limits.DOCUMENT_CHARACTERS:,}. Split it.",
            )
        else:
            self._places[document.id] = place
            mentions = tuple(sorted(document.mentions, key=lambda mention: mention.spans))
            split = document.split or self.file_split
            self.documents.append(replace(document, mentions=mentions, split=split))
