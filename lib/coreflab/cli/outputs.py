"""The files that `coreflab resolve` writes: checked before the work, and written together."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from coreflab.atomic import is_stream, together
from coreflab.corpus import Corpus
from coreflab.corpus.files import Inspection, output_format, write_corpus
from coreflab.corpus.losses import corpus_loss
from coreflab.errors import CoreflabError
from coreflab.overview.tables import protect_tables, table_paths
from coreflab.replacing import protect, taking_turns
from coreflab.reports.browser.page import page_loss, write_browser
from coreflab.resolve import Resolution
from coreflab.resolve.api import Request
from coreflab.resolve.collection.adding import is_collection
from coreflab.resolve.review.suggestions import check_suggestions_path, suggestions_loss


@dataclass(frozen=True)
class Outputs:
    corpus: Path | None
    page: Path | None
    tables: Path | None
    suggestions: Path | None
    force: bool
    suggested_rows: int | None

    @classmethod
    def of(cls, *paths: Path | None, force: bool, rows: int | None) -> Self:
        corpus, page, tables, suggestions = (path and path.expanduser() for path in paths)
        if rows and not suggestions:
            raise CoreflabError("`--suggest-rows` is for the file of `--suggest`. Name that too.")
        return cls(corpus, page, tables, suggestions, force, rows)

    @property
    def paths(self) -> list[Path]:
        single = [path for path in (self.corpus, self.page, self.suggestions) if path]
        return single + (table_paths(self.tables) if self.tables else [])

    @property
    def collection(self) -> Path | None:
        """The file of `-o`, if later runs can go on from it."""
        is_file = self.corpus and not is_stream(self.corpus)
        return self.corpus if is_file and self._format == "native" else None

    @property
    def _format(self) -> str:
        return output_format(self.corpus, None) if self.corpus else ""

    def check_paths(self, *, add_to: Path | None, corrections: Sequence[Path]) -> None:
        paths = self.paths
        if not paths:
            raise CoreflabError(
                "Name a file to write, as in `-o chains.jsonl`, `--html chains.html` or "
                "`--tables out`."
            )
        if len({os.path.realpath(path) for path in paths}) < len(paths):
            raise CoreflabError("Two of the outputs are the same file. Give each its own name.")
        for path in paths:
            folder = next(p for p in Path(os.path.realpath(path)).parents if os.path.exists(p))  # noqa: PTH110
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise CoreflabError(
                    f"Cannot write {path}: {folder} is not a folder open to writing."
                )
            if path.is_dir() or any(path in other.parents for other in paths):
                raise CoreflabError(f"Cannot write {path}: it is a folder. Name a file.")
        self._spare_file(add_to, "--add-to", renewed_by=self.corpus)
        for marked in corrections:
            self._spare_file(marked, "--corrections", renewed_by=self.suggestions)
        if self.corpus:
            output_format(self.corpus, None)
        if self.suggestions:
            check_suggestions_path(self.suggestions)

    def _spare_file(self, source: Path | None, option: str, *, renewed_by: Path | None) -> None:
        others = [os.path.realpath(path) for path in self.paths if path != renewed_by]
        if source and os.path.realpath(source.expanduser()) in others:
            raise CoreflabError(
                f"An output would replace {source}, the file of {option}. Rename it."
            )

    def spare(self, found: Inspection, source: Path, *, keeps_chains: bool) -> None:
        """The input is never overwritten. Only a collection may renew itself."""
        may_renew = len(found.inputs) == 1 and is_collection(found.corpus) and keeps_chains
        for path in self.paths:
            # A folder may hold earlier tables and pages, which are not read. `check_losses` knows.
            is_checked = source.expanduser().is_dir() and not self.force
            if not (is_checked or (may_renew and path == self.collection)):
                found.protect_from(path)
        if self.corpus and source.expanduser().resolve() in self.corpus.resolve().parents:
            raise CoreflabError(
                f"{self.corpus} would lie among the input, and be read in its place next time. "
                f"Write it outside {source}."
            )

    def turn(self) -> AbstractContextManager[None]:
        """Commands on one collection take turns, from reading it to writing it."""
        return taking_turns(self.collection) if self.collection else nullcontext()

    def check_losses(self, request: Request) -> None:
        if self.force:
            return
        new = request.corpus
        if self.corpus:
            loss = partial(
                corpus_loss, new=new, format=self._format, to_be_resolved=True, known=request.stored
            )
            protect(self.corpus, loss)
        if self.page:
            protect(self.page, partial(page_loss, response=new))
        if self.tables:
            protect_tables(self.tables, new.documents)
        if self.suggestions:
            given = request.marked_rows
            protect(self.suggestions, partial(suggestions_loss, corpus=new, given=given))

    def write(self, request: Request, result: Resolution, *, key: Corpus | None) -> None:
        """The collection comes last, so that a command that was cut short can be repeated."""
        self.check_losses(request)  # someone may have marked a file during the work
        if self.corpus and not self.collection and not self.force:
            # Only now can an export's mentions be told from a person's.
            loss = partial(
                corpus_loss, new=result.corpus, format=self._format, to_be_resolved=False
            )
            protect(self.corpus, loss)
        with together():
            if self.page:
                write_browser(result.by_story(), self.page, key=key)
            if self.tables:
                result.write_tables(self.tables, force=True)
            if self.suggestions:
                result.write_suggestions(
                    self.suggestions, rows=self.suggested_rows, force=self.force
                )
            if self.corpus:
                write_corpus(result.corpus, self.corpus)
