"""The joint model as its paper describes it, step by step, on the library's weights.

Pairs are built one at a time and scored in batches of 16, and a new chain is scored afresh against
all others after each merge. `joint.py` times this, and the tests take it as their oracle.
"""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coreflab.arrays import Indices, groups
from coreflab.corpus import Kind
from coreflab.features.roles import EMPTY, ROLES
from coreflab.models.joint.inputs import OTHER, Chains, Inputs, Mentions, start_chains
from coreflab.models.joint.network import JointModel, PairNetwork

BATCH_SIZE = 16

Pair = tuple[int, int]


def span_vector(network: PairNetwork, mentions: Mentions, row: int) -> Tensor:
    if network.characters is None:
        return mentions.static[row]
    codes = torch.tensor([list(mentions.strings[row].encode())])
    _, (state, _) = network.characters.lstm(network.characters.embedding(codes))
    last = F.normalize(state[0])[0] if network.cosine else state[0, 0]
    return torch.cat([mentions.static[row], last])


class DirectScorer:
    """One kind's scorer in one topic, while the other kind's chains stand still."""

    def __init__(self, model: JointModel, topic: Inputs, chains: Chains, kind: Kind) -> None:
        self.network, self.mentions, other = model[kind], topic[kind], topic[OTHER[kind]]
        labels = chains[OTHER[kind]] if model.joint else other.start
        role_count = 0 if model.disjoint else len(ROLES)
        self.filler_chains = [
            [None if filler == EMPTY else labels[filler] for filler in fillers]
            for fillers in self.mentions.fillers[:, :role_count]
        ]
        with torch.no_grad():
            spans = [span_vector(model[OTHER[kind]], other, row) for row in range(len(other))]
            empty = torch.zeros_like(span_vector(self.network, self.mentions, 0))
        self.role_vectors = {None: empty} | {
            labels[rows[0]]: torch.stack([spans[row] for row in rows]).mean(0)
            for rows in groups(labels)
        }

    def mention(self, row: int) -> Tensor:
        span = span_vector(self.network, self.mentions, row)
        roles = [self.role_vectors[chain] for chain in self.filler_chains[row]]
        return torch.cat([self.mentions.contextual[row], span, *roles])

    def pair(self, i: int, j: int) -> Tensor:
        fillers = zip(self.filler_chains[i], self.filler_chains[j], strict=True)
        agree = [int(one is not None and one == other) for one, other in fillers]
        agreements = [self.network.agreement.weight[row] for row in agree]
        left, right = self.mention(i), self.mention(j)
        own = self.network.own_scale * torch.cat([left, right])
        return torch.cat([own, left * right, *agreements])

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        network, logits = self.network, []
        for start in range(0, len(pairs), BATCH_SIZE):
            batch = torch.stack([self.pair(i, j) for i, j in pairs[start : start + BATCH_SIZE]])
            logits.append(network.output(network.second(network.first(batch).relu()).relu()))
        return torch.cat(logits).squeeze(1)

    @torch.no_grad()
    def probabilities(self, pairs: Sequence[Pair]) -> Tensor:
        both_orders = [pair for i, j in pairs for pair in ((i, j), (j, i))]
        return self.logits(both_orders).view(-1, 2).mean(1).sigmoid()


def merge(scorer: DirectScorer, labels: Indices, threshold: float) -> Indices:
    """Merge the two chains with the best mean score, until none reaches the threshold."""

    def score(one: tuple[int, ...], other: tuple[int, ...]) -> float:
        return float(scorer.probabilities(list(product(one, other))).mean())

    chains = [tuple(rows.tolist()) for rows in groups(labels)]
    scores = {pair: score(*pair) for pair in combinations(chains, 2)}
    while scores and scores[best := max(scores, key=scores.__getitem__)] >= threshold:
        merged = best[0] + best[1]
        chains = [chain for chain in chains if chain not in best]
        scores = {pair: value for pair, value in scores.items() if not set(pair) & set(best)}
        scores |= {(chain, merged): score(chain, merged) for chain in chains}
        chains.append(merged)
    merged_labels = np.zeros_like(labels)
    for number, chain in enumerate(chains):
        merged_labels[list(chain)] = number
    return merged_labels


def resolve_topic(model: JointModel, topic: Inputs, thresholds: Sequence[float]) -> Chains:
    chains = start_chains(topic)
    for kind, threshold in zip(model.passes, thresholds, strict=True):
        chains[kind] = merge(DirectScorer(model, topic, chains, kind), chains[kind], threshold)
    return chains


def train_on_pairs(
    scorer: DirectScorer, optimizer: torch.optim.Optimizer, pairs: Sequence[Pair], linked: Tensor
) -> None:
    for start in range(0, len(pairs), BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        loss = F.binary_cross_entropy_with_logits(scorer.logits(pairs[batch]), linked[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
