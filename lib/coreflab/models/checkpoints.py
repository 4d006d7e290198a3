"""The state of an unfinished training, as one safetensors file."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from coreflab.errors import CoreflabError, warn
from coreflab.models.weights import read_tensors, write_tensors

FORMAT_VERSION = 1

Groups = dict[str, dict[str, Tensor]]


class Checkpoint:
    """Named groups of tensors and a JSON value, in a place of their own under `folder`.

    The place is a hash of `identity`, which holds all that decides the training's result. So
    runs can share a folder, and none continues from the state of another.
    """

    def __init__(self, folder: Path, identity: object) -> None:
        key = hashlib.sha256(json.dumps([FORMAT_VERSION, identity]).encode()).hexdigest()[:24]
        self.path = Path(folder) / key / "checkpoint.safetensors"

    def save(self, groups: Groups, progress: dict[str, Any]) -> None:
        tensors = {
            f"{group}/{name}": tensor
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        text = json.dumps(progress)
        write_tensors(tensors, self.path, {"progress": text, "checksum": _checksum(tensors, text)})

    def load(self) -> tuple[Groups, dict[str, Any]] | None:
        """What was last saved; `None` if nothing was, or, with a warning, if it is damaged."""
        if not self.path.exists():
            return None
        groups: Groups = {}
        try:
            tensors, metadata = read_tensors(self.path, "the state")
            actual = _checksum(tensors, metadata["progress"])
            if metadata.get("checksum", actual) != actual:  # release 0.1.0 wrote none
                raise ValueError("wrong checksum")
            for key, tensor in tensors.items():
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = tensor
            return groups, json.loads(metadata["progress"])
        except (CoreflabError, KeyError, ValueError):
            warn(f"The checkpoint {self.path} is damaged, so training starts again.")
            return None

    def remove(self) -> None:
        """Delete the checkpoint, and whatever a process killed while writing left beside it."""
        shutil.rmtree(self.path.parent, ignore_errors=True)


def _checksum(tensors: dict[str, Tensor], progress: str) -> str:
    """The safetensors format has none of its own."""
    digest = hashlib.sha256(progress.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
