"""Writing files so that they are either whole or untouched."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from coreflab.errors import CoreflabError


@dataclass(frozen=True)
class Staged:
    """A file that is written in full, as `temporary`, and waits to take the place of `path`."""

    path: Path
    temporary: Path

    def move_into_place(self) -> None:
        with _writing(self.path):
            if is_stream(self.path):
                with self.temporary.open("rb") as written, self.path.open("ab") as stream:
                    shutil.copyfileobj(written, stream)
            else:
                self.temporary.replace(_real(self.path))


_waiting: ContextVar[list[Staged] | None] = ContextVar("waiting", default=None)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds.

    A pipe or a device, such as /dev/stdout, is written into and stays what it is. Inside
    `together`, the move waits for the end of that block.
    """
    waiting, staged = _waiting.get(), Staged(path, _temporary(path))
    temporary = staged.temporary
    try:
        with _writing(path):
            temporary.parent.mkdir(parents=True, exist_ok=True)
            temporary.touch(0o600 if is_stream(path) else 0o666)
            # Taken now, as some writers put a private file in the temporary one's place.
            mode = (path if path.is_file() else temporary).stat().st_mode
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.chmod(mode)
        if waiting is None:
            staged.move_into_place()
        else:
            waiting.append(staged)
    finally:
        if staged not in (waiting or ()):
            _remove(temporary)


@contextmanager
def together() -> Iterator[list[Staged]]:
    """Let all the files that the block writes appear at its end, or none of them.

    They move into place in the order of writing, and a move that fails undoes the earlier ones.
    Only a kill between two moves can part them. So write last the file that the others are made
    from, and the same command will make them all again.
    """
    if (outer := _waiting.get()) is not None:
        yield outer
        return
    waiting: list[Staged] = []
    token = _waiting.set(waiting)
    try:
        yield waiting
        _move_all(waiting)
    finally:
        _waiting.reset(token)
        for staged in waiting:
            _remove(staged.temporary)
            if not is_stream(staged.path):  # copies of the old file, and what a killed run left
                for leftover in staged.temporary.parent.glob(f"{_prefix(staged.path)}*"):
                    _remove(leftover)


def _move_all(waiting: list[Staged]) -> None:
    files = [staged.path for staged in waiting[:-1] if not is_stream(staged.path)]
    copies = {path: _temporary(path) for path in files if path.is_file()}
    for path, copy in copies.items():
        with _writing(path):
            shutil.copy2(path, copy)
    moved = []
    try:
        for staged in waiting:
            staged.move_into_place()
            moved.append(staged.path)
    except BaseException:
        for path in moved:
            if path in copies:
                Staged(path, copies[path]).move_into_place()
            elif path in files:
                _remove(_real(path))
        raise


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, with line ends as they are in `text`."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(text.encode())


def is_stream(path: Path) -> bool:
    if str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True  # even where the shell has pointed it at a file
    return os.path.exists(path) and not (path.is_file() or path.is_dir())  # noqa: PTH110


def _real(path: Path) -> Path:
    """A file is written through a symbolic link, and not over it."""
    return Path(os.path.realpath(path))


def _prefix(path: Path) -> str:
    """How its temporary files begin. The name itself might leave no room for the rest."""
    return f".{hashlib.sha256(os.fsencode(_real(path).name)).hexdigest()[:12]}-"


def _temporary(path: Path) -> Path:
    folder = Path(tempfile.gettempdir()) if is_stream(path) else _real(path).parent
    return folder / f"{_prefix(path)}{uuid.uuid4().hex[:12]}.partial{_real(path).suffix}"


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CoreflabError(f"Cannot write {path}: {error.strerror or error}.") from error
