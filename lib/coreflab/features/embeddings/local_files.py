"""Embeddings that the user keeps on disk: where a name leads, and what the files there hold."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from coreflab.features.cache import file_digests
from coreflab.workspace import Workspace

PLACES = "under COREFLAB_DATA, in .cache/vectors/ or in the workspace"
_HASH_LENGTH = 40  # as long as the revision of a model on the hub


def find_local(source: str) -> Path | None:
    """A name under `COREFLAB_DATA` or `.cache/vectors/`, or else a path from the workspace."""
    if not source.strip(". "):  # "" and "." would lead to the folders themselves
        return None
    workspace = Workspace.find()
    places = [workspace.resolve(source)]
    if source == Path(source).name:
        folders = (workspace.data, workspace.cache / "vectors", workspace.root / ".cache/vectors")
        places = [*(folder / source for folder in folders if folder), *places]
    return next((path for path in places if path.exists()), None)


def content_hash(files: Sequence[Path]) -> str:
    """A hash of the files' bytes."""
    digests = bytes.fromhex("".join(file_digests(files)))
    return hashlib.sha256(digests).hexdigest()[:_HASH_LENGTH]
