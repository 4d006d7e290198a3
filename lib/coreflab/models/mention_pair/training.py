"""Fine-tuning a cross-encoder, in a way that can be interrupted and continued."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from coreflab.arrays import Indices
from coreflab.corpus.documents import MentionInContext
from coreflab.errors import CoreflabError
from coreflab.models.checkpoints import Record, TrainingState
from coreflab.models.mention_pair.examples import Examples
from coreflab.models.mention_pair.inputs import Sides
from coreflab.models.mention_pair.model import CrossEncoder, CrossEncoderScorer, seeded
from coreflab.models.mention_pair.seen_rows import only_seen_rows
from coreflab.progress import tqdm

# BERT's own recipe for fine-tuning.
WARM_UP = 0.1
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0


@dataclass
class Training(Record):
    """How a training went. `losses` has the mean loss of the pairs in each update."""

    validation_ap: list[float] = field(default_factory=list)
    """The average precision on the validation pairs after each epoch, with early stopping."""
    best_epoch: int = 0
    """The epoch, counted from 1, whose weights the model has; the last without early stopping."""
    finished: bool = False

    @property
    def updates(self) -> int:
        return len(self.losses)


def train_cross_encoder(
    model: CrossEncoder,
    mentions: Sequence[MentionInContext],
    links: Indices,
    non_links: Indices,
    *,
    learning_rate: float,
    epochs: int = 1,
    min_updates: int = 100,
    max_updates: int | None = None,
    batch_size: int = 64,
    patience: int | None = None,
    validation: tuple[Indices, Indices] | None = None,
    seed: int = 0,
    checkpoints: Path | None = None,
    checkpoint_seconds: float = 300,
    on_loss: Callable[[float], None] | None = None,
) -> Training:
    """Train `model` in place on (n, 2) arrays of mention numbers. The mentions' chains go unread.

    AdamW runs for `epochs` passes over all pairs, and goes on to `min_updates` if they are fewer.
    `max_updates` overrides both, and may leave pairs unseen. The rate rises to `learning_rate` and
    falls to zero. `on_loss` is given each update's loss, those before a checkpoint first.

    With `patience`, the `validation` links and non-links are scored after each epoch. Training
    stops once that many epochs have not raised their average precision, though not before
    `min_updates`, and the best epoch's weights are kept. Without it they are never read.

    With a `checkpoints` folder, the state is saved every `checkpoint_seconds`, and then also at
    the end. The same call on a new model continues from there: on a CPU with as many threads, to
    the very weights of an uninterrupted run.
    """
    _check(learning_rate, epochs=epochs, batch_size=batch_size)
    if not len(links) or not len(non_links):
        raise CoreflabError(
            f"Training needs both links and non-links, and has {len(links)} and {len(non_links)}."
        )
    sides = model.format.sides(mentions)
    examples = Examples.from_pairs(sides, links, non_links)
    stopping = None if patience is None else _EarlyStopping(model, sides, validation, patience)
    per_epoch = math.ceil(len(examples.labels) / batch_size)
    total = max(epochs * per_epoch, min_updates)
    if max_updates is not None:
        _check(learning_rate, max_updates=max_updates)
        total = min(total, max_updates)

    seen = (sides.pieces[side] for side in np.unique(examples.inputs))
    special = model.format.start, model.format.middle, model.format.end
    with only_seen_rows(model.transformer, chain(*seen, *special)):
        state = _State(model)
        if checkpoints is not None:
            initial = [model.encoder.revision, model.variant, model.classifier.weight.tolist()]
            initial += [model.readout, str(model.precision)]
            data = [sides.pieces, [array.tolist() for array in vars(examples).values()]]
            schedule = [learning_rate, total, min_updates, batch_size, seed, model.device.type]
            validation_data = stopping.identity if stopping else None
            state.resume(checkpoints, [initial, data, schedule, validation_data])
        training = state.record
        batches: list[Indices] = []
        if on_loss:
            for loss in training.losses:
                on_loss(loss)
        with tqdm(
            total=total, initial=training.updates, desc="Training", unit="update", mininterval=1
        ) as bar:
            while not training.finished:
                update = training.updates
                # All randomness follows from the seed and the update, so none needs saving.
                epoch, position = divmod(update, per_epoch)
                if position == 0 or not batches:
                    batches = examples.batches(batch_size, np.random.default_rng([seed, epoch]))
                with seeded(seed, update + 1):
                    summed = _summed_loss(model, sides, examples, batches[position])
                loss = summed.item() / len(batches[position])
                if not math.isfinite(loss):
                    raise CoreflabError(
                        f"The loss is {loss} in update {update + 1} of {total}. Lower "
                        f"learning_rate from {learning_rate}."
                    )
                # One divisor for all batches, so that every pair counts the same.
                rate = learning_rate * _schedule(update, total)
                state.step(summed * per_epoch / (len(links) + len(non_links)), rate)
                training.losses.append(loss)
                if on_loss:
                    on_loss(loss)
                bar.update()

                training.finished = training.updates == total
                if stopping is None:
                    training.best_epoch = epoch + 1
                elif position + 1 == per_epoch or training.finished:
                    out_of_patience = stopping.end_epoch(state)
                    if out_of_patience and training.updates >= min_updates:
                        training.finished = True
                state.save_if_older_than(checkpoint_seconds)
        if training.checkpoint and training.checkpoint.exists():
            state.save_if_older_than(0)
        model.load_state_dict(state.best, strict=False)
    model.eval()
    return training


class _State(TrainingState[Training]):
    def __init__(self, model: CrossEncoder) -> None:
        self._weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        decays = {name: p.ndim > 1 and "embed" not in name for name, p in self._weights.items()}
        groups = [
            {
                "params": [p for name, p in self._weights.items() if decays[name] == decay],
                "weight_decay": WEIGHT_DECAY if decay else 0.0,
            }
            for decay in (True, False)
        ]
        super().__init__(torch.optim.AdamW(groups, fused=True), Training())
        half = model.precision == torch.float16
        self.scaler = torch.amp.GradScaler(model.device.type, enabled=half)

    def step(self, loss: Tensor, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self._weights.values(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()

    def weights(self) -> dict[str, Tensor]:
        return dict(self._weights)

    def progress(self) -> dict[str, Any]:
        return self.scaler.state_dict()

    def set_progress(self, progress: dict[str, Any]) -> None:
        self.scaler.load_state_dict(progress)


class _EarlyStopping:
    def __init__(
        self,
        model: CrossEncoder,
        sides: Sides,
        validation: tuple[Indices, Indices] | None,
        patience: int,
    ) -> None:
        if validation is None or not all(map(len, validation)) or patience < 1:
            raise CoreflabError(
                f"patience is {patience}. Early stopping needs a patience of at least 1, and "
                "validation links and non-links."
            )
        self.scorer, self.patience = CrossEncoderScorer(model, sides), patience
        self.identity = [patience, *(sides.inputs(pairs).tolist() for pairs in validation)]
        self.pairs = np.concatenate(validation)
        self.labels = np.repeat([1, 0], [len(pairs) for pairs in validation])

    def end_epoch(self, state: _State) -> bool:
        """Score the epoch, keep its weights if it is the best, and say whether patience is out."""
        training = state.record
        score = float(average_precision_score(self.labels, self.scorer.pairs(self.pairs)))
        if score > max(training.validation_ap, default=-math.inf):
            training.best_epoch = len(training.validation_ap) + 1
            state.best = {n: p.detach().to("cpu", copy=True) for n, p in state.weights().items()}
        training.validation_ap.append(score)
        return len(training.validation_ap) - training.best_epoch >= self.patience


def _summed_loss(model: CrossEncoder, sides: Sides, examples: Examples, batch: Indices) -> Tensor:
    """The two-class softmax's cross-entropy, summed over a batch."""
    logits = model.train()(sides, examples.inputs[batch])
    labels = logits.new_tensor(examples.labels[batch])
    return binary_cross_entropy_with_logits(logits, labels, reduction="sum")


def _schedule(update: int, total: int) -> float:
    """The share of the peak learning rate: a straight line up, then a straight line down."""
    rising = math.ceil(WARM_UP * total)
    return min((update + 1) / rising, (total - update) / (total - rising + 1))


def _check(learning_rate: float, **counts: int) -> None:
    if not 0 < learning_rate < math.inf:
        raise CoreflabError(f"learning_rate is {learning_rate}; it must be a number above 0.")
    for name, count in counts.items():
        if count < 1:
            raise CoreflabError(f"{name} is {count}; it must be at least 1.")
