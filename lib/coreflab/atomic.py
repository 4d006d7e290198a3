"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coreflab.errors import CoreflabError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds.

    A pipe or a device, such as /dev/stdout, is written into and stays what it is.
    """
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    is_stream = _is_stream(path)
    folder = Path(tempfile.gettempdir()) if is_stream else target.parent
    temporary = folder / f".{uuid.uuid4().hex[:12]}.partial{target.suffix}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        temporary.touch()
        # Taken now, as some writers put a private file in the temporary one's place.
        mode = (target if target.is_file() else temporary).stat().st_mode
        yield temporary
        with temporary.open("rb+") as written:
            if is_stream:
                with path.open("ab") as stream:
                    shutil.copyfileobj(written, stream)
                return
            os.fsync(written.fileno())
        temporary.chmod(mode)
        temporary.replace(target)
    except OSError as error:
        raise CoreflabError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _is_stream(path: Path) -> bool:
    if str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True  # even where the shell has pointed it at a file
    return os.path.exists(path) and not (path.is_file() or path.is_dir())  # noqa: PTH110


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, with line ends as they are in `text`."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(text.encode())
