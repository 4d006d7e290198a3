"""The notebooks, executed for real on the bundled sample, and what they logged."""

import subprocess
import sys
from contextlib import closing
from html import unescape
from pathlib import Path

import nbformat
import papermill
import pytest
from papermill.iorw import read_yaml_file
from safetensors.numpy import load_file
from typer.testing import CliRunner

from browser_pages import conll_f1_of
from coreflab.cli import app
from coreflab.corpus import Corpus, corpus_counts, load_corpus, write_corpus
from coreflab.evaluation.masked.task import masked_task
from coreflab.features.contextual import mention_features
from coreflab.models.graph import (
    Graph,
    GraphAutoencoder,
    VariationalGraphAutoencoder,
    train_autoencoder,
)
from coreflab.models.mention_pair import CrossEncoder, train_cross_encoder
from coreflab.studies.kernels import Kernels
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store
from coreflab.workspace import Workspace

ROOT = Path(__file__).parents[2]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RECORD = """conll_f1 conll_f1_hard conll_f1_graph muc_f1 bcub_recall ceafe_precision_hard auc
    ap_hard threshold conll_f1_low_hard tp_span_distance recall_other_lemma_hard train_seconds
    train_cpu_seconds inference_seconds inference_cpu_seconds trainable_parameters model_mb
    validation_conll_f1_hard peak_ram_mb train_peak_ram_mb inference_peak_ram_mb"""
CONTROLS = {
    "closure": 0.976,
    "same_topic": 0.663,
    "lemma": 0.577,
    "lookup": 0.855,
    "cosine": 0.819,
    "propagated": 0.961,
    "pooled": 0.961,
    "random_gcn": 0.938,
}
HARD_VIEW = CONTROLS | {"gae": 0.969, "vgae": 0.957}
"""CoNLL F1 on the sample. One pair moves it by about a point."""


@pytest.fixture(scope="module")
def quickstart(tmp_path_factory, enter_workspace):
    """One workspace for the module, in which the quickstart has run."""
    with pytest.MonkeyPatch.context() as patch:
        enter_workspace(tmp_path_factory.mktemp("notebooks"), patch)
        study = "params/sample/quickstart.yaml"
        finished = CliRunner().invoke(app, ["run", study], catch_exceptions=False)
        yield finished.stdout, Store().runs()


def execute(*entries):
    Path("study.yaml").write_text(f"runs: [{', '.join(entries)}]")
    sweep = Sweep.plan(Path("study.yaml"), force=True)
    assert [failure.error for failure in sweep.run()] == []
    return [sweep.done[job.key] for job in sweep.jobs]


def shown(run, media_type):
    path = Store().artifact(run, f"{run.params['notebook']}.ipynb")
    outputs = (
        o for cell in nbformat.read(path, as_version=4).cells for o in cell.get("outputs", ())
    )
    return [o["data"][media_type] for o in outputs if media_type in o.get("data", ())]


def figures(run):
    return len(shown(run, "image/png"))


def browsers(run):
    frames = (html for html in shown(run, "text/html") if html.startswith("<iframe"))
    return [unescape(frame) for frame in frames]


def chains_page(run):
    return Store().artifact(run, "chains.html").read_text(encoding="utf-8")


def find(runs, model, seed="0"):
    (run,) = (r for r in runs if (r.params["model"], r.params["seed"]) == (model, seed))
    return run


