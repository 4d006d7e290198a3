"""Embeddings that the user keeps on disk: where a name leads, and what the files there hold."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from coreflab.features.cache import file_digests
from coreflab.workspace import Workspace

PLACES = "under COREFLAB_DATA, in .cache/vectors/ or in the workspace"


def find_local(source: str) -> Path | None:
    """A name under `COREFLAB_DATA` or `.cache/vectors/`, or else a path from the workspace."""
    workspace = Workspace.find()
    places = [workspace.resolve(source)]
    if source == Path(source).name:
        folders = (workspace.data, workspace.cache / "vectors", workspace.root / ".cache/vectors")
        places = [*(folder / source for folder in folders if folder), *places]
    return next((path for path in places if source.strip(". ") and path.exists()), None)


def content_hash(files: Sequence[Path]) -> str:
    """A hash of the files' bytes."""
    return hashlib.sha256(bytes.fromhex("".join(file_digests(files)))).hexdigest()[:40]
