"""The paper's study, executed through its notebook on the sample, with toy embeddings."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.test.utils import datapath
from safetensors.numpy import load_file

from browser_pages import conll_f1_of
from coreflab.arrays import renumbered
from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.responses.scoring import score_response
from coreflab.evaluation.unseen.scoring import Judge, lemma_chains, score_unseen
from coreflab.features.contextual import mention_features
from coreflab.features.embeddings.families import embed_mentions
from coreflab.features.lexical import narrow_to_heads
from coreflab.models.joint import (
    JointModel,
    Schedule,
    joint_inputs,
    resolve,
    resolver_chains,
    train_joint,
)
from coreflab.parameters import JointParameters
from coreflab.reports import leaderboard
from coreflab.reports.embedding_paper.published import (
    GROUPS,
    MOST_EPOCHS,
    PATIENCE,
    Model,
    paper_name,
)
from coreflab.studies.study import read_study
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store, load_run
from made_runs import scored
from tiny_encoders import WIDTH, save_encoder
from toy_embeddings import write_elmo
from written_parses import write_parser

STUDIES = Path(__file__).parents[2] / "params" / "ecb"
PAPER = read_study(STUDIES / "embedding_ablations_paper.yaml")
SIXTEEN = [run for run in PAPER if run.model == "joint" and run.seed == 0]
PUBLISHED = {model for group in GROUPS.values() for model in group.values()}

RECORD = """conll_f1 entity_conll_f1 muc_f1 entity_muc_f1 conll_f1_no_singletons conll_f1_low
    entity_conll_f1_high inference_seconds inference_peak_ram_mb peak_ram_mb trainable_parameters"""
JOINT_RECORD = """train_seconds train_cpu_seconds train_peak_ram_mb features_seconds epoch_seconds
    epochs_to_converge event_best_epoch entity_dev_score threshold_pass_4 static_coverage model_mb
    lemma_p_value entity_lemma_difference loss"""


def as_published(run):
    encoder = "ELMo" if run.encoder == "elmo" else run.encoder and paper_name(run.encoder)
    static = run.static and paper_name(run.static.replace("train:word2vec", "word2vec-trained"))
    return Model(static, encoder, run.characters)


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    """For each embedding of the paper, a small one in its file format, and that one's width."""
    folder = tmp_path_factory.mktemp("toys")
    return {
        None: (None, 0),
        "elmo": (f"elmo:{write_elmo(folder / 'toy')}", 8),
        "google-bert/bert-large-uncased": (save_encoder("bert", folder / "bert"), WIDTH),
        "openai-community/gpt2": (save_encoder("gpt2", folder / "gpt2"), WIDTH),
        "glove-wiki-gigaword-300": (datapath("test_glove.txt"), 50),
        "word2vec-google-news-300": (datapath("euclidean_vectors.bin"), 10),
        "wiki-news-300d-1M.vec": (datapath("lee_fasttext.vec"), 10),
    }


def test_the_studies_hold_the_papers_models():
    assert len(PUBLISHED) == len(SIXTEEN) == 16
    assert {as_published(run) for run in SIXTEEN} == PUBLISHED
    authors = Schedule(batch_size=8, thresholds=[0.5, 0.6])
    for run in SIXTEEN:
        assert Schedule(**run.schedule()) == authors
        assert (run.train_entity_start, run.entity_start) == ("gold", "resolver")
        assert run.encoder_scale == (0.01 if as_published(run).contextual == "GPT-2" else 1)
    replications = read_study(STUDIES / "embedding_replications.yaml")
    in_batches_of_8 = [run.model_copy(update={"batch_size": 8}) for run in replications]
    assert [run in SIXTEEN for run in in_batches_of_8] == [True, True]
    cpu = read_study(STUDIES / "embedding_ablations_cpu.yaml")
    joint = [run for run in cpu if run.model == "joint" and run.joint and run.epochs == 8]
    ablations = Counter(as_published(run) for run in joint if not run.disjoint)
    assert [run.seed for run in joint if run.disjoint] == [0, 1, 2]
    assert {run.score_on for run in read_study(STUDIES / "joint_departures.yaml")} == {"dev"}
    assert ablations == dict.fromkeys(PUBLISHED, 3)
    converging = read_study(STUDIES / "embedding_convergence.yaml")
    assert {(run.epochs, run.patience) for run in converging} == {(MOST_EPOCHS, PATIENCE)}
    assert all(run.model_copy(update={"epochs": 8, "patience": 2}) in joint for run in converging)


