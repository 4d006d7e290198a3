"""The CPU seconds of `coreflab report` and `coreflab runs compare`, against another checkout's.

Usage: python benchmarks/report.py [OTHER_CHECKOUT]

Each checkout gets a new store with its own reference runs, and filling it is not counted. The
commands take turns, so that other work on the machine weighs on both alike.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

COMMANDS = {
    "runs compare": ["runs", "compare", "7a24af", "fe98ad"],  # a joint model and the lemma rule
    "report": ["report", "--output", "{home}/report"],
}


def cpu_seconds(checkout: Path, home: Path, arguments: list[str]) -> float:
    """Those of one command, with the checkout's library."""
    environment = os.environ | {
        "PYTHONPATH": str(checkout / "lib"),
        "COREFLAB_HOME": str(home),
        "MLFLOW_TRACKING_URI": "",
    }
    program = [sys.executable, "-c", "from coreflab.cli import main; main()"]
    command = [*program, *(argument.format(home=home) for argument in arguments)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=checkout, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    checkouts = [Path(__file__).resolve().parents[1], *(Path(p).resolve() for p in sys.argv[1:2])]
    print("| Command | CPU s | The other checkout's | Ratio |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        homes = {checkout: Path(folder) / str(number) for number, checkout in enumerate(checkouts)}
        for checkout, home in homes.items():
            cpu_seconds(checkout, home, ["runs", "export", "{home}/runs.jsonl"])  # fills the store
        for name, arguments in COMMANDS.items():
            own, *other = (cpu_seconds(*place, arguments) for place in homes.items())
            against = f"{other[0]:.1f} | {own / other[0]:.2f}" if other else "not run | -"
            print(f"| `coreflab {name}` | {own:.1f} | {against} |", flush=True)


if __name__ == "__main__":
    main()
