"""A study of a notebook that can be told to fail, and ways to watch it."""

import time
from pathlib import Path

import nbformat
import psutil

from blank_store import write_blank_store
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store
from warm_command import WarmCommand

CELLS = [
    """\
import os, pathlib, signal, time
from coreflab.parameters import BaselineParameters
from coreflab.tracking import start_run""",
    "# Parameters.\nseed = 0",
    """\
params = BaselineParameters.from_notebook(globals())
run = start_run(params, params.load())
fault = pathlib.Path(f"fault-{params.seed}")
fault = fault.read_text() if fault.exists() else None

def hang():
    pathlib.Path(f"pid-{params.seed}").write_text(str(os.getpid()))
    time.sleep(300)""",
    """\
if fault == "raise":
    raise ValueError("as ordered")
if fault == "die":
    os.kill(os.getpid(), signal.SIGKILL)
if fault == "hang":
    hang()
run.finish({"conll_f1": params.seed / 10})
if fault == "hang when finished":
    hang()""",
]

PEAKED = [
    """\
import os, pathlib, time
from coreflab.parameters import MaskedModelParameters
from coreflab.tracking import start_run""",
    '# Parameters.\nmodel = "peaked"\nx = 0.5',
    """\
params = MaskedModelParameters.from_notebook(globals())
run = start_run(params, params.load())
assert not pathlib.Path(f"fail-{x}").exists()
if pathlib.Path(f"hang-at-{len(list(pathlib.Path().glob('ran-*')))}").exists():
    pathlib.Path("pid-0").write_text(str(os.getpid()))
    time.sleep(300)
pathlib.Path(f"ran-{run.id}").touch()
run.finish({"conll_f1_hard": 1 - abs(x - 0.3)})""",
]


def write_peaked_notebook(workspace):
    """A user's own model, best at x = 0.3. The file hang-at-N stops it after N runs."""
    cells = [nbformat.v4.new_code_cell(source) for source in PEAKED]
    cells[1].metadata["tags"] = ["parameters"]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, workspace.notebooks / "peaked.ipynb")


def write_study(workspace):
    """Seeds 0, 1 and 2 in study.yaml. The file fault-SEED says how that run fails."""
    write_blank_store(workspace.database)
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    cells[1].metadata["tags"] = ["parameters"]
    notebook = nbformat.read(path := workspace.notebooks / "03_baselines.ipynb", as_version=4)
    notebook.cells = cells
    nbformat.write(notebook, path)
    Path("study.yaml").write_text(
        "seeds: [0, 1, 2]\nruns: [{notebook: 03_baselines, model: closure}]"
    )


def plan(*, reference=False, force=False, scheduler=None, **overrides):
    options = {"reference": reference, "force": force, "scheduler": scheduler}
    return Sweep.plan(Path("study.yaml"), overrides=overrides, **options)


def pending(**options):
    return [job.parameters.seed for job in plan(**options).pending]


def statuses(corpus="sample"):
    client = Store().client
    runs = client.search_runs([client.get_experiment_by_name(f"{corpus} masked").experiment_id])
    return sorted((int(run.data.params["seed"]), run.info.status) for run in runs)


def started(*arguments, fork=True):
    """`coreflab run study.yaml` in the background, ready for Ctrl-C."""
    return WarmCommand("run", "study.yaml", *arguments, can_fork=fork)


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def hung_kernel(seed, runner):
    """Wait until a run hangs, and give its kernel's process id."""
    file = Path(f"pid-{seed}")
    wait_until(lambda: runner.returncode is not None or (file.exists() and file.read_text()))
    assert runner.returncode is None, runner.wait()
    return int(file.read_text())


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
