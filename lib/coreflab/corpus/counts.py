"""How much a corpus holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from coreflab.corpus.documents import KINDS, Corpus, Document


def _counts(documents: Sequence[Document]) -> dict[str, Any]:
    counts: dict[str, Any] = {"documents": len(documents)}
    for kind in KINDS:
        sizes = Counter(m.chain for d in documents for m in d.mentions if m.kind == kind)
        mentions = sizes.total()
        sizes.pop(None, None)
        singletons = sum(size == 1 for size in sizes.values())
        counts[kind] = {"mentions": mentions, "chains": len(sizes), "singletons": singletons}
    return counts


def corpus_counts(corpus: Corpus) -> dict[str, Any]:
    """Documents, and the mentions, chains and singletons of each kind; the same for each split.

    Chains include singletons. An unlabelled mention is in no chain, and is counted under
    "unlabelled_mentions" as well as under its kind.
    """
    documents = corpus.documents
    found = dict.fromkeys(d.split for d in documents if d.split is not None)
    splits: list[str] = [name for name in ("train", "dev", "test") if name in found]
    splits += [name for name in found if name not in splits]
    return _counts(documents) | {
        "topics": len({d.topic for d in documents} - {None}),
        "unlabelled_mentions": sum(m.chain is None for d in documents for m in d.mentions),
        "splits": {name: _counts([d for d in documents if d.split == name]) for name in splits},
    }
