"""Arrays that are slow to compute, kept on disk under a hash of all that they depend on."""

import errno
import hashlib
import json
import os
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError, warn
from coreflab.workspace import Workspace

FORMAT_VERSION = 1
_COUNT_FROM_END = 12  # bytes from the count of members to the end of a zip file without a comment

Arrays = dict[str, NDArray]


def cached_arrays(kind: str, inputs: object, compute: Callable[[], Arrays]) -> Arrays:
    """What `compute` gives, computed at most once for each `kind` and JSON value `inputs`.

    A process that needs an entry while another computes it waits for that one. An entry that
    was cut short or altered fails its checksum, and is computed again with a warning.
    """
    path = _entry(kind, inputs)
    if (
        arrays := read_arrays(path)
    ) is not None:  # without the lock, so a read-only cache serves too
        return arrays
    with _locked(path.with_suffix(".lock")):
        if (arrays := read_arrays(path)) is not None:
            return arrays
        if path.exists():
            warn(f"The cache file {path} is damaged, and is being computed again.")
        arrays = compute()
        try:
            with atomic_path(path) as temporary:
                np.savez(temporary, **arrays)  # type: ignore[arg-type]
        except CoreflabError as error:  # they may have taken hours, and are good without a file
            warn(f"{error} The features are used, and will be computed again next time.")
    return arrays


def _entry(kind: str, inputs: object) -> Path:
    key = hashlib.sha256(json.dumps([FORMAT_VERSION, inputs]).encode()).hexdigest()[:32]
    return Workspace.find().features / kind / f"{key}.npz"


def file_digests(files: Sequence[Path]) -> list[str]:
    """Each file's SHA-256. Weights take seconds to read, so it is kept until a file is touched."""

    def compute() -> Arrays:
        digests = []
        for path in files:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return {"digests": np.array(digests)}

    try:
        stats = [(str(path.resolve()), path.stat()) for path in files]
        stamps = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats]
        return list(map(str, cached_arrays("digests", stamps, compute)["digests"]))
    except OSError as error:
        raise CoreflabError(f"Cannot read {error.filename}: {error.strerror}.") from error


def read_arrays(path: Path) -> Arrays | None:
    """An entry's arrays, or `None` if its file is missing or damaged."""
    try:
        with path.open("rb") as file:
            if not _is_intact(file):
                return None
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                return dict(archive)
    except MemoryError:
        raise
    except Exception:  # a damaged header can name a codec or an encryption, each with its errors
        return None


def _is_intact(file: BinaryIO) -> bool:
    """Whether a zip file has all of its members, and each matches its checksum.

    NumPy stops reading where an array's header says that it ends, which can be before the check.
    No checksum covers the list of members, so its length is compared with the count in the
    record that ends the file.
    """
    file.seek(-_COUNT_FROM_END, os.SEEK_END)
    stated_members = int.from_bytes(file.read(2), "little")
    with zipfile.ZipFile(file) as archive:
        return len(archive.namelist()) == stated_members and archive.testzip() is None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(path)
            try:
                stack.enter_context(lock.acquire(timeout=2))
            except Timeout:
                print("Waiting for another process that computes these features.", file=sys.stderr)
                stack.enter_context(lock)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):  # saving will warn of those
                raise CoreflabError(
                    f"Cannot write to the cache in {path.parent}: {error.strerror or error}. "
                    "Set COREFLAB_HOME to a folder that you can write to."
                ) from error
        yield
