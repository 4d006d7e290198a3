"""Training the two scorers in the same alternation that inference follows."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import KINDS, PLURALS, Kind
from coreflab.errors import CoreflabError, warn
from coreflab.features.roles import EMPTY, ROLES
from coreflab.models.joint.inference import Judge, choose_thresholds, merge_tree, pairs_across
from coreflab.models.joint.inputs import Inputs, by_topic, start_chains
from coreflab.models.joint.network import PASSES, JointModel, Roles
from coreflab.models.joint.state import History, JointState
from coreflab.progress import tqdm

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


class TrainingPairs(NamedTuple):
    pairs: Indices  # (n, 2)
    linked: NDArray[np.bool_]  # (n,)
    weights: Floats  # (n,) of each pair's loss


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
    checkpoints: Path | None = None,
    checkpoint_seconds: float = 300,
) -> History:
    """Train `model` in place on the gold chains `key` of the training mentions.

    Training stops when neither scorer has improved on dev for `patience` epochs. Each scorer is
    then put back to its own best epoch, and the thresholds are chosen for the two together.
    `on_loss` is given each epoch's loss, those before a checkpoint first.

    With a `checkpoints` folder, the state is saved after a topic whenever `checkpoint_seconds`
    have passed. The same call on a new model continues from there: on a CPU with as many threads,
    to the very weights of an uninterrupted run.
    """
    _warn_of_gaps(train, dev)
    topics = by_topic(train)
    model.to(train["event"].static.device)
    state = JointState(
        model, learning_rate=schedule.learning_rate, averaging=schedule.averaging, seed=seed
    )
    if checkpoints is not None:
        state.resume(checkpoints, [_digest(model, train, key, dev, judge), asdict(schedule), seed])
    history = state.record
    if on_loss:
        for loss in history.losses:
            on_loss(loss)

    most_topics = schedule.epochs * len(topics)
    with tqdm(
        desc="Training",
        total=most_topics,
        initial=state.topics_seen,
        unit="topic",
        leave=False,
        delay=2,
    ) as bar:
        while not _is_finished(history, schedule):
            _train_next_topic(state, topics, key, schedule)
            if not state.epoch.topics_left:
                _judge_epoch(state, dev, judge, schedule)
                if on_loss:
                    on_loss(history.losses[-1])
            state.save_if_older_than(checkpoint_seconds)
            bar.update()

    state.optimizer.zero_grad()
    model.load_state_dict(state.best, strict=False)
    if not history.thresholds:
        history.thresholds, history.final_dev_scores = choose_thresholds(
            model, dev, judge, schedule.thresholds
        )
    return history


def _is_finished(history: History, schedule: Schedule) -> bool:
    epochs = len(history.losses)
    since_best = epochs - max(history.best_epochs.values(), default=0)
    return epochs >= schedule.epochs or since_best >= schedule.patience


def _train_next_topic(
    state: JointState, topics: Sequence[Inputs], key: Indices, schedule: Schedule
) -> None:
    began, epoch = time.perf_counter(), state.epoch
    if not epoch.topics_left:
        epoch.topics_left = state.rng.permutation(len(topics)).tolist()
    topic = topics[epoch.topics_left[0]]
    state.end_topic(_train_topic(state.model, state.optimizer, topic, key, schedule, state.rng))
    epoch.seconds += time.perf_counter() - began


def _judge_epoch(state: JointState, dev: Inputs, judge: Judge, schedule: Schedule) -> None:
    if not state.epoch.batches:
        raise CoreflabError(
            "No training topic has two mentions of one kind to compare. Check the `topic` of "
            "the training documents."
        )
    began = time.perf_counter()
    thresholds, scores = choose_thresholds(state.judged, dev, judge, schedule.thresholds)
    state.epoch.seconds += time.perf_counter() - began
    state.end_epoch(thresholds, scores)


def _digest(model: JointModel, train: Inputs, key: Indices, dev: Inputs, judge: Judge) -> str:
    """A hash of the untrained model and the data, so that no run resumes from another's state."""
    # A judge is known by the scores that it gives.
    start_scores = [judge(part.rows, part.start) for part in dev.values() if len(part)]
    options = model.joint, model.link_in_sentence, model.event.cosine
    device = train["event"].static.device.type
    digest = hashlib.sha256(repr([options, device, start_scores, key.tolist()]).encode())
    fields = [value for part in (*train.values(), *dev.values()) for value in vars(part).values()]
    for value in (*model.state_dict().values(), *fields):
        array = value.cpu().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        digest.update(array.tobytes())
    return digest.hexdigest()


