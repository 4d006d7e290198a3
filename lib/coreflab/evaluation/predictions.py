"""What a run predicted, as numbers alone: enough to test it against another without the corpus."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices, renumbered
from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError
from coreflab.evaluation.overlap import ABSENT, Overlap

FILE_NAME = "predictions.npz"
FORMAT_VERSION = 1
BY_HEADS = "_heads"
"""Ends the name of a view, and of a score, in which predicted mentions match by their heads."""


@dataclass(frozen=True, eq=False)
class Chains:
    """Each scored mention's chain in the key and in the response, and its topic.

    A mention that the response missed is `ABSENT` there. The response's spurious mentions follow
    those of the key, and are `ABSENT` in the key.
    """

    key: Indices
    response: Indices
    units: Indices

    def overlap(self, *, singletons: bool = True) -> Overlap:
        return Overlap.of(self.key, self.response, singletons=singletons)


@dataclass(frozen=True)
class Predictions:
    """The chains of each view of the `masked` protocol, or of each kind under `unseen`.

    `accepted` has the decision on each test pair, where the protocol has such pairs.
    """

    views: dict[str, Chains]
    accepted: NDArray[np.bool_] | None = None

    def save(self, path: Path, *, share_keys: bool = False) -> None:
        """With `share_keys`, the keys go in a file beside it, which serves all runs of a split."""
        keys: dict[str, Any] = {}
        own: dict[str, Any] = {"format_version": FORMAT_VERSION, "views": list(self.views)}
        for name, view in self.views.items():
            key = _first_members(view.key)
            keys |= {f"{name}_key": key, f"{name}_units": renumbered(view.units).astype(np.int32)}
            # This is 0 wherever the response is right, so a run takes only a few kilobytes.
            own[f"{name}_errors"] = _first_members(view.response) - key
        if self.accepted is not None:
            own["accepted"] = self.accepted
        if share_keys:
            digest = hashlib.sha256(b"".join(array.tobytes() for array in keys.values()))
            own["keys_file"] = f"keys-{digest.hexdigest()[:12]}.npz"
            _write(keys, path.with_name(own["keys_file"]))
        _write(own if share_keys else own | keys, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = _read(path)
        if arrays.get("format_version") != FORMAT_VERSION:
            raise CoreflabError(f"{path} is in a format that this coreflab lacks. Upgrade it.")
        if "keys_file" in arrays:
            arrays |= _read_keys(path.with_name(str(arrays["keys_file"])))
        views = {}
        for name in arrays["views"].tolist():
            key = arrays[f"{name}_key"].astype(np.int64)
            units = arrays[f"{name}_units"].astype(np.int64)
            views[name] = Chains(key, key + arrays[f"{name}_errors"], units)
        return cls(views, arrays.get("accepted"))


def _first_members(chains: Indices) -> NDArray[np.int32]:
    """The same chains, each numbered by the position of its first mention."""
    _, first, inverse = np.unique(chains, return_index=True, return_inverse=True)
    return np.where(chains == ABSENT, ABSENT, first[inverse]).astype(np.int32)


def _write(arrays: dict[str, Any], path: Path) -> None:
    with atomic_path(path) as temporary:
        np.savez_compressed(temporary, **arrays)


@lru_cache
def _read_keys(path: Path) -> dict[str, Any]:
    """Many runs share such a file, and its name is a hash of its content."""
    return _read(path)


def _read(path: Path) -> dict[str, Any]:
    try:
        with np.load(path) as file:
            return dict(file)
    except (OSError, ValueError, EOFError, BadZipFile, ZlibError) as error:
        raise CoreflabError(
            f"Cannot read the predictions in {path}: {error}. If they are a reference run's, "
            "delete the file and run `coreflab init .` to restore it."
        ) from error