@pytest.mark.filterwarnings("ignore:.*of the mentions' distinct words")
@pytest.mark.parametrize("run", SIXTEEN, ids=lambda run: as_published(run).label)
def test_each_of_the_papers_models_trains_and_resolves(run, toys):
    (encoder, contextual), (table, static) = toys[run.encoder], toys[run.static]
    split = JointParameters(topics="gold", topic_limit=1).split(load_corpus("sample"))
    vectors = embed_mentions(split.mentions, contextual=encoder, static=table)
    model = JointModel(*vectors.widths, characters=run.characters, width=8)
    inputs = 3 * (contextual + 5 * (static + 50 * run.characters)) + 200
    assert model.event.first.in_features == inputs

    train, dev, test = (
        joint_inputs(part.mentions, part.topics, vectors[part.rows])
        for part in (split.train, split.dev, split.test)
    )
    schedule = Schedule(**run.schedule() | {"epochs": 1, "batch_size": 512})
    untrained = model.event.first.weight.clone()
    history = train_joint(model, train, split.train.key, dev, Judge(split.dev), schedule=schedule)
    assert not model.event.first.weight.equal(untrained)
    metrics = score_unseen(split.test, resolve(model, test, history.thresholds))
    # One epoch on toy vectors merges next to nothing, so these are the starting chains' scores.
    scores = metrics["conll_f1"], metrics["entity_conll_f1"]
    assert scores == pytest.approx((0.364, 0.345), abs=0.02) and metrics["entity_muc_f1"] > 0


def test_the_encoders_layers_and_scale(toys):
    mentions, (bert, _) = (
        load_corpus("sample").mentions()[:9],
        toys["google-bert/bert-large-uncased"],
    )
    last, scaled, mean = (
        embed_mentions(mentions, contextual=bert, static=None, **options).contextual
        for options in ({}, {"encoder_scale": 0.01}, {"encoder_layers": "mean4"})
    )
    layers = np.split(mention_features(narrow_to_heads(mentions), bert, layers="last4"), 4, axis=1)
    np.testing.assert_allclose(scaled, last / 100, rtol=1e-5)
    np.testing.assert_allclose(mean, sum(layers) / 4, atol=1e-5)


def test_a_value_that_changes_nothing_leaves_the_runs_key_alone():
    bare = {"encoder": None, "static": None}
    spelled_out = {"roles": "nearest", "heads": "last_word", "disjoint": False, "parser": "unused"}
    usual = JointParameters(**bare).logged()
    assert JointParameters(**bare, **spelled_out, encoder_scale=0.01).logged() == usual
    assert not usual.keys() & {*spelled_out, "encoder_scale", "encoder_layers"}
    assert JointParameters(profile="paper").entity_start != "gold"
    for values, cause in (
        ({"roles": "parse", "language": "nl"}, "for English"),
        (bare | {"characters": False, "disjoint": True}, "needs `encoder`"),
    ):
        with pytest.raises(CoreflabError, match=cause):
            JointParameters.checked(values)


