"""Chain numbers, as models and protocols give them, put back into documents."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from coreflab.corpus.documents import Corpus, Document, MentionInContext


def with_chains(
    mentions: Sequence[MentionInContext],
    chains: Iterable[int],
    *,
    name: str,
    documents: Iterable[Document] | None = None,
) -> Corpus:
    """A corpus with these mentions and no others. Chain number 7 gets the id `c7`.

    Its documents are those of the mentions, unless `documents` lists them. A confidence belongs
    to the chain that a mention had, and is dropped.
    """
    relabelled = defaultdict(list)
    for item, chain in zip(mentions, chains, strict=True):
        mention = replace(item.mention, chain=f"c{chain}", confidence=None)
        relabelled[item.document.id].append(mention)
    if documents is None:
        documents = {item.document.id: item.document for item in mentions}.values()
    return Corpus(name, tuple(replace(d, mentions=tuple(relabelled[d.id])) for d in documents))


def without_labels(document: Document, *, chains: bool = False) -> Document:
    """The document as a model may see it: without topics, types or, unless wanted, `chains`."""
    mentions = (replace(m, chain=m.chain if chains else None, type=None) for m in document.mentions)
    return replace(document, mentions=tuple(mentions), topic=None, coarse_topic=None)
