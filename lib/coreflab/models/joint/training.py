"""Training the two scorers in the same alternation that inference follows."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F
from tqdm import tqdm, trange

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import KINDS, PLURALS, Kind
from coreflab.errors import CoreflabError, warn
from coreflab.features.roles import EMPTY, ROLES
from coreflab.models.joint.inference import Judge, choose_thresholds, merge_tree, pairs_across
from coreflab.models.joint.inputs import Chains, Inputs, by_topic, start_chains
from coreflab.models.joint.network import PASSES, JointModel

_TYPICAL_CHAIN = 4  # the size of chain whose links weigh as much as a non-link


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How to train. The defaults follow Barhom et al.; the last two are ours, and off.

    A pass over a topic keeps at most `negatives_per_mention` non-links for each of its mentions.
    Training merges at `merge_threshold`, and dev chooses among `thresholds`. `link_weighting` is
    the power of its chain's size by which a link's loss is divided. `averaging` is the share of a
    running mean of the weights that each topic leaves standing; that mean is judged and kept.
    """

    epochs: int = 50
    patience: int = 7
    learning_rate: float = 0.0001
    batch_size: int = 16
    negatives_per_mention: int = 50
    merge_threshold: float = 0.5
    thresholds: Sequence[float] = (0.5, 0.6)
    link_weighting: float = 0.0
    averaging: float = 0.0


@dataclass
class History:
    """What happened in each epoch, and what was chosen on dev. Epochs count from 1."""

    losses: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    dev_scores: dict[Kind, list[float]] = field(default_factory=lambda: defaultdict(list))
    best_epochs: dict[Kind, int] = field(default_factory=dict)
    thresholds: list[float] = field(default_factory=list)  # one for each pass
    final_dev_scores: dict[Kind, float] = field(default_factory=dict)

    def metrics(self) -> dict[str, float]:
        """Flat names for a run record."""
        return {
            "epochs_run": len(self.losses),
            "epochs_to_converge": max(self.best_epochs.values()),
            "epoch_seconds": fmean(self.seconds),
            **{f"{kind}_best_epoch": epoch for kind, epoch in self.best_epochs.items()},
            **{f"{kind}_dev_score": score for kind, score in self.final_dev_scores.items()},
            **{f"threshold_pass_{n}": value for n, value in enumerate(self.thresholds, start=1)},
        }

    def curves(self) -> dict[str, list[float]]:
        by_kind = {f"{kind}_epoch_dev_score": curve for kind, curve in self.dev_scores.items()}
        return {"loss": self.losses, **by_kind}


def train_joint(
    model: JointModel,
    train: Inputs,
    key: Indices,
    dev: Inputs,
    judge: Judge,
    *,
    schedule: Schedule,
    seed: int = 0,
    on_loss: Callable[[float], None] | None = None,
) -> History:
    """Train `model` in place on the gold chains `key` of the training mentions.

    Training stops when neither scorer has improved on dev for `patience` epochs. Each scorer is
    then put back to its own best epoch, and the thresholds are chosen for the two together.
    """
    _warn_of_gaps(train, dev)
    rng, topics, history = np.random.default_rng(seed), by_topic(train), History()
    model.to(train["event"].static.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=schedule.learning_rate, fused=True)
    judged = copy.deepcopy(model) if schedule.averaging else model
    for module in judged.modules():
        if isinstance(module, torch.nn.LSTM):  # a copy's weights are no longer one block for cuDNN
            module.flatten_parameters()
    best, topics_seen = {}, 0
    for epoch in trange(
        1, schedule.epochs + 1, desc="Training", unit="epoch", leave=False, delay=2
    ):
        began, losses = time.perf_counter(), []
        for number in tqdm(rng.permutation(len(topics)), unit="topic", leave=False, delay=30):
            losses += _train_topic(model, optimizer, topics[number], key, schedule, rng)
            topics_seen += 1
            if schedule.averaging:
                # Corrected like Adam's moments, so that the untrained weights have no part in it.
                step = (1 - schedule.averaging) / (1 - schedule.averaging**topics_seen)
                for mean, weights in zip(judged.parameters(), model.parameters(), strict=True):
                    mean.data.lerp_(weights.data, step)
        if not losses:
            raise CoreflabError(
                "No training topic has two mentions of one kind to compare. Check the `topic` of "
                "the training documents."
            )
        for kind, score in choose_thresholds(judged, dev, judge, schedule.thresholds)[1].items():
            if score > max(history.dev_scores[kind], default=-math.inf):
                history.best_epochs[kind] = epoch
                best[kind] = copy.deepcopy(judged[kind].state_dict())
            history.dev_scores[kind].append(score)
        history.losses.append(fmean(losses))
        history.seconds.append(time.perf_counter() - began)
        if on_loss:
            on_loss(history.losses[-1])
        if epoch - max(history.best_epochs.values()) >= schedule.patience:
            break

    optimizer.zero_grad()
    for kind, state in best.items():
        model[kind].load_state_dict(state)
    chosen = choose_thresholds(model, dev, judge, schedule.thresholds)
    history.thresholds, history.final_dev_scores = chosen
    return history