def test_what_the_notebook_logs(workspace, toys):
    shutil.copy(datapath("lee_fasttext.vec"), "news.vec")
    Path("study.yaml").write_text(
        f"defaults: {{encoder: '{toys['elmo'][0]}', static: news.vec, epochs: 2}}\n"
        "runs: [{notebook: 07_embedding_ablations, grid: {model: [joint, lemma]}}]"
    )
    sweep = Sweep.plan(Path("study.yaml"), force=True)
    assert [failure.error for failure in sweep.run()] == []
    joint, lemma = (sweep.done[job.key] for job in sweep.jobs)

    split = JointParameters().split(load_corpus("sample"))
    expected = score_unseen(split.test, lemma_chains(split.test))
    assert {name: lemma.metrics[name] for name in expected} == pytest.approx(expected)
    assert not {"encoder", "static", "epochs"} & lemma.params.keys()
    for run in (joint, lemma):
        assert set(RECORD.split()) <= run.metrics.keys()
        assert run.params["protocol"] == "unseen"
        assert run.params["split_fingerprint"] == split.fingerprint
        files = (Store().artifact(run, f"{side}.jsonl") for side in ("key", "response"))
        rescored = score_response(*files).by_kind
        assert rescored["event"].conll_f1 == pytest.approx(run.metrics["conll_f1"])
        assert rescored["entity"].conll_f1 == pytest.approx(run.metrics["entity_conll_f1"])
        page = Store().artifact(run, "chains.html").read_text(encoding="utf-8")
        assert conll_f1_of(page) == pytest.approx(run.metrics["conll_f1"])
        assert conll_f1_of(page, events=False) == pytest.approx(run.metrics["entity_conll_f1"])

    loaded = load_run(joint.run_id).predictions().views["event"]
    assert score_labels(loaded.key, loaded.response).conll_f1 == joint.metrics["conll_f1"]
    assert lemma.metrics["conll_f1"] == pytest.approx(0.503, abs=0.005)
    assert joint.metrics["conll_f1"] == pytest.approx(0.38, abs=0.05)
    metrics, inputs = joint.metrics, 3 * (8 + 5 * 60) + 200
    assert set(JOINT_RECORD.split()) <= metrics.keys()
    assert (joint.params["encoder"], joint.params["static"]) == ("elmo:toy", "news.vec")
    assert metrics["scorer_parameters"] == (inputs + 1) * 64 + 65 * 64 + 65
    assert metrics["lemma_difference"] == pytest.approx(metrics["conll_f1"] - expected["conll_f1"])
    assert len(Store().client.get_metric_history(joint.run_id, "loss")) == 2
    weights = load_file(Store().artifact(joint, "weights.safetensors"))
    assert sum(tensor.size for tensor in weights.values()) == metrics["trainable_parameters"]
    assert pd.read_csv(Store().artifact(joint, "pairs.csv"))["score"].between(0, 1).all()

    shown = leaderboard.scores(scored([joint, lemma])).rows
    (row,) = (r for r in shown if r["Model"] == "Joint (news.vec + elmo:toy + chars), epochs=2")
    assert row["Events"] == f"{100 * metrics['conll_f1']:.1f}"


def test_a_parse_and_the_resolvers_chains_reach_the_model(workspace):
    parser = write_parser(workspace.root / "toy")
    Path("study.yaml").write_text(
        "defaults: {encoder: null, static: null, epochs: 1, topic_limit: 1, score_on: dev}\n"
        f"runs: [{{notebook: 07_embedding_ablations, parser: '{parser}', roles: parse, "
        "heads: parse, entity_start: resolver, disjoint: true, thresholds: [0.9999999]}]"
    )
    sweep = Sweep.plan(Path("study.yaml"), force=True)
    assert [failure.error for failure in sweep.run()] == []
    (run,) = (sweep.done[job.key] for job in sweep.jobs)
    assert run.params["parser"] == "en_toy-1.0" and "code" not in run.params
    assert {"parser_revision", "resolver_revision"} <= run.params.keys()
    assert run.metrics["scorer_parameters"] == (3 * 50 + 1) * 64 + 65 * 64 + 65

    # Nothing merges at that threshold, so the entities' chains are those that they started from.
    dev = JointParameters(topic_limit=1).split(load_corpus("sample")).dev
    start = resolver_chains(dev.mentions, None, revision=run.params["resolver_revision"])
    predicted = Store().predictions(run).views["entity"].response
    assert np.array_equal(renumbered(predicted), renumbered(start[dev.of_kind("entity")]))
    assert len(set(predicted)) < len(predicted)
