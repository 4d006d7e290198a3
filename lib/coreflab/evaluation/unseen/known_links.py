"""New topics in which a few links are known: the resolver against rules that get the same links."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coreflab.arrays import Floats, Indices, first_positions, groups
from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.chains import AverageLink, components
from coreflab.corpus.documents import KINDS, METRIC_PREFIXES
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.unseen.scoring import lemma_chains
from coreflab.evaluation.unseen.splits import known_topics
from coreflab.evaluation.unseen.task import UnseenPart
from coreflab.models import baselines

_COSINES = np.arange(0.05, 1, 0.05)


def with_gold_topics(part: UnseenPart) -> UnseenPart:
    """The part under its corpus's own topics, where it has them."""
    topics = known_topics([item.document for item in part.mentions])
    return part if topics is None else replace(part, topics=topics)


def draw_links(part: UnseenPart, fraction: float, *, seed: int) -> Indices:
    """That share of each kind's links. With one seed, a smaller share lies inside a larger."""
    drawn = []
    for kind in KINDS:
        rows = part.of_kind(kind)
        chains = (rows[members] for members in groups(part.key[rows]))
        cliques = (chain[np.column_stack(np.triu_indices(len(chain), 1))] for chain in chains)
        links = np.concatenate([np.zeros((0, 2), np.int64), *cliques])
        drawn.append(np.random.default_rng(seed).permutation(links)[: round(fraction * len(links))])
    return np.concatenate(drawn)


def score_known_links(
    resolve: Callable[[Indices], Indices],
    part: UnseenPart,
    features: Floats,
    *,
    dev: UnseenPart,
    dev_features: Floats,
    fraction: float,
    language: str,
    seed: int,
) -> dict[str, float]:
    """CoNLL F1 over all mentions, as `known_5_closure_conll_f1` and the like.

    `resolve` is handed each mention's given chain, and may merge them. `propagated` clusters the
    `features` down to the threshold that is best on dev with the same share of links.
    """
    links, size = draw_links(part, fraction, seed=seed), len(part.mentions)
    closure = components(links, size)
    lemmas = lemma_chains(part, language=language)
    to_first = np.column_stack([np.arange(size), first_positions(lemmas)[lemmas]])
    responses = {
        "closure": closure,
        "lemma": components(np.concatenate([links, to_first]), size),
        "resolver": resolve(np.where(np.bincount(closure)[closure] > 1, closure, UNKNOWN)),
    }
    tree = _propagated(part, features, links)
    dev_tree = _propagated(dev, dev_features, draw_links(dev, fraction, seed=seed))
    metrics = {}
    for kind in KINDS:
        if len(rows := part.of_kind(kind)):
            tuning = dev.of_kind(kind) if len(dev.of_kind(kind)) else np.arange(len(dev.mentions))
            curve = [score_labels(dev.key[tuning], dev_tree(t)[tuning]).conll_f1 for t in _COSINES]
            responses["propagated"] = tree(_COSINES[np.argmax(curve)])
            for name, chains in responses.items():
                metric = f"known_{100 * fraction:g}_{name}_{METRIC_PREFIXES[kind]}conll_f1"
                metrics[metric] = score_labels(part.key[rows], chains[rows]).conll_f1
    return metrics


def _propagated(part: UnseenPart, features: Floats, links: Indices) -> Callable[[float], Indices]:
    """Its chains at any threshold. The known links are added, as they are for the other systems."""
    is_event = np.array([item.mention.kind == "event" for item in part.mentions])
    tree = AverageLink(baselines.propagated(features, links).block, 2 * part.topics + is_event)

    def cut(threshold: float) -> Indices:
        chains = tree.cut(threshold)
        return components(chains[links], len(chains))[chains]

    return cut
