"""A process that imports a notebook's libraries once, and forks a fresh kernel for each run.

Importing torch, PyG and MLflow takes longer than training an autoencoder. The server runs no
notebook code, so kernels share only what an import leaves behind, and the corpus as it was read. It
takes the corpus and the modules as arguments, and then a request a line on stdin; it answers with
the kernel's process id. When stdin closes, however the sweep ended, it kills the kernels left.
"""

import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import warnings
from contextlib import suppress
from typing import Any

from coreflab.errors import CoreflabError
from coreflab.progress import tqdm


def serve(reading: list[Any] | None, modules: list[str]) -> dict[str, Any] | None:
    """Returns in each child, with its request, and at the end in the server, with nothing."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    # ipykernel's own start would set these, which is too late for what is imported here.
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    for module in ("ipykernel.kernelapp", "ipykernel.debugger", *modules):
        with suppress(Exception):  # the notebook's own import will fail, and say why
            importlib.import_module(module)
    import coreflab.clustering.topics  # noqa: F401  # with scikit-learn, which every run needs
    from coreflab.parameters.base import Reading, keep_corpus
    from coreflab.tracking.store import preload

    preload()
    if reading:
        tqdm.monitor_interval = 0  # its thread could hold a lock at the moment of a fork
        with suppress(CoreflabError):  # likewise
            keep_corpus(Reading(*reading))
    gc.freeze()  # or each kernel's collector would walk, and so copy, all of these objects

    # The other threads are the idle pools of BLAS and of allocators, which all handle a fork.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
    kernels: set[int] = set()

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                kernels.discard(pid)

    signal.signal(signal.SIGCHLD, reap)
    try:
        for line in sys.stdin:
            if (pid := os.fork()) == 0:
                kernels.clear()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.setsid()
                answers.close()
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                return dict(json.loads(line))
            kernels.add(pid)
            print(pid, file=answers)
    finally:
        for pid in list(kernels):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    return None


if __name__ == "__main__":
    if request := serve(json.loads(sys.argv[1]), sys.argv[2:]):
        from ipykernel.kernelapp import IPKernelApp

        from coreflab.tracking.identity import watch_modules

        os.chdir(request["folder"])
        os.environ.update(request["environment"])
        tempfile.tempdir = None  # an import may have fixed it before TMPDIR was set
        kernel = IPKernelApp.instance(parent_handle=os.getppid())
        kernel.initialize(request["arguments"])
        watch_modules()  # as importing coreflab would, had the server not done that already
        kernel.start()