def test_the_quickstart_logs_the_run_record_for_every_model(quickstart):
    printed, runs = quickstart
    assert [run.params["model"] for run in runs] == [*CONTROLS, "gae", "vgae", "gae", "vgae"]
    split = masked_task(load_corpus("sample")).split
    for run in runs:
        assert set(RECORD.split()) <= run.metrics.keys()
        assert run.params["split_fingerprint"] == split.fingerprint
        assert {"commit", "hardware", "threads", "version.torch"} <= run.tags.keys()
        assert run.metrics["conll_f1_low_hard"] <= run.metrics["conll_f1_hard"] <= 1
        expected = HARD_VIEW[run.params["model"]]
        assert run.metrics["conll_f1_hard"] == pytest.approx(expected, abs=0.025)
        assert figures(run) == (1 if run.params["model"] in CONTROLS else 3)
        drawn = Store().client.list_artifacts(run.run_id, "plots")
        assert len(drawn) == figures(run) and "code" not in run.params
        assert "<img" in Store().artifact(run, f"{run.params['notebook']}.html").read_text()
        assert conll_f1_of(chains_page(run)) == pytest.approx(run.metrics["conll_f1_graph"])
    for model, heads in (("gae", 1), ("vgae", 2)):
        run = find(runs, model)
        assert run.params["encoder"] == MINILM
        assert run.metrics["trainable_parameters"] == 384 * 64 + heads * 64 * 32
        assert run.metrics["auc_hard"] > find(runs, "lemma").metrics["auc_hard"]
        assert run.metrics["loss"] != find(runs, model, "1").metrics["loss"]
        assert len(Store().client.get_metric_history(run.run_id, "loss")) == 200
    assert "| VGAE (MiniLM)" in printed and "are not results" in printed


@pytest.mark.parametrize(
    ("name", "model"), [("gae", GraphAutoencoder), ("vgae", VariationalGraphAutoencoder)]
)
def test_the_notebooks_train_on_the_training_links_and_nothing_else(quickstart, name, model):
    task = masked_task(load_corpus("sample"))
    features = mention_features(task.mentions, MINILM)
    graph = Graph.build(task.split.train.links, task.split.size, features)
    losses = train_autoencoder(model(graph.width, seed=1), graph, seed=1)
    assert find(quickstart[1], name, "1").metrics["loss"] == pytest.approx(losses[-1], rel=1e-4)


def test_plain_papermill_logs_the_same_run_from_any_directory(quickstart):
    arguments = "-f", "../params/single/gae_sample.yaml", "-p", "seed", "1"
    command = [Path(sys.executable).with_name("papermill"), "04_gae.ipynb", "../out.ipynb"]
    finished = subprocess.run(
        [*command, *arguments], capture_output=True, text=True, cwd="notebooks"
    )
    assert finished.returncode == 0, finished.stderr
    plain, swept = Store().runs()[-1], find(quickstart[1], "gae", "1")
    assert plain.run_id != swept.run_id and plain.key == swept.key
    assert plain.metrics["conll_f1_hard"] == swept.metrics["conll_f1_hard"]
    assert plain.metrics["loss"] == swept.metrics["loss"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sead": 1}, "Did you mean 'seed'?"),
        (read_yaml_file(str(ROOT / "params/sample/quickstart.yaml")), "belongs in a study"),
        ({"model": "cosine", "train_fraction": 0.0001}, "Too few links"),
    ],
)
def test_plain_papermill_refuses_what_it_would_only_warn_of(quickstart, values, message):
    before, notebook = len(Store().runs()), Path("notebooks/03_baselines.ipynb")
    with closing(Kernels(Path.cwd(), {})) as kernels:
        manager = kernels.manager(notebook, None, {})
        with pytest.raises(papermill.PapermillExecutionError) as raised:
            papermill.execute_notebook(notebook, "out.ipynb", values, kernel_manager_class=manager)
    assert message in raised.value.evalue and len(Store().runs()) == before


def test_data_and_features(quickstart):
    data, features = execute("01_data", "{notebook: 02_features, layers: last4}")
    events = corpus_counts(load_corpus("sample"))["event"]
    assert data.metrics["documents"] == 50 and data.metrics["event_chains"] == events["chains"]
    assert (features.metrics["mentions"], features.metrics["width"]) == (events["mentions"], 1536)
    assert (figures(data), figures(features)) == (2, 1)


def test_a_gae_runs_on_a_table_and_on_entities(quickstart):
    with pytest.warns(UserWarning):
        write_corpus(load_corpus("sample"), "mine.csv")
    common = "notebook: 04_gae, encoder: featureless, epochs: 20"
    table, entities = execute(f"{{{common}, corpus: mine.csv}}", f"{{{common}, kind: entity}}")
    assert table.params["corpus"] == "mine"
    assert table.metrics["train_links"] == find(quickstart[1], "gae").metrics["train_links"]
    assert "entity_conll_f1" in entities.metrics and "conll_f1" not in entities.metrics


