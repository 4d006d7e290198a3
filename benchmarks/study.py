"""Where the time of the whole ECB+ graph study goes, from an empty store and feature cache.

It runs `coreflab run` in a new workspace: a temporary one, or the folder given, which then stays.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from coreflab.corpus.loading import locate_corpus
from coreflab.tracking import Store
from coreflab.workspace import Workspace

STUDY = "params/ecb/graph_autoencoders.yaml"
PHASES = {"features": "Encoding the mentions", "train": "Training", "inference": "Inference"}
REST = "All else: kernels, the split, scoring, plots and logging"


def run_study(folder: Path) -> None:
    corpus = locate_corpus("ecbplus")  # so that no download is timed
    workspace = Workspace(folder.resolve())
    workspace.lay_out()
    workspace.reference_runs.unlink()
    os.environ |= {"COREFLAB_HOME": "", "MLFLOW_TRACKING_URI": ""}
    command = [str(Path(sys.executable).with_name("coreflab")), "run", STUDY]
    command += ["--set", f"corpus={corpus}"]
    start = time.perf_counter()
    subprocess.run(command, cwd=workspace.root, stdout=sys.stderr, check=True)
    total = time.perf_counter() - start

    runs = Store(workspace).runs()
    parts = {
        label: sum(run.metrics.get(f"{phase}_seconds", 0) for run in runs)
        for phase, label in PHASES.items()
    }
    parts |= {REST: total - sum(parts.values()), "The whole command": total}
    print(f"ECB+, {len(runs)} runs, one at a time; {runs[0].tags['threads']} threads\n")
    print("| Part | s | s a run | Share |\n|---|---:|---:|---:|")
    for label, seconds in parts.items():
        print(f"| {label} | {seconds:.0f} | {seconds / len(runs):.1f} | {seconds / total:.0%} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if folder.exists() and any(folder.iterdir()):
            raise SystemExit(f"{folder} is not empty, so its cache might not be cold.")
        run_study(folder)


if __name__ == "__main__":
    main()
