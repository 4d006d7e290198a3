"""All that changes while the joint model trains, in a form that a checkpoint can hold."""

import copy
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from coreflab.corpus.documents import KINDS, Kind
from coreflab.models.checkpoints import Checkpoint, Groups
from coreflab.models.joint.network import JointModel


@dataclass
class History:
    """What happened in each epoch, and what was chosen on dev. Epochs count from 1.

    A training that went on from a checkpoint includes all that came before it. `earlier_seconds`
    and `earlier_cpu_seconds` are the time that the interrupted calls had spent by then.
    """

    losses: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    dev_scores: dict[Kind, list[float]] = field(default_factory=lambda: defaultdict(list))
    best_epochs: dict[Kind, int] = field(default_factory=dict)
    thresholds: list[float] = field(default_factory=list)  # one for each pass
    final_dev_scores: dict[Kind, float] = field(default_factory=dict)
    earlier_seconds: float = 0.0
    earlier_cpu_seconds: float = 0.0
    checkpoint: Checkpoint | None = field(default=None, compare=False, repr=False)

    def discard_checkpoint(self) -> None:
        """Call this once the results are stored."""
        if self.checkpoint:
            self.checkpoint.remove()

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


@dataclass
class Epoch:
    """The epoch under way. It has begun if it has `topics_left`."""

    topics_left: list[int] = field(default_factory=list)
    summed_loss: float = 0.0
    batches: int = 0
    seconds: float = 0.0


class TrainingState:
    """The model in training, its optimiser, and the `judged` model that dev scores.

    With `averaging`, the judged model is a running mean of the other. Otherwise they are one.
    """

    def __init__(
        self, model: JointModel, *, learning_rate: float, averaging: float, seed: int
    ) -> None:
        self.model = model
        self.optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate, fused=True)
        self.averaging = averaging
        self.judged = copy.deepcopy(model) if averaging else model
        for module in self.judged.modules():
            if isinstance(module, torch.nn.LSTM):  # cuDNN wants a copy's weights in one block again
                module.flatten_parameters()
        self.rng = np.random.default_rng(seed)
        self.best: dict[Kind, dict[str, Tensor]] = {}
        self.topics_seen = 0
        self.epoch = Epoch()
        self.history = History()

    def end_topic(self, losses: list[float]) -> None:
        self.epoch.topics_left.pop(0)
        self.epoch.summed_loss += math.fsum(losses)
        self.epoch.batches += len(losses)
        self.topics_seen += 1
        if self.averaging:
            # Corrected like Adam's moments, so that the untrained weights have no part in it.
            step = (1 - self.averaging) / (1 - self.averaging**self.topics_seen)
            pairs = zip(self.judged.parameters(), self.model.parameters(), strict=True)
            for mean, weights in pairs:
                mean.data.lerp_(weights.data, step)

    def end_epoch(self, thresholds: list[float], dev_scores: dict[Kind, float]) -> None:
        """Note the epoch in the history, and keep the weights of each scorer that improved.

        The history has thresholds only while both scorers' best weights come from one epoch.
        Otherwise that pair of scorers has not been judged together yet.
        """
        history = self.history
        history.losses.append(self.epoch.summed_loss / self.epoch.batches)
        history.seconds.append(self.epoch.seconds)
        improved = []
        for kind, score in dev_scores.items():
            if score > max(history.dev_scores[kind], default=-math.inf):
                improved.append(kind)
                history.best_epochs[kind] = len(history.losses)
                self.best[kind] = copy.deepcopy(self.judged[kind].state_dict())
            history.dev_scores[kind].append(score)
        if len(improved) == len(KINDS):
            history.thresholds, history.final_dev_scores = thresholds, dev_scores
        elif improved:
            history.thresholds, history.final_dev_scores = [], {}
        self.epoch = Epoch()

    def save(self, checkpoint: Checkpoint, *, seconds: float, cpu_seconds: float) -> None:
        """`seconds` and `cpu_seconds` are those spent since this state was made or restored."""
        groups: Groups = {"model": self.model.state_dict()}
        if self.averaging:
            groups["judged"] = self.judged.state_dict()
        groups |= {f"best.{kind}": weights for kind, weights in self.best.items()}
        moments = self.optimizer.state_dict()["state"]
        groups |= {f"adam.{number}": tensors for number, tensors in moments.items()}
        history = self.history
        progress = {
            "rng": self.rng.bit_generator.state,
            "topics_seen": self.topics_seen,
            "epoch": asdict(self.epoch),
            "history": {
                "losses": history.losses,
                "seconds": history.seconds,
                "dev_scores": history.dev_scores,
                "best_epochs": history.best_epochs,
                "thresholds": history.thresholds,
                "final_dev_scores": history.final_dev_scores,
                "earlier_seconds": history.earlier_seconds + seconds,
                "earlier_cpu_seconds": history.earlier_cpu_seconds + cpu_seconds,
            },
        }
        checkpoint.save(groups, progress)

    def restore(self, groups: Groups, progress: dict[str, Any]) -> None:
        self.model.load_state_dict(groups["model"])
        if self.averaging:
            self.judged.load_state_dict(groups["judged"])
        moments = {
            int(name.removeprefix("adam.")): tensors
            for name, tensors in groups.items()
            if name.startswith("adam.")
        }
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        self.rng.bit_generator.state = progress["rng"]
        self.topics_seen = progress["topics_seen"]
        self.epoch = Epoch(**progress["epoch"])
        self.history = History(**progress["history"])
        self.history.dev_scores = defaultdict(list, self.history.dev_scores)
        self.best = {kind: groups[f"best.{kind}"] for kind in self.history.best_epochs}
