"""Starting the kernels in which papermill runs a sweep's notebooks, and ending them."""

import ast
import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

from coreflab.parameters.base import Reading
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.tracking.identity import MODULES_VARIABLE

# The kernel talks over loopback only, and would warn at every start that this is not encrypted.
_ARGUMENTS = ["--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"]
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def thread_shares(parallel: int) -> dict[str, str]:
    """The environment in which `parallel` kernels share out the cores."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    share = str(max(1, cores // parallel))
    return dict.fromkeys(_THREAD_VARIABLES, share) if parallel > 1 else {}


def can_fork() -> bool:
    """macOS's frameworks and NVIDIA's driver do not survive a fork, and Windows has none."""
    return sys.platform == "linux" and not any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg")))


def imported_modules(notebook: Path) -> list[str]:
    """The modules that a notebook's cells import unconditionally."""
    modules = []
    for cell in NotebookFile.read(notebook).cells:
        for node in cell.statements:
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                # Any of the names may be a module too.
                modules += [node.module, *(f"{node.module}.{a.name}" for a in node.names)]
    return modules


class ForkServer:
    """Our end of a `fork_server` process, which has imported `modules` and read a corpus."""

    def __init__(
        self, modules: list[str], reading: Reading | None, root: Path, environment: dict[str, str]
    ) -> None:
        command = [sys.executable, "-P", "-m", "coreflab.studies.fork_server"]
        self.process = subprocess.Popen(
            [*command, json.dumps(reading), *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
            cwd=root,
            env=environment,
            start_new_session=True,  # Ctrl-C is the sweep's to handle
        )

    def fork(self, arguments: list[str], folder: Path, environment: Mapping[str, str]) -> int:
        """Start a kernel with ipykernel's `arguments`, and give its process id."""
        assert self.process.stdin and self.process.stdout
        request = {"arguments": arguments, "folder": str(folder), "environment": dict(environment)}
        self.process.stdin.write(json.dumps(request) + "\n")
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError("The process that starts kernels has died")
        return int(answer)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Kernels:
    """Kernels of this Python, in `root`, whatever the user has registered as "python3"."""

    def __init__(self, root: Path, environment: Mapping[str, str]) -> None:
        self._root = root
        # tqdm would advise installing widgets, which a sweep has no place to show.
        quiet = {"PYTHONWARNINGS": "ignore:IProgress not found"}
        self._environment = {**quiet, **os.environ, **environment}
        self._servers: dict[tuple[Path, Reading | None], ForkServer] = {}
        self._kernels: list[psutil.Process] = []
        self._lock = threading.Lock()
        self.closed = False

    def manager(
        self, notebook: Path, reading: Reading | None, environment: Mapping[str, str]
    ) -> type[AsyncKernelManager]:
        """What papermill takes as `kernel_manager_class`, for one execution of `notebook`."""
        kernels = self
        command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        # The user's own modules, as JupyterLab finds those in notebooks/ and a script those here.
        # A rerun's copy of them goes first, or a namesake in the working directory would win.
        copy = environment.get(MODULES_VARIABLE)
        folders = [str(Path(copy or self._root, name)) for name in ("notebooks", "")]
        place = "[:0] = " if copy else " += "
        command.append(f"--IPKernelApp.exec_lines=__import__('sys').path{place}{folders!r}")
        spec = KernelSpec(argv=command + _ARGUMENTS, language="python", display_name="Python 3")

        class Provisioner(LocalProvisioner):
            async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
                if can_fork():
                    process: Any = kernels._fork(notebook, reading, cmd[4:], environment)
                    self.process, self.pid = process, process.pid
                else:
                    options["cwd"] = kernels._root
                    options["env"] = {**kernels._environment, **environment}
                    await super().launch_kernel(cmd, **options)
                kernels._kernels.append(psutil.Process(self.pid))
                if kernels.closed:
                    kernels.close()
                return self.connection_info

        class Manager(AsyncKernelManager):
            kernel_spec = spec

            def __init__(self, **options: Any) -> None:
                super().__init__(**options)
                self.provisioner = Provisioner(kernel_id="", kernel_spec=spec, parent=self)

        return Manager

    def _fork(
        self,
        notebook: Path,
        reading: Reading | None,
        arguments: list[str],
        environment: Mapping[str, str],
    ) -> "_ForkedKernel":
        with self._lock:
            server = self._servers.get((notebook, reading))
            if server is None or server.process.poll() is not None:
                # One for each notebook and corpus, so that a run's memory holds only its own.
                modules = imported_modules(notebook)
                server = ForkServer(modules, reading, self._root, self._environment)
                self._servers[notebook, reading] = server
            return _ForkedKernel(server.fork(arguments, self._root, environment))

    def close(self) -> None:
        """Kill every kernel and server that is still alive."""
        self.closed = True
        for kernel in self._kernels:
            with suppress(psutil.Error):
                kernel.kill()
        for server in list(self._servers.values()):
            server.close()


class _ForkedKernel(psutil.Process):
    """Another process's child, with as much of `Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.is_running() and self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self, timeout: float | None = None) -> int:
        return 0  # Jupyter polls until the end first, and the exit status is the server's

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)
