"""The command in a process of its own, forked from one that has imported its libraries."""

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["coreflab.cli", "coreflab.studies.sweep", "papermill", "nbconvert"]
)


def _main(arguments, environment, stderr, can_fork):
    from coreflab import cli
    from coreflab.studies import kernels

    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_APPEND), 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not can_fork:  # as on macOS, or with a GPU
        kernels.can_fork = lambda: False
    sys.argv = ["coreflab", *arguments]
    cli.main()


class WarmCommand:
    """It begins at once, in the working directory, and is killed on leaving a `with` block."""

    def __init__(self, *arguments, can_fork=True):
        self._folder = tempfile.TemporaryDirectory()
        self._stderr = Path(self._folder.name) / "stderr"
        self._stderr.touch()
        options = arguments, dict(os.environ), self._stderr, can_fork
        self._process = _CONTEXT.Process(target=_main, args=options)
        self._process.start()
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()
        self._folder.cleanup()

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self):
        """Gives all that it wrote to stderr."""
        self._process.join(timeout=240)
        assert self.returncode is not None
        return self._stderr.read_text()
