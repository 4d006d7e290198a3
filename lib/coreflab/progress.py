"""Progress of long work: a bar where someone is watching, and a line now and then in a log."""

import os
import sys
import time
from typing import Any

import tqdm as tqdm_package  # noqa: TID251

LOG_VARIABLE = "COREFLAB_STDERR_IS_LOG"
"""A sweep sets this for its kernels when its own stderr, to which it copies theirs, is a log."""

SECONDS_BETWEEN_LINES = 30
_LINE = "{desc}: {n_fmt} of {total_fmt} [{elapsed} so far, {remaining} left]"


def draws_bars() -> bool:
    """Whether stderr is a terminal or a notebook's cell, in which a line can be drawn again."""
    if "ipykernel" in type(sys.stderr).__module__:
        return not os.environ.get(LOG_VARIABLE)
    return sys.stderr is not None and sys.stderr.isatty()


class tqdm(tqdm_package.tqdm):
    """tqdm's bar, with all of its arguments. A log gets plain lines in its place."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        if not draws_bars():
            options |= {"file": _Log(), "bar_format": _LINE, "position": 0}
        super().__init__(*arguments, **options)


def trange(*limits: int, **options: Any) -> tqdm:
    return tqdm(range(*limits), **options)


class _Log:
    """Passes what a bar draws on to stderr as a line of its own, unless the last was recent."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def write(self, drawn: str) -> None:
        if drawn.strip() and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(drawn.strip(), file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass
