"""The events of one part, resolved by a pair model or a graph model that is given some links."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.blocks import join_given, with_given
from coreflab.clustering.chains import AverageLink, components
from coreflab.corpus.documents import MentionInContext
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.unseen.linking import best_threshold
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.scoring import Judge, compare_chains
from coreflab.models import baselines
from coreflab.models.chain_gae import ChainAutoencoder, Nodes, train_chain_autoencoder
from coreflab.models.chain_gae.masking import Hide
from coreflab.models.graph import Graph, GraphAutoencoder, train_autoencoder
from coreflab.models.scorers import InnerProduct, MentionScorer, PairScorer, square_of_scores
from coreflab.progress import tqdm

NodeVectors = Callable[[Sequence[MentionInContext]], Floats]
"""From mentions to a row for each, as `task.vectors` gives."""

NO_LINKS = np.zeros((0, 2), np.int64)
_LOG_ODDS_OF_A_LINK = -4.0  # about what chain_gae learns on ECB+


@dataclass(frozen=True)
class Tuned:
    """A system's best threshold on a part, with the chains and the score that it gives there."""

    system: str
    part: UnseenPart
    threshold: float
    chains: Indices
    score: float


class EventGraph:
    """A part's events, whose pairs the model scores once. Links are (n, 2) positions among them.

    `hide` is what the training of `chain_gae` hides: links suit a sparse graph, and mentions one
    of dense chains, in which the other links would give a hidden one away.
    """

    def __init__(
        self, part: UnseenPart, model: MentionScorer, vectors: NodeVectors, *, hide: Hide, seed: int
    ) -> None:
        self._part, self._rows = part, part.of_kind("event")
        self.hide, self.seed = hide, seed
        self._mentions = [part.unlabelled_mentions[row] for row in self._rows]
        self._topics, self.size = part.topics[self._rows], len(self._rows)
        self.features = np.asarray(vectors(self._mentions), np.float32)
        blocks, pairs, scores = [rows for rows in groups(self._topics) if len(rows) > 1], [], []
        for rows in tqdm(blocks, "Scoring", unit="block", delay=5, leave=False):
            upper = np.triu_indices(len(rows), 1)
            pairs.append(rows[np.column_stack(upper)])
            scores.append(square_of_scores(model, [self._mentions[row] for row in rows])[upper])
        self._pairs = np.concatenate(pairs)
        table = csr_array((np.concatenate(scores), self._pairs.T), (self.size, self.size))
        self.pair_model = _Stored(table, model.threshold)

    @cached_property
    def nodes(self) -> Nodes:
        language = self._part.language
        return Nodes.build(self._mentions, self.features, self._topics, language=language)

    def surest_links(self, chains: Indices, share: float) -> Indices:
        """That share of the pairs inside `chains` to which the model gave the highest scores."""
        links = self._pairs[self._in_one(chains)]
        best_first = np.argsort(-self.pair_model.pairs(links), kind="stable")
        return links[best_first[: math.ceil(share * len(links))]]

    def true_links(self, share: float) -> Indices:
        """A random share of the key's links inside topics. A smaller share lies in a larger."""
        links = self._pairs[self._in_one(self._part.key[self._rows])]
        return np.random.default_rng(self.seed).permutation(links)[: math.ceil(share * len(links))]

    def open_pairs(self, links: Indices) -> Indices:
        """The pairs of one topic that these links do not connect."""
        return self._pairs[~self._in_one(components(links, self.size))]

    def _in_one(self, chains: Indices) -> NDArray[np.bool_]:
        return chains[self._pairs[:, 0]] == chains[self._pairs[:, 1]]

    def tune(self, system: str, links: Indices) -> Tuned:
        """This reads the part's key, so it is for dev."""
        tree = self._tree(system, links)
        fixed = tree.scorer.threshold
        threshold = best_threshold(tree, self._part, "event") if fixed is None else fixed
        chains = tree.cut(threshold)
        score = Judge(self._part, "conll")(self._rows, chains)
        return Tuned(system, self._part, threshold, chains, score)

    def resolve(self, tuned: Tuned, links: Indices) -> Indices:
        """The chains at the tuned threshold. On the part of the tuning, they are known already."""
        if tuned.part is self._part:
            return tuned.chains
        tree = self._tree(tuned.system, links)
        return tree.cut(tuned.threshold if tree.scorer.threshold is None else tree.scorer.threshold)

    def _tree(self, system: str, links: Indices) -> "_ForcedLinks":
        has_examples = len(links) and len(self.open_pairs(links))
        if system in ("gae", "chain_gae") and not has_examples:
            system = "closure"
        scorer = SYSTEMS[system](self, links)
        return _ForcedLinks(scorer, self._topics, components(links, self.size))

    def metrics(self, responses: dict[str, Indices], prefix: str) -> dict[str, float]:
        """Each system's score, and its paired test against `pairs`."""
        aligned, metrics = {name: self._aligned(c) for name, c in responses.items()}, {}
        for system, chains in aligned.items():
            metrics[f"{prefix}_{system}_conll_f1"] = score_overlap(chains.overlap()).conll_f1
            if system != "pairs":
                test = compare_chains(chains, aligned["pairs"])
                metrics[f"{prefix}_{system}_difference"] = test.difference
                metrics[f"{prefix}_{system}_p_value"] = test.p_value
        return metrics

    def _aligned(self, chains: Indices) -> Chains:
        response = np.zeros(len(self._part.mentions), np.int64)
        response[self._rows] = chains
        return self._part.alignments["event"].chains(response)


