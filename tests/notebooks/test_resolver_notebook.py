"""10_resolve on the sample: what it logs, its page of the report, and its run as a model."""

import pytest
from safetensors import safe_open

from browser_pages import conll_f1_of
from coreflab.corpus import chain_numbers, load_corpus, write_corpus
from coreflab.corpus.documents import Corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels
from coreflab.reports.build import report_pages
from coreflab.resolve import resolve
from coreflab.sweeps.sweep import Sweep
from coreflab.tracking import Store
from made_runs import record

RECORD = """entity_conll_f1 conll_f1_no_singletons lemma_conll_f1 lemma_p_value train_seconds
    features_seconds inference_seconds peak_ram_mb model_mb trainable_parameters loss detector_loss
    exact_gae_conll_f1 confident_gae_entity_conll_f1 pairs_event_threshold known_5_closure_conll_f1
    known_15_propagated_entity_conll_f1 plain_conll_f1 transfer_1_lemma_conll_f1"""


def test_a_run_is_logged_reported_and_usable(workspace):
    sample = load_corpus("sample")
    test = Corpus("other", tuple(d for d in sample.documents if d.split == "test"))
    write_corpus(test, workspace.root / "other.jsonl")
    study = workspace.root / "study.yaml"
    study.write_text("runs: [{notebook: 10_resolve, transfer: other.jsonl}]")
    options = {"overrides": {}, "only": {}, "reference": False, "force": False}
    assert Sweep.plan(study, **options).run() == []
    store = Store()
    (run,) = store.runs()
    metrics = run.metrics
    assert set(RECORD.split()) <= set(metrics) and run.params["transfer"] == "['other']"
    assert metrics["entity_conll_f1"] > metrics["lemma_entity_conll_f1"]
    assert metrics["detector_f1"] > 0.6 and metrics["detector_entity_f1"] > 0.6
    assert metrics["transfer_1_conll_f1"] == pytest.approx(metrics["conll_f1"], abs=0.02)
    page = store.artifact(run, "chains.html").read_text()
    assert conll_f1_of(page) == pytest.approx(metrics["conll_f1"])

    on_dev = {
        name: metrics[f"{name}_event_dev_score"] + metrics[f"{name}_entity_dev_score"]
        for name in ("pairs", "exact_gae", "confident_gae")
    }
    best = max(on_dev, key=on_dev.get)
    assert metrics[f"{best}_chosen"] == 1 and metrics[f"{best}_conll_f1"] == metrics["conll_f1"]
    with safe_open(store.artifact(run, "weights.safetensors"), "pt") as file:
        assert f'"pipeline":"{best}"' in file.metadata()["resolver"]

    found = resolve(test, model=run.run_id, given="ignore", topics="predicted").corpus
    sides = (chain_numbers(corpus.mentions("event")) for corpus in (test, found))
    assert score_labels(*sides).conll_f1 == pytest.approx(metrics["conll_f1"], abs=0.02)
    store.import_runs([other := record()])
    with pytest.raises(CoreflabError, match="only those of 10_resolve"):
        resolve(test, model=other.run_id)

    _, board, page = report_pages([run])
    assert len(page.tables) == 4 and "published" not in board.tables[0].markdown()
    assert board.tables[0].rows[0]["Events"] == f"{100 * metrics['conll_f1']:.1f}"

    assert Sweep.plan(study, **options).pending == []
    write_corpus(Corpus("other", test.documents[1:]), workspace.root / "other.jsonl")
    assert len(Sweep.plan(study, **options).pending) == 1
