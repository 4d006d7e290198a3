"""06_mention_pair under the unseen protocol, executed for real with a tiny encoder."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from coreflab.corpus import load_corpus
from coreflab.evaluation.unseen import evaluate, unseen_task
from coreflab.models.mention_pair import CrossEncoder, NearestPairs
from coreflab.models.weights import load_weights
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store, load_run
from coreflab.workspace import Workspace
from tiny_encoders import save_encoder

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")

# The notebook's own cells, with a checkpoint after every update, and a kill in the fifth.
KILLED = """
import os, signal, sys
import nbformat
from coreflab.models.checkpoints import TrainingState

save = TrainingState.save_if_older_than

def save_or_die(state, seconds):
    if state.record.updates == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    save(state, 0)

TrainingState.save_if_older_than = save_or_die
for cell in nbformat.read("notebooks/06_mention_pair.ipynb", as_version=4).cells:
    if cell.cell_type == "code":
        exec(cell.source + (sys.argv[1] if cell.metadata.get("tags") else ""))
"""


@pytest.fixture(scope="module")
def values(tmp_path_factory, enter_workspace):
    with pytest.MonkeyPatch.context() as patch:
        enter_workspace(tmp_path_factory.mktemp("workspace"), patch)
        encoder = str(save_encoder("bert", tmp_path_factory.mktemp("encoder"), layers=2))
        yield {"protocol": "unseen", "encoder": encoder, "neighbours": 2, "max_updates": 12}


def execute(values):
    study = {"runs": [{"notebook": "06_mention_pair", **values}]}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    sweep = Sweep.plan(Path("study.yaml"), force=True)
    assert [failure.error for failure in sweep.run()] == []
    return sweep.done[sweep.jobs[0].key]


@pytest.fixture(scope="module")
def run(values):
    return execute(values)


def test_the_run_is_one_of_the_unseen_protocol_and_its_weights_bring_it_back(values, run):
    task = unseen_task(load_corpus("sample"))
    assert (run.params["protocol"], run.params["context"]) == ("unseen", "sentence")
    assert run.params["split_fingerprint"] == task.split.fingerprint
    assert not {"code", "holdout", "train_fraction"} & run.params.keys()
    assert {"lemma_difference", "lemma_p_value", "entity_conll_f1"} <= run.metrics.keys()

    encoder = values["encoder"]
    fresh = CrossEncoder(encoder, context="sentence", readout="mentions", bfloat16=True, seed=1)
    model = NearestPairs(fresh, task.vectors(encoder), neighbours=2)
    load_weights(model, Store().artifact(run, "weights.safetensors"))
    assert model.thresholds["event"] == run.metrics["threshold"]
    assert evaluate(model, task).response.tolist() == load_run(run.run_id).response.tolist()


def test_a_killed_run_continues_to_the_same_result(values, run):
    injected = "".join(f"\n{name} = {value!r}" for name, value in values.items())
    killed = subprocess.run([sys.executable, "-c", KILLED, injected], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr.decode()
    checkpoints = Workspace.find().checkpoints
    assert len(list(checkpoints.rglob("checkpoint.safetensors"))) == 1

    resumed = execute(values)
    assert list(checkpoints.iterdir()) == [], "a run removes only the checkpoint that is its own"
    for name in ("loss", "updates", "threshold", "conll_f1", "entity_conll_f1"):
        assert resumed.metrics[name] == run.metrics[name]
