"""Merging entity chains and event chains in turn."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.chains import AverageLink
from coreflab.corpus.documents import Kind
from coreflab.models.joint.inputs import Chains, Inputs, renumbered_in_order, start_chains
from coreflab.models.joint.network import JointModel, Roles

Judge = Callable[[Indices, Indices], float]
"""Scores the chains (second) of the mentions of one kind at some rows (first); higher is better."""

# Above any probability, so that the current chains form first. Average link then goes on from them.
_ALREADY_MERGED = 2.0


def resolve(model: JointModel, inputs: Inputs, thresholds: Sequence[float]) -> Indices:
    """A chain number for every mention of both kinds, given a threshold for each pass."""
    chains = start_chains(inputs)
    for kind, threshold in zip(model.passes, thresholds, strict=True):
        roles = model.roles(inputs, chains, kind)
        chains[kind] = merge_tree(model, inputs, chains, kind, roles).cut(threshold)
    response = np.zeros(sum(map(len, inputs.values())), np.int64)
    response[inputs["event"].rows] = chains["event"]
    response[inputs["entity"].rows] = chains["entity"] + len(inputs["event"])
    return response


def choose_thresholds(
    model: JointModel, inputs: Inputs, judge: Judge, candidates: Sequence[float]
) -> tuple[list[float], dict[Kind, float]]:
    """Resolve with the best candidate in each pass; return those, and each kind's last score.

    The paper searches a grid of one threshold per kind, at the cost of one inference per point.
    Of candidates that tie, the middle one is taken. A kind without mentions gets no score.
    """
    chains, thresholds, scores = start_chains(inputs), [], {}
    for kind in model.passes:
        tree = merge_tree(model, inputs, chains, kind, model.roles(inputs, chains, kind))
        best = sorted(candidates)
        if len(inputs[kind]):
            score_at = {cut: judge(inputs[kind].rows, tree.cut(cut)) for cut in best}
            scores[kind] = max(score_at.values())
            best = [cut for cut in best if score_at[cut] == scores[kind]]
        thresholds.append(best[len(best) // 2])
        chains[kind] = tree.cut(thresholds[-1])
    return thresholds, scores


def merge_tree(
    model: JointModel, inputs: Inputs, chains: Chains, kind: Kind, roles: Roles
) -> AverageLink:
    """Average link from one kind's current chains, given its current `roles`.

    The other kind stands still meanwhile, so each pair is scored once however many merges follow.
    """

    def topic_scores(members: Indices) -> Floats:
        i, j = pairs_across(chains[kind][members]).T
        square = np.full((len(members), len(members)), _ALREADY_MERGED, np.float32)
        pairs = np.column_stack([members[i], members[j]])
        square[i, j] = square[j, i] = _probabilities(model, inputs, roles, kind, pairs)
        return square

    return AverageLink(topic_scores, inputs[kind].topics)


def pair_scores(
    model: JointModel, inputs: Inputs, response: Indices, kind: Kind
) -> tuple[Indices, Floats]:
    """All (n, 2) pairs of one kind inside topics, and their probabilities given these chains.

    Mentions are numbered as in `response`, which is what `resolve` returns.
    """
    chains = {each: renumbered_in_order(response[inputs[each].rows]) for each in inputs}
    roles = model.roles(inputs, chains, kind)
    pairs, scores = [np.zeros((0, 2), np.int64)], [np.zeros(0, np.float32)]
    for members in groups(inputs[kind].topics):
        # The members are all different, so as chains they give every pair.
        pairs.append(members[pairs_across(members)])
        scores.append(_probabilities(model, inputs, roles, kind, pairs[-1]))
    return inputs[kind].rows[np.concatenate(pairs)], np.concatenate(scores)


def pairs_across(chains: Indices) -> Indices:
    """The (n, 2) pairs of mentions that are in different chains, lower mention first."""
    return np.argwhere(np.triu(chains[:, None] != chains))


@torch.no_grad()
def _probabilities(
    model: JointModel, inputs: Inputs, roles: Roles, kind: Kind, pairs: Indices
) -> Floats:
    if not len(pairs):
        return np.zeros(0, np.float32)
    # Both orders, so that the chains do not depend on the order of the documents.
    scores = model[kind](inputs[kind], roles, pairs, both_orders=True).sigmoid().cpu().numpy()
    if kind == "event" and not model.link_in_sentence:
        left_sentences, right_sentences = inputs[kind].sentences[pairs].T
        scores[left_sentences == right_sentences] = 0
    return scores