def _train_topic(
    model: JointModel,
    optimizer: torch.optim.Optimizer,
    topic: Inputs,
    key: Indices,
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[float]:
    chains, losses = start_chains(topic), []
    # All four passes even with `joint` off, so that the switch leaves the amount of training alone.
    for done, kind in enumerate(PASSES, start=1):
        losses += train_pass(model, optimizer, topic, chains, kind, key, schedule, rng)
        if done < len(PASSES):  # nothing would use the last pass's chains
            chains[kind] = merge_tree(model, topic, chains, kind).cut(schedule.merge_threshold)
    return losses


def train_pass(
    model: JointModel,
    optimizer: torch.optim.Optimizer,
    topic: Inputs,
    chains: Chains,
    kind: Kind,
    key: Indices,
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[float]:
    """One pass of binary cross-entropy over one kind's pairs; returns each batch's loss."""
    mentions = topic[kind]
    pairs, linked, weights = training_pairs(chains[kind], key[mentions.rows], schedule, rng)
    if not len(pairs):
        return []
    roles, losses = model.roles(topic, chains, kind), []
    for batch in np.array_split(np.arange(len(pairs)), math.ceil(len(pairs) / schedule.batch_size)):
        logits = model[kind](mentions, roles, pairs[batch])
        targets, weight = (torch.tensor(values[batch]).to(logits) for values in (linked, weights))
        loss = F.binary_cross_entropy_with_logits(logits, targets, weight)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise CoreflabError(
                f"The {kind} scorer's loss is {losses[-1]}. Check the embeddings for huge values, "
                f"or lower learning_rate from {schedule.learning_rate}."
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return losses


def training_pairs(
    chains: Indices, gold: Indices, schedule: Schedule, rng: np.random.Generator
) -> tuple[Indices, NDArray[np.bool_], Floats]:
    """Shuffled (n, 2) pairs from different current chains, which of them are links, and weights."""
    pairs = pairs_across(chains)
    linked = gold[pairs[:, 0]] == gold[pairs[:, 1]]
    non_links = rng.permutation(np.flatnonzero(~linked))
    kept = [np.flatnonzero(linked), non_links[: schedule.negatives_per_mention * len(chains)]]
    order = rng.permutation(np.concatenate(kept))
    pairs, linked = rng.permuted(pairs[order], axis=1), linked[order]
    # Links grow with the square of a chain's size, while CEAF-e counts each chain once.
    sizes = np.bincount(gold)[gold[pairs[:, 0]]]
    return pairs, linked, np.where(linked, (_TYPICAL_CHAIN / sizes) ** schedule.link_weighting, 1)


def _warn_of_gaps(train: Inputs, dev: Inputs) -> None:
    for kind in KINDS:
        plural = PLURALS[kind].lower()
        if not len(train[kind]):
            warn(f"Training has no {plural}, so their scorer is idle and all roles empty.")
        elif not len(dev[kind]):
            warn(f"Dev has no {plural}, so their epoch and thresholds are not tuned.")
    typed_roles = train["event"].fillers[:, [ROLES.index("location"), ROLES.index("time")]]
    if all(map(len, train.values())) and (typed_roles == EMPTY).all():
        warn(
            "No entity's `type` marks it as a location (LOC...) or a time (TIME...), so those two "
            "roles stay empty and every entity can be an Arg0 or Arg1."
        )
