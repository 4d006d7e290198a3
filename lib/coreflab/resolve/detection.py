"""The shipped detector alone, for models that link the mentions themselves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coreflab.corpus.documents import Document, Mention
from coreflab.corpus.tokens import tokenise
from coreflab.features.windows import WindowEncoder
from coreflab.progress import tqdm
from coreflab.resolve.model import Resolver
from coreflab.resolve.read.words import Words


def detect_mentions(documents: Sequence[Document], weights: Path) -> list[list[Mention]]:
    """Each document's mentions, from its text alone, and the same on every processor.

    Of a document with `annotated` ranges, only the windows that touch one are read.
    """
    resolver = Resolver.load(weights)
    language = resolver.settings.language
    encoder = WindowEncoder(resolver.encoder.encoder, resolver.encoder.depth, exact=True)
    found = []
    for document in tqdm(documents, "Finding mentions", unit="document", delay=3, leave=False):
        plain = tokenise(Document(document.id, document.text), language=language, headlines=True)
        marked = replace(plain, mentions=tuple(Mention((s,)) for s in document.annotated or ()))
        vectors = encoder.read(marked, marked_only=document.annotated is not None)
        found.append(resolver.article.find_mentions(Words(plain, vectors, language)))
    return found
