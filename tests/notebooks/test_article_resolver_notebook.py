"""13_article_resolver on the sample: what it logs, its page of the report, and its saved model."""

import pytest

from coreflab.corpus import chain_numbers, load_corpus, write_corpus
from coreflab.corpus.documents import Corpus
from coreflab.evaluation.metrics import score_labels
from coreflab.reports.build import report_pages
from coreflab.resolve import resolve
from coreflab.sweeps.sweep import Sweep
from coreflab.tracking import Store

STUDY = """runs:
  - notebook: 13_article_resolver
    depth: 3
    detector_epochs: 4
    ranker_epochs: 4
    whole_texts: texts.jsonl
    transfer: other.jsonl
    ablations: [pair_features, story_names, conflicts, small_stories]
"""


def test_a_run_is_logged_reported_and_its_weights_give_its_scores(workspace):
    sample = load_corpus("sample").documents
    test = Corpus("other", tuple(d for d in sample if d.split == "test"))
    train, dev = ([d for d in sample if d.split == split][:5] for split in ("train", "dev"))
    write_corpus(test, workspace.root / "other.jsonl")
    write_corpus(Corpus("texts", (*train, *dev)), workspace.root / "texts.jsonl")
    (study := workspace.root / "study.yaml").write_text(STUDY)
    assert Sweep.plan(study, overrides={}, only={}, reference=False, force=False).run() == []
    (run,) = Store().runs()
    metrics = run.metrics
    assert metrics["entity_conll_f1"] > metrics["lemma_entity_conll_f1"]
    assert metrics["doubled_conll_f1"] == metrics["conll_f1"]
    assert metrics["doubled_stories"] == metrics["stories"] and metrics["detector_f1"] > 0.5
    assert metrics["without_nothing_conll_f1"] == metrics["validation_conll_f1"]
    assert metrics["without_nothing_inside_1_given_conll_f1"] == metrics["inside_1_given_conll_f1"]
    ablated = ("nothing", "pair_features", "story_names", "conflicts", "small_stories")
    assert len({metrics[f"without_{idea}_conll_f1"] for idea in ablated}) > 1

    found = resolve(test, model=run.run_id, given="ignore", topics="predicted").corpus
    sides = (chain_numbers(corpus.mentions("entity")) for corpus in (test, found))
    assert score_labels(*sides).conll_f1 == pytest.approx(metrics["transfer_1_entity_conll_f1"])

    page = report_pages([run])[-1]
    assert len(page.tables) == 5 and len(page.plots) == 1 and len(page.tables[-1].rows) == 5
    assert page.tables[0].rows[0]["Events"] == f"{100 * metrics['conll_f1']:.1f}"
