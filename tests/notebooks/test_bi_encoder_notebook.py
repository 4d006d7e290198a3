"""10_bi_encoder, executed for real on the bundled sample."""

from pathlib import Path

import nbformat
import pytest
import yaml

from coreflab.evaluation.unseen import evaluate
from coreflab.models.weights import load_weights
from coreflab.resolve import resolve
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store, load_run
from resolved import chain_of

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")

VALUES = {"frozen_layers": 4, "tuned_layers": 2, "epochs": 6}


@pytest.fixture(scope="module")
def run(tmp_path_factory, enter_workspace):
    with pytest.MonkeyPatch.context() as patch:
        enter_workspace(tmp_path_factory.mktemp("workspace"), patch)
        entry = {"notebook": "10_bi_encoder", "corpus_level": True, "graph_experiments": True}
        Path("study.yaml").write_text(yaml.safe_dump({"runs": [entry | VALUES]}))
        sweep = Sweep.plan(Path("study.yaml"))
        assert [failure.error for failure in sweep.run()] == []
        yield sweep.done[sweep.jobs[0].key]


@pytest.fixture(scope="module")
def loaded(run):
    """The notebook's names up to its model, which then gets the run's weights."""
    names = {}
    for cell in nbformat.read("notebooks/10_bi_encoder.ipynb", as_version=4).cells:
        if cell.cell_type == "code" and "scorer" not in names:
            exec(cell.source, names)
            names |= VALUES | {"seed": 1}
    load_weights(names["scorer"], Store().artifact(run, "weights.safetensors"))
    return names


def test_it_learns_and_logs_every_setting(run):
    losses = [point.value for point in Store().client.get_metric_history(run.run_id, "loss")]
    assert len(losses) == 6 and losses[-1] < 0.7 * losses[0]
    assert run.metrics["conll_f1"] > run.metrics["lemma_conll_f1"]
    assert run.metrics["entity_conll_f1"] > run.metrics["lemma_entity_conll_f1"]
    assert run.metrics["known_15_pairs_conll_f1"] > run.metrics["known_15_closure_conll_f1"]
    assert {"corpus_level_conll_f1_no_singletons", "confident_gae_p_value"} <= run.metrics.keys()
    assert "code" not in run.params


def test_its_weights_bring_back_its_chains(run, loaded):
    logged = {"event": run.metrics["threshold"], "entity": run.metrics["entity_threshold"]}
    assert loaded["scorer"].thresholds == logged
    response = evaluate(loaded["scorer"], loaded["task"]).response
    assert response.tolist() == load_run(run.run_id).response.tolist()


def test_it_links_plain_articles(loaded, small_resolver):
    texts = {
        "wire": "A strong earthquake struck northern Chile on Tuesday, killing five people.",
        "paper": "Five people died when an earthquake hit northern Chile on Tuesday.",
    }
    corpus = resolve(texts, model=small_resolver, linker=loaded["scorer"], cache=False).corpus
    quake = chain_of(corpus, "wire", "[earthquake]")
    assert quake == chain_of(corpus, "paper", "[earthquake]") != chain_of(corpus, "paper", "[died]")
