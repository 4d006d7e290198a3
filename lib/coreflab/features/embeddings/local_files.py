"""Embeddings that the user keeps on disk: where a name leads, and what the files there hold."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, cached_arrays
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
    """A hash of the files' bytes, remembered until one of them is touched."""

    def compute() -> Arrays:
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return {"hash": np.array(digest.hexdigest()[:40])}

    try:
        stats = {str(path.resolve()): path.stat() for path in files}
        stamps = [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats.items()]
        return str(cached_arrays("files", stamps, compute)["hash"])
    except OSError as error:
        raise CoreflabError(f"Cannot read {error.filename}: {error.strerror}.") from error
