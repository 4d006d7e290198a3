"""Training, dev and test documents for the `unseen` protocol, where a corpus brings none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from coreflab.arrays import Indices, dense_ranks, groups
from coreflab.clustering.chains import components
from coreflab.corpus.documents import Corpus, Document
from coreflab.errors import CoreflabError, warn

SHARES = {"train": 0.6, "dev": 0.2, "test": 0.2}


def known_topics(documents: Sequence[Document], *, coarse: bool = False) -> Indices | None:
    """A topic number for each document; None unless all have a topic and there are several."""
    labels = [document.coarse_topic if coarse else document.topic for document in documents]
    if None in labels or len(set(labels)) < 2:
        return None
    return dense_ranks(np.array(labels))


def split_documents(corpus: Corpus, *, language: str, seed: int) -> dict[str, list[Document]]:
    """The documents of `train`, `dev` and `test`, each in the corpus's order.

    The corpus's own split is kept, and a missing dev or test part is taken out of its training
    documents. A corpus without training documents, or with nothing else, is split afresh.
    """
    parts = {name: [d for d in corpus.documents if d.split == name] for name in SHARES}
    if not parts["train"] or not (parts["dev"] or parts["test"]):
        parts = {name: list(corpus.documents) if name == "train" else [] for name in SHARES}
    if left_out := len(corpus.documents) - sum(map(len, parts.values())):
        warn(f"{left_out} documents of {corpus.name} are in none of train, dev and test: left out.")
    if missing := [name for name, documents in parts.items() if not documents]:
        parts |= _assign_topics(corpus.name, parts["train"], ["train", *missing], language, seed)
    return parts


def _assign_topics(
    corpus: str, documents: list[Document], names: list[str], language: str, seed: int
) -> dict[str, list[Document]]:
    """Give whole topics, in random order, to whichever part has least of its share of mentions."""
    unit, topics = _units(documents, len(names), language)
    chains = [[(m.kind, m.chain) for m in d.mentions if m.chain is not None] for d in documents]
    members = groups(topics)
    chain_sizes = [Counter(chain for row in rows for chain in chains[row]) for rows in members]
    has_links = [sizes.total() > len(sizes) for sizes in chain_sizes]
    if sum(has_links) < len(names):
        raise CoreflabError(
            f"{corpus} cannot be split into {', '.join(names)}: each needs a topic with coreferent "
            f"mentions, and {sum(has_links)} of its {len(members)} {unit} have any. Add documents "
            "on other subjects, or give each document a `split`."
        )
    # Those with links go first, so that every part gets one.
    shuffled = np.random.default_rng(seed).permutation(len(members))
    order = sorted(shuffled, key=lambda topic: not has_links[topic])
    held: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in names}
    totals, part_of = dict.fromkeys(names, 0), {}
    for topic in order:
        name = part_of[topic] = min(names, key=lambda name: totals[name] / SHARES[name])
        held[name].update(chain_sizes[topic])
        totals[name] += chain_sizes[topic].total()

    parts_per_chain = Counter(chain for part in held.values() for chain in part)
    crossing = sum(count > 1 for count in parts_per_chain.values())
    warn(
        f"{corpus} has no full split, so {', '.join(names)} were made from its {len(members)} "
        f"{unit} with seed {seed}." + (f" {crossing} chains cross the parts." if crossing else "")
    )
    return {
        name: [d for d, topic in zip(documents, topics, strict=True) if part_of[topic] == name]
        for name in names
    }


def _units(documents: list[Document], needed: int, language: str) -> tuple[str, Indices]:
    """The largest groups of which there are enough: sister topics share too much to be parted."""
    from coreflab.clustering.topics import predict_topics  # scikit-learn loads slowly

    for unit, coarse in (("coarse topics", True), ("topics", False)):
        topics = known_topics(documents, coarse=coarse)
        if topics is not None and topics.max() + 1 >= needed:
            return unit, topics
    clusters = predict_topics(documents, language=language)
    joined = _joined_by_chains(documents, clusters)
    # One entity that is named everywhere can join nearly all, and leave nothing to split.
    usable = np.bincount(joined).max() * len(SHARES) <= len(documents)
    return "document clusters", joined if usable else clusters


def _joined_by_chains(documents: list[Document], clusters: Indices) -> Indices:
    """Merge the clusters that share a chain, so that no test chain is met in training."""
    first_seen: dict[tuple[str, str], int] = {}
    links = [
        (cluster, first_seen.setdefault((mention.kind, mention.chain), cluster))
        for document, cluster in zip(documents, clusters, strict=True)
        for mention in document.mentions
        if mention.chain is not None
    ]
    return components(np.array(links, np.int64).reshape(-1, 2), clusters.max() + 1)[clusters]