def test_mention_pair_and_its_analysis(quickstart):
    gae = find(quickstart[1], "gae")
    (pair,) = execute("{notebook: 06_mention_pair, variant: adapter, min_updates: 60}")
    assert pair.params["split_fingerprint"] == gae.params["split_fingerprint"]
    assert set(RECORD.split()) <= pair.metrics.keys()
    assert (pair.params["profile"], pair.params["context"]) == ("cpu", "span")
    assert pair.metrics["updates"] == 60 and pair.metrics["auc"] == pytest.approx(0.75, abs=0.08)
    assert conll_f1_of(chains_page(pair)) == pytest.approx(pair.metrics["conll_f1_graph"])
    weights = load_file(Store().artifact(pair, "weights.safetensors"))
    assert sum(w.size for w in weights.values()) == pair.metrics["trainable_parameters"] < 200_000

    task = masked_task(load_corpus("sample"))
    train, model = task.split.train, CrossEncoder(MINILM, variant="adapter")
    options = {"learning_rate": float(pair.params["learning_rate"]), "min_updates": 60}
    direct = train_cross_encoder(
        model, task.mentions, train.links, train.random_non_links, **options
    )
    assert pair.metrics["loss"] == pytest.approx(direct.losses[-1], rel=1e-3)

    (low,) = execute("{notebook: 03_baselines, model: closure, train_fraction: 0.15}")
    write_corpus(load_corpus("sample"), "oracle.jsonl")
    default, runs, sizes, outside = execute(
        "08_analysis",
        f"{{notebook: 08_analysis, first: '{gae.run_id}', second: '{pair.run_id}'}}",
        f"{{notebook: 08_analysis, first: '{gae.run_id}', second: '{low.run_id}'}}",
        f"{{notebook: 08_analysis, first: oracle.jsonl, second: '{gae.run_id}', view: graph}}",
    )
    for analysis, other in ((default, find(quickstart[1], "lemma")), (runs, pair), (sizes, low)):
        expected = gae.metrics["conll_f1_hard"] - other.metrics["conll_f1_hard"]
        assert analysis.metrics["difference"] == pytest.approx(expected)
    assert outside.metrics["difference"] == pytest.approx(1 - gae.metrics["conll_f1_graph"])
    assert default.metrics["p_value"] < 0.05 and figures(default) == 3
    scores = [conll_f1_of(page) for page in browsers(outside)]
    assert scores == pytest.approx([1, gae.metrics["conll_f1_graph"]])


def test_low_data_and_the_report(quickstart):
    low, report = execute("09_low_data", "11_report")
    for model in ("gae", "closure"):
        assert (
            low.metrics[f"{model}_conll_f1_hard_at_5"] < low.metrics[f"{model}_conll_f1_hard_at_85"]
        )
        swept = find(quickstart[1], model).metrics["conll_f1_hard"]
        assert low.metrics[f"{model}_conll_f1_hard_at_85"] == pytest.approx(swept)
    assert report.metrics["runs"] == len(Store().runs()) - 1
    table = Workspace.find().resolve("report/sample-own/table1.md").read_text()
    assert f"{100 * find(quickstart[1], 'closure').metrics['conll_f1_hard']:.1f}" in table
    assert Store().artifact(report, "README.md").read_text().startswith("# Results")


def test_the_analysis_takes_a_run_of_the_unseen_protocol(workspace):
    (lemma,) = execute("{notebook: 07_embedding_ablations, model: lemma, topics: none}")
    test = [d for d in load_corpus("sample").documents if d.split == "test"]
    write_corpus(Corpus("oracle", tuple(test)), "oracle.jsonl")
    sides = f"first: oracle.jsonl, second: '{lemma.run_id}'"
    (analysis,) = execute(f"{{notebook: 08_analysis, {sides}, kind: entity}}")
    assert analysis.metrics["difference"] == pytest.approx(1 - lemma.metrics["entity_conll_f1"])
    assert figures(analysis) == 2 and len(browsers(analysis)) == 2
