"""Measuring a phase of a run, and describing the machine that it ran on."""

import json
import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import distribution, version
from pathlib import Path

import psutil

from coreflab import __version__

_LIBRARIES = ("torch", "torch-geometric", "transformers", "numpy", "mlflow")
_SAMPLE_SECONDS = 0.02


@dataclass
class Usage:
    """What a phase cost this process. CPU seconds are summed over its threads."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_ram_mb: float = 0.0


@contextmanager
def measure() -> Iterator[Usage]:
    """Time a block and sample resident memory during it; the result is filled in at its end.

    The system's own high-water mark will not do: it cannot be reset between phases everywhere.
    """
    usage, process, done = Usage(), psutil.Process(), threading.Event()

    def sample() -> None:
        usage.peak_ram_mb = max(usage.peak_ram_mb, process.memory_info().rss / 1e6)

    def watch() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            sample()

    sample()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        yield usage
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()  # work that is only queued has not been timed
    finally:
        usage.seconds, usage.cpu_seconds = time.perf_counter() - wall, time.process_time() - cpu
        done.set()
        watcher.join()
        sample()


def environment_tags() -> dict[str, str]:
    """The commit, hardware, threads and library versions, with no user's or host's name."""
    cores, memory = os.cpu_count(), psutil.virtual_memory().total / 2**30
    hardware = f"{_processor()}, {cores} cores, {memory:.0f} GiB"
    threads = os.environ.get("OMP_NUM_THREADS", cores)
    if torch := sys.modules.get("torch"):  # a run that has not imported it has no use for it
        from coreflab.device import default_device

        threads = torch.get_num_threads()
        if default_device().type == "cuda":
            hardware += f", {torch.cuda.get_device_name()}"
    return {
        "commit": _commit(),
        "hardware": hardware,
        "threads": str(threads),
        "version.coreflab": __version__,
        "version.python": platform.python_version(),
        **{f"version.{library}": version(library) for library in _LIBRARIES},
    }


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _commit() -> str:
    """The commit that this code comes from, marked if a checkout's code differs from it."""
    root = Path(__file__).parents[3]

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    if (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            changed = git("status", "--porcelain", "--", "lib", "notebooks")
            return git("rev-parse", "--short=12", "HEAD") + ("-modified" if changed else "")
    with suppress(ImportError, KeyError):  # pip notes the commit of a git URL
        origin = json.loads(distribution("coreflab").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"][:12])
    return "unknown"
