"""New articles beside those of an earlier result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from coreflab.corpus.documents import Corpus, Document
from coreflab.corpus.io.cells import tidy
from coreflab.errors import CoreflabError, warn


def added_to(earlier: Corpus, new: Corpus) -> Corpus:
    """The earlier documents, and then the new ones that are not among them.

    A new document whose id is taken gets a number after it.
    """
    if earlier.documents and not any(item.mention.chain for item in earlier.mentions()):
        raise CoreflabError(
            f"{earlier.name} has no chains, so it is no earlier result. Give `--add-to` a file "
            "that `coreflab resolve -o` wrote."
        )
    fresh = _not_among(earlier.documents, new.documents)
    if repeated := len(new.documents) - len(fresh):
        warn(f"{repeated:,} article(s) are in {earlier.name} already, and are not added again.")
    earlier_ids = {document.id for document in earlier.documents}
    taken = earlier_ids | {document.id for document in fresh}
    added, renamed = [], []
    for document in fresh:
        if document.id in earlier_ids:
            name = next(name for n in count(2) if (name := f"{document.id}-{n}") not in taken)
            taken.add(name)
            renamed.append(f"{document.id!r} is now {name!r}")
            document = replace(document, id=name)
        added.append(document)
    if renamed:
        warn(f"{len(renamed):,} new article(s) had the id of another text: {renamed[0]}.")
    return Corpus(earlier.name, (*earlier.documents, *added))


def _not_among(earlier: Sequence[Document], new: Sequence[Document]) -> list[Document]:
    """The same text at another url is another outlet's copy, and so is new. Another text with the
    same url and title is an updated page, and is not."""
    pages = {(document.url, document.title) for document in earlier}
    urls_of_text = defaultdict(set)
    for document in earlier:
        urls_of_text[tidy(document.text)].add(document.url)

    def is_there(document: Document) -> bool:
        if document.url and document.title and (document.url, document.title) in pages:
            return True
        urls = urls_of_text.get(tidy(document.text), set())
        return bool(urls) and (not document.url or not urls.isdisjoint({document.url, None}))

    return [document for document in new if not is_there(document)]
