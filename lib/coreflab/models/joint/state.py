"""All that changes while the joint model trains, in a form that a checkpoint can hold."""

import copy
import math
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from coreflab.corpus.documents import KINDS, Kind
from coreflab.models.checkpoints import Record, TrainingState
from coreflab.models.joint.network import JointModel


@dataclass
class History(Record):
    """What happened in each epoch, and what was chosen on dev. Epochs count from 1."""

    seconds: list[float] = field(default_factory=list)
    dev_scores: dict[Kind, list[float]] = field(default_factory=dict)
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


@dataclass
class Epoch:
    """The epoch under way. It has begun if it has `topics_left`."""

    topics_left: list[int] = field(default_factory=list)
    summed_loss: float = 0.0
    batches: int = 0
    seconds: float = 0.0


class JointState(TrainingState[History]):
    """The model in training, its optimiser, and the `judged` model that dev scores.

    With `averaging`, the judged model is a running mean of the other. Otherwise they are one.
    """

    def __init__(
        self, model: JointModel, *, learning_rate: float, averaging: float, seed: int
    ) -> None:
        optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate, fused=True)
        super().__init__(optimizer, History())
        self.model = model
        self.averaging = averaging
        self.judged = copy.deepcopy(model) if averaging else model
        for module in self.judged.modules():
            if isinstance(module, torch.nn.LSTM):  # cuDNN wants a copy's weights in one block again
                module.flatten_parameters()
        self.rng = np.random.default_rng(seed)
        self.topics_seen = 0
        self.epoch = Epoch()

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
        history = self.record
        history.losses.append(self.epoch.summed_loss / self.epoch.batches)
        history.seconds.append(self.epoch.seconds)
        improved = []
        for kind, score in dev_scores.items():
            curve = history.dev_scores.setdefault(kind, [])
            if score > max(curve, default=-math.inf):
                improved.append(kind)
                history.best_epochs[kind] = len(history.losses)
                self.best |= copy.deepcopy(self.judged[kind].state_dict(prefix=f"{kind}."))
            curve.append(score)
        if len(improved) == len(KINDS):
            history.thresholds, history.final_dev_scores = thresholds, dev_scores
        elif improved:
            history.thresholds, history.final_dev_scores = [], {}
        self.epoch = Epoch()

    def weights(self) -> dict[str, Tensor]:
        judged = self.judged.state_dict(prefix="judged.") if self.averaging else {}
        return self.model.state_dict() | judged

    def progress(self) -> dict[str, Any]:
        rng = self.rng.bit_generator.state
        return {"rng": rng, "topics_seen": self.topics_seen, "epoch": asdict(self.epoch)}

    def set_progress(self, progress: dict[str, Any]) -> None:
        self.rng.bit_generator.state = progress["rng"]
        self.topics_seen = progress["topics_seen"]
        self.epoch = Epoch(**progress["epoch"])
