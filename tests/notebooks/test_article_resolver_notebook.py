"""13_article_resolver on the sample: what it logs, its page of the report, and its saved model."""

import shutil

import pytest

from coreflab.corpus import chain_numbers, load_corpus, write_corpus
from coreflab.corpus.documents import Corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels
from coreflab.parameters import ArticleResolverParameters
from coreflab.reports.build import report_pages
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store

STUDY = """runs:
  - notebook: 13_article_resolver
    depth: 3
    detector_epochs: 4
    ranker_epochs: 4
    tuned_layers: 1
    tuning_epochs: 2
    story_texts: texts.jsonl
    whole_texts: texts.jsonl
    transfer: other.jsonl
    ablations: [pair_features, story_names, conflicts, tuned_layers, story_texts]
"""
SCORING = """runs:
  - notebook: 13_article_resolver
    weights: mine.safetensors
    whole_texts: texts.jsonl
    transfer: other.jsonl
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
    ablated = (
        "nothing",
        "pair_features",
        "story_names",
        "conflicts",
        "tuned_layers",
        "story_texts",
    )
    assert len({metrics[f"without_{idea}_conll_f1"] for idea in ablated}) > 1

    found = resolve(test, model=run.run_id, given="ignore", topics="predicted").corpus
    sides = (chain_numbers(corpus.mentions("entity")) for corpus in (test, found))
    assert score_labels(*sides).conll_f1 == pytest.approx(metrics["transfer_1_entity_conll_f1"])

    page = report_pages(Store().frame())[-1]
    assert len(page.tables) == 5 and len(page.plots) == 1 and len(page.tables[-1].rows) == 6
    assert page.tables[0].rows[0]["Events"] == f"{100 * metrics['conll_f1']:.1f}"

    shutil.copy(Store().artifact(run, "weights.safetensors"), workspace.root / "mine.safetensors")
    study.write_text(SCORING)
    assert Sweep.plan(study, overrides={}, only={}, reference=False, force=False).run() == []
    (scoring,) = (record for record in Store().runs() if "weights" in record.params)
    assert "ranker_epochs" not in scoring.params and "train_seconds" not in scoring.metrics
    scores = {name for name in scoring.metrics if not name.endswith(("_seconds", "_mb"))}
    assert {"conll_f1", "event_threshold", "plain_conll_f1", "transfer_1_conll_f1"} <= scores
    assert {n: scoring.metrics[n] for n in scores} == pytest.approx({n: metrics[n] for n in scores})

    pages = {page.path.rpartition("/")[2]: page for page in report_pages(Store().frame())}
    across, board = (pages[name].tables[0] for name in ("article_resolver", "leaderboard_unseen"))
    models = {row["Model"] for row in across.rows}
    assert len(models) == 2 and "Resolver (mine), as stored" in models
    assert {row["Model"] for row in board.rows} == models


def test_stored_weights_are_known_by_their_content_and_bring_their_language(workspace):
    def logged(**values):
        return ArticleResolverParameters.checked(values).logged()

    assert not {"weights", "weights_revision"} & logged().keys()
    shutil.copy(WEIGHTS / "english_fast.safetensors", "mine.safetensors")
    shipped, mine = logged(weights="english_fast"), logged(weights="mine.safetensors")
    assert mine == shipped | {"weights": "mine"}
    shutil.copy(WEIGHTS / "dutch.safetensors", "mine.safetensors")
    dutch = logged(weights="mine.safetensors")
    assert dutch["weights_revision"] != mine["weights_revision"]
    assert (mine["resolver_language"], dutch["resolver_language"]) == ("en", "nl")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"weights": "english", "ablations": "all"}, "`ablations` is for training"),
        ({"weights": "english", "linker_epochs": 1}, "`linker_epochs` is for training"),
        ({"tuned_layers": 0, "ablations": "all"}, "`features` needs `tuned_layers`"),
        ({"weights": "englsh"}, "one of english, english_fast, dutch"),
        (
            {"weights": str(WEIGHTS / "version1-fast.safetensors")},
            "no resolver of format version 2",
        ),
    ],
)
def test_what_cannot_be_scored_is_refused(values, message):
    with pytest.raises(CoreflabError, match=message):
        ArticleResolverParameters.checked(values).logged()