def _train_topic(
    model: JointModel,
    optimizer: torch.optim.Optimizer,
    topic: Inputs,
    key: Indices,
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[float]:
    chains, losses = start_chains(topic), []
    # Always four passes, so that an ablation of joint inference gets as much training.
    for done, kind in enumerate(PASSES, start=1):
        pairs = training_pairs(chains[kind], key[topic[kind].rows], schedule, rng)
        # They come from the other scorer, which this pass leaves as it is.
        roles = model.roles(topic, chains, kind)
        losses += train_pass(model, optimizer, topic, kind, roles, pairs, schedule)
        if done < len(PASSES):  # nothing would use the last pass's chains
            tree = merge_tree(model, topic, chains, kind, roles)
            chains[kind] = tree.cut(schedule.merge_threshold)
    return losses


@contextmanager
def _subnormals_as_zero() -> Iterator[None]:
    """Adam's moments decay into subnormal numbers wherever a unit is idle. Those are too small to
    move a weight, but some CPUs compute with them over ten times more slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_subnormals_as_zero()
def train_pass(
    model: JointModel,
    optimizer: torch.optim.Optimizer,
    topic: Inputs,
    kind: Kind,
    roles: Roles,
    examples: TrainingPairs,
    schedule: Schedule,
) -> list[float]:
    """One pass of binary cross-entropy over one kind's pairs; returns each batch's loss."""
    if not len(examples.pairs):
        return []
    mentions, losses = topic[kind], []
    batches = math.ceil(len(examples.pairs) / schedule.batch_size)
    for batch_pairs, targets, batch_weights in zip(
        np.array_split(examples.pairs, batches),
        torch.tensor(examples.linked).to(mentions.static).tensor_split(batches),
        torch.tensor(examples.weights).to(mentions.static).tensor_split(batches),
        strict=True,
    ):
        logits = model[kind](mentions, roles, batch_pairs)
        loss = F.binary_cross_entropy_with_logits(logits, targets, batch_weights)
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
) -> TrainingPairs:
    """Shuffled (n, 2) pairs from different current chains, which of them are links, and weights."""
    pairs = pairs_across(chains)
    linked = gold[pairs[:, 0]] == gold[pairs[:, 1]]
    non_links = rng.permutation(np.flatnonzero(~linked))
    most_non_links = schedule.negatives_per_mention * len(chains)
    order = rng.permutation(np.concatenate([np.flatnonzero(linked), non_links[:most_non_links]]))
    pairs, linked = pairs[order], linked[order]
    pairs = rng.permuted(pairs, axis=1)  # either mention may come first
    # Links grow with the square of a chain's size, while CEAF-e counts each chain once.
    sizes = np.bincount(gold)[gold[pairs[:, 0]]]
    weights = np.where(linked, (_TYPICAL_CHAIN / sizes) ** schedule.link_weighting, 1)
    return TrainingPairs(pairs, linked, weights)


def _warn_of_gaps(train: Inputs, dev: Inputs) -> None:
    for kind in KINDS:
        plural = PLURALS[kind].lower()
        if not len(train[kind]):
            warn(f"Training has no {plural}, so their scorer is idle and all roles empty.")
        elif not len(dev[kind]):
            warn(f"Dev has no {plural}, so their epoch and thresholds are not tuned.")
    typed_roles = train["event"].fillers[:, [ROLES.index("location"), ROLES.index("time")]]
    has_both_kinds = all(len(mentions) for mentions in train.values())
    if has_both_kinds and (typed_roles == EMPTY).all():
        warn(
            "No entity's `type` marks it as a location (LOC...) or a time (TIME...), so those two "
            "roles stay empty and every entity can be an Arg0 or Arg1."
        )
