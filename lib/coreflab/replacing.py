"""The rule for every output: a file is replaced only if that loses nothing.

Each kind of file has a function that says what would be lost, and `protect` acts on its answer.
"""

import csv
import os
import stat
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from coreflab.atomic import is_stream
from coreflab.errors import CoreflabError, CoreflabWarning

NOT_OURS = "is not as coreflab wrote it, and what it holds would be lost"

Loss = Callable[[Path], str | None]
"""What replacing a file would lose, in words that follow the file's name. `None` is nothing."""


def protect(path: Path, loss: Loss) -> None:
    """Refuse to replace a file that is write-protected, or of which something would be lost."""
    if is_stream(path) or not path.is_file():
        return
    status = path.stat()
    if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        reason: str | None = "is write-protected"
    else:
        try:
            with warnings.catch_warnings(action="ignore", category=CoreflabWarning):
                reason = loss(path) if status.st_size else None
        except (CoreflabError, ValueError, OSError, csv.Error):  # it cannot be read as one of ours
            reason = NOT_OURS
    if reason:
        raise CoreflabError(f"{path} {reason}. Name another file, or replace it with `--force`.")


def lost_articles(count: int) -> str | None:
    return f"has {count:,} article(s) that would be lost" if count else None


def lost_columns(old: Collection[str], new: Collection[str]) -> str | None:
    lost = [name for name in old if name not in new]
    return f"has the column {lost[0]!r}, which would be lost" if lost else None


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Wait until no other command is working on this file, and keep the others waiting."""
    real = Path(os.path.realpath(path))
    with ExitStack() as stack:
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(real.with_name(f".{real.name}.lock"))
            try:
                stack.enter_context(lock.acquire(timeout=1))
            except Timeout:
                print(f"Waiting for another command that writes {path}.", file=sys.stderr)
                stack.enter_context(lock)
        except OSError as error:
            raise CoreflabError(f"Cannot write {path}: {error.strerror or error}.") from error
        try:
            yield
        finally:
            with suppress(OSError):  # filelock sees that a lock's file has gone, and tries again
                Path(lock.lock_file).unlink()