class _Stored(PairScorer):
    """Scores that were computed before, for pairs whose lower position comes first."""

    def __init__(self, table: csr_array, threshold: float | None) -> None:
        self._table, self.threshold = table, threshold

    def pairs(self, pairs: Indices) -> Floats:
        return self._table[pairs[:, 0], pairs[:, 1]] if len(pairs) else np.zeros(0)


class _ForcedLinks(AverageLink):
    """Average link that starts from the `given` chains, which no cut parts."""

    def __init__(self, scorer: PairScorer, topics: Indices, given: Indices) -> None:
        def square(members: Indices) -> Floats:
            return with_given(scorer.block(members).astype(np.float64), given[members], merge=True)

        super().__init__(square, topics)
        self.scorer, self._given = scorer, given

    def cut(self, threshold: float) -> Indices:
        return join_given(super().cut(threshold), self._given)


def _gae(events: EventGraph, links: Indices) -> PairScorer:
    """At the paper's settings, but decoded by the cosine, which clusters better on dev."""
    graph = Graph.build(links, events.size, events.features)
    autoencoder = GraphAutoencoder(graph.width, seed=events.seed)
    train_autoencoder(autoencoder, graph, seed=events.seed)
    return InnerProduct(autoencoder.embed(graph), cosine=True)


def _chain_gae(events: EventGraph, links: Indices) -> PairScorer:
    """No non-link is known, so random open pairs stand in for them. Most are non-links."""
    rng = np.random.default_rng(events.seed)
    non_links = rng.permutation(events.open_pairs(links))[: len(links)]
    autoencoder = ChainAutoencoder(events.nodes, seed=events.seed)
    # Half the usual folds and epochs do as well on dev. An epoch's length is fixed, so a tiny
    # graph gets fewer.
    epochs = min(15, math.ceil(events.size / 20))
    train_chain_autoencoder(
        autoencoder, links, non_links, hide=events.hide, folds=5, epochs=epochs, seed=events.seed
    )
    # Without true non-links the learnt prior is loose. It would scale each part's probabilities by
    # another factor, so that dev's threshold fitted no other part.
    autoencoder.decoder(-1).prior.data.fill_(_LOG_ODDS_OF_A_LINK)
    return autoencoder.scorer(links)


SYSTEMS: dict[str, Callable[[EventGraph, Indices], PairScorer]] = {
    "pairs": lambda events, _: events.pair_model,
    "closure": lambda events, links: baselines.closure(links, events.size),
    "propagated": lambda events, links: baselines.propagated(events.features, links),
    "pooled": lambda events, links: baselines.pooled(events.features, links),
    "gae": _gae,
    "chain_gae": _chain_gae,
}
"""The scores that each system gives to the events' pairs, given some links."""
