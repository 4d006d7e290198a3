"""The state of an unfinished training, as one safetensors file."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError, warn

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
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        with atomic_path(self.path) as temporary:
            try:
                save_file(tensors, temporary, metadata={"progress": json.dumps(progress)})
            except SafetensorError as error:
                raise CoreflabError(
                    f"Cannot write the checkpoint {self.path}: {error}. Is the disk full?"
                ) from error

    def load(self) -> tuple[Groups, dict[str, Any]] | None:
        """What was last saved; `None` if nothing was, or, with a warning, if it is damaged."""
        if not self.path.exists():
            return None
        groups: Groups = {}
        try:
            with safe_open(self.path, "pt") as file:
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    # A copy, as the file is mapped into memory and will be replaced.
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                return groups, json.loads((file.metadata() or {})["progress"])
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            warn(f"The checkpoint {self.path} is damaged ({error}), so training starts again.")
            return None

    def remove(self) -> None:
        """Delete the checkpoint, and whatever a process killed while writing left beside it."""
        shutil.rmtree(self.path.parent, ignore_errors=True)
