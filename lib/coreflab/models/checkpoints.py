"""Resuming an interrupted training from a checkpoint, which is one safetensors file."""

import hashlib
import json
import shutil
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from coreflab.errors import CoreflabError, warn
from coreflab.models.weights import read_tensors, write_tensors

FORMAT_VERSION = 2


@dataclass
class Record:
    """How a training went. A resumed one includes all that came before its checkpoint."""

    losses: list[float] = field(default_factory=list)
    earlier_seconds: float = 0.0
    """The time that interrupted calls spent up to the checkpoint: add it to this call's."""
    earlier_cpu_seconds: float = 0.0
    checkpoint: Path | None = field(default=None, compare=False, repr=False)

    def discard_checkpoint(self) -> None:
        """Call this once the result is stored. Until then an interruption costs no training."""
        if self.checkpoint:  # its folder also holds whatever a killed process left half written
            shutil.rmtree(self.checkpoint.parent, ignore_errors=True)


R = TypeVar("R", bound=Record)


class TrainingState(ABC, Generic[R]):
    """All that changes during a training. `best` holds copies of the weights to keep."""

    def __init__(self, optimizer: torch.optim.Optimizer, record: R) -> None:
        self.optimizer, self.record = optimizer, record
        self.best: dict[str, Tensor] = {}
        self._began = self._saved_at = time.perf_counter()
        self._cpu_began = time.process_time()

    @abstractmethod
    def weights(self) -> dict[str, Tensor]:
        """The tensors in training. They are no copies, so `resume` can fill them."""

    @abstractmethod
    def progress(self) -> dict[str, Any]:
        """Whatever else changes, as JSON."""

    @abstractmethod
    def set_progress(self, progress: dict[str, Any]) -> None: ...

    def resume(self, folder: Path, identity: object) -> None:
        """Keep a checkpoint under `folder` from now on, and go on from it if there is one.

        Its place is a hash of `identity`, which holds all that decides the training's result. So
        runs can share a folder, and none continues from the state of another.
        """
        key = hashlib.sha256(json.dumps([FORMAT_VERSION, identity]).encode()).hexdigest()[:24]
        path = self.record.checkpoint = Path(folder) / key / "checkpoint.safetensors"
        if not path.exists():
            return
        try:
            groups, values = _read(path)
        except (CoreflabError, KeyError, ValueError):
            warn(f"The checkpoint {path} is damaged, so training starts again.")
            return
        with torch.no_grad():
            for name, tensor in self.weights().items():
                tensor.copy_(groups["weights"][name])
        self.best = groups["best"]
        moments = {int(name): tensors for name, tensors in groups.items() if name.isdigit()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        vars(self.record).update(values["record"])
        self.set_progress(values["progress"])

    def save_if_older_than(self, seconds: float) -> None:
        """Renew the checkpoint, if this training keeps one."""
        record, now = self.record, time.perf_counter()
        if record.checkpoint is None or now - self._saved_at < seconds:
            return
        groups = {"weights": self.weights(), "best": self.best}
        groups |= self.optimizer.state_dict()["state"]  # each parameter's moments, by its number
        fields = {name: value for name, value in vars(record).items() if name != "checkpoint"}
        fields["earlier_seconds"] += now - self._began
        fields["earlier_cpu_seconds"] += time.process_time() - self._cpu_began
        _write(record.checkpoint, groups, {"record": fields, "progress": self.progress()})
        self._saved_at = time.perf_counter()


def _write(path: Path, groups: dict[str, dict[str, Tensor]], values: dict[str, Any]) -> None:
    tensors = {
        f"{group}/{name}": tensor
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    text = json.dumps(values)
    write_tensors(tensors, path, {"values": text, "checksum": _checksum(tensors, text)})


def _read(path: Path) -> tuple[dict[str, dict[str, Tensor]], dict[str, Any]]:
    tensors, metadata = read_tensors(path, "the state")
    if metadata["checksum"] != _checksum(tensors, metadata["values"]):
        raise ValueError("wrong checksum")
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups[group][name] = tensor
    return groups, json.loads(metadata["values"])


def _checksum(tensors: dict[str, Tensor], text: str) -> str:
    """The safetensors format has none of its own."""
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
