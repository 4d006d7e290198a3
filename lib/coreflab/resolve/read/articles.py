"""The analyses of a collection, each kept on disk under a hash of the article and the model.

So an interrupted run resumes, added articles cost only their own time, a cluster can share the
work, and only one story's vectors need be in memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from coreflab.corpus.documents import Document
from coreflab.errors import CoreflabError, warn
from coreflab.features.cache import Arrays
from coreflab.progress import tqdm
from coreflab.resolve.read.analysis import Analyser, Analysis, ArticleChains
from coreflab.resolve.read.cache import ArticleCache


class Analyses:
    """Of tokenised `documents`, by their numbers. Without `cache`, all stay in memory."""

    def __init__(
        self, analyser: Analyser, documents: Sequence[Document], *, cache: ArticleCache | None
    ) -> None:
        self.documents, self._analyser, self._cache = documents, analyser, cache
        self._in_memory: dict[int, Analysis] = {}
        self._chains: dict[int, ArticleChains] = {}
        self.detected: set[int] = set()  # the documents whose mentions the detector found
        self.whole_texts: set[int] = set()  # those that want most of their entity phrases

    def compute(self, numbers: Sequence[int], *, scheduler: str | None = None) -> None:
        """Analyse those of these documents that the cache lacks, here or on a Dask cluster."""
        missing = []
        for number in numbers:
            if analysis := self._stored(number):
                self._note(number, analysis)
            else:
                missing.append(number)
        words = sum(len(self.documents[number].tokens) for number in missing)
        title = f"Reading {len(missing):,} article(s)"
        with tqdm(total=words, desc=title, unit="word", delay=3, smoothing=0) as bar:
            for number, arrays in self._computed(missing, scheduler):
                self._keep(number, arrays)
                bar.update(len(self.documents[number].tokens))

    def chains(self, number: int) -> ArticleChains:
        """The mentions to resolve. A document that was not analysed has its own, with no links."""
        return self._chains.get(number) or ArticleChains.unlinked(self.documents[number].mentions)

    def __contains__(self, number: int) -> bool:
        return number in self._chains

    def __getitem__(self, number: int) -> Analysis:
        # The last happens when the disk was full, or the cache was emptied meanwhile.
        return self._stored(number) or self._analyser(self.documents[number])

    def _computed(self, numbers: list[int], scheduler: str | None) -> Iterator[tuple[int, Arrays]]:
        if scheduler and numbers:
            from coreflab.resolve.workers import on_cluster  # Dask is an extra

            tasks = ((number, (self.documents[number],)) for number in numbers)
            return on_cluster(partial(_analysed, self._analyser), tasks, scheduler)
        return ((number, self._arrays(self.documents[number])) for number in numbers)

    def _arrays(self, document: Document) -> Arrays:
        """An exact copy of an earlier article is in the cache by now."""
        return self._cached(document) or _analysed(self._analyser, document)

    def _cached(self, document: Document) -> Arrays | None:
        if self._cache is None:
            return None
        return self._cache.get(document.text, self._analyser.cache_key(document))

    def _note(self, number: int, analysis: Analysis) -> None:
        self._chains[number] = analysis.wanted
        if set(analysis.wanted.mentions) == set(analysis.found.mentions):
            self.detected.add(number)
        if analysis.wants_whole_text:
            self.whole_texts.add(number)

    def _keep(self, number: int, arrays: Arrays) -> None:
        analysis = Analysis.from_arrays(self.documents[number], arrays)
        self._note(number, analysis)
        if self._cache:
            try:
                document = analysis.document
                self._cache.put(document.text, self._analyser.cache_key(document), arrays)
                return
            except CoreflabError as error:
                warn(f"{error} This run goes on, but cannot be resumed.")
                self._cache = None
        self._in_memory[number] = analysis

    def _stored(self, number: int) -> Analysis | None:
        if number in self._in_memory or not self._cache:
            return self._in_memory.get(number)
        document = self.documents[number]
        if document.mentions and (analysis := self._stored_as_plain_text(document)):
            return analysis
        arrays = self._cached(document)
        return Analysis.from_arrays(document, arrays) if arrays else None

    def _stored_as_plain_text(self, document: Document) -> Analysis | None:
        """An earlier result has just the mentions that were found in its text then."""
        arrays = self._cached(replace(document, mentions=()))
        if arrays is None:
            return None
        analysis = Analysis.from_arrays(document, arrays)
        found = {(m.spans, m.kind): number for number, m in enumerate(analysis.found.mentions)}
        marked = [(mention.spans, mention.kind) for mention in document.mentions]
        if sorted(found) != sorted(marked):
            return None
        # A file may hold nested mentions in another order.
        return replace(analysis, wanted=analysis.found.subset([found[each] for each in marked]))


def _analysed(analyser: Analyser, document: Document) -> Arrays:
    return analyser(document).arrays()
