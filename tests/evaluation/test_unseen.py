from dataclasses import replace

import numpy as np
import pytest

from coreflab.corpus import Corpus, chain_numbers, load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.predictions import Predictions
from coreflab.evaluation.unseen import evaluate, load_result, save_result, unseen_task
from coreflab.evaluation.unseen.scoring import Judge, lemma_chains, score_unseen
from coreflab.evaluation.unseen.task import split_unseen
from coreflab.models.scorers import PairScorer


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def ecbplus(real_data):
    real_data("ecbplus")
    return load_corpus("ecbplus")


def changed(corpus, change=None, **fields):
    documents = (replace(d, **fields, **(change(d) if change else {})) for d in corpus.documents)
    return Corpus(corpus.name, tuple(documents))


def parts(split):
    return split.train, split.dev, split.test


def test_the_corpus_split_is_kept(sample):
    split = split_unseen(sample)
    for name, part in zip(("train", "dev", "test"), parts(split), strict=True):
        assert part.documents == [d for d in sample.documents if d.split == name]
        assert split.mentions[part.rows] == part.mentions
    assert split.fingerprint == split_unseen(sample, seed=1).fingerprint
    assert split.fingerprint != split_unseen(sample, topics="none").fingerprint


def test_predicted_topics_read_neither_names_nor_gold_topics(sample):
    blind = changed(sample, lambda d: {"id": d.text, "topic": d.text}, coarse_topic=None)
    np.testing.assert_array_equal(split_unseen(blind).test.topics, split_unseen(sample).test.topics)


@pytest.mark.parametrize(("topics", "field"), [("gold", "topic"), ("coarse", "coarse_topic")])
def test_topics_from_the_corpus(sample, topics, field):
    test = split_unseen(sample, topics=topics).test
    labels = [getattr(item.document, field) for item in test.mentions]
    assert len(set(zip(labels, test.topics, strict=True))) == len(set(labels))
    assert len(set(test.topics)) == len(set(labels))
    with pytest.raises(CoreflabError, match=f"`{field}`.*topics: predicted"):
        split_unseen(changed(sample, **{field: None}), topics=topics)


@pytest.mark.parametrize(
    ("fields", "unit", "kept_whole"),
    [
        ({}, "coarse topics", "coarse_topic"),
        ({"coarse_topic": None}, "topics", "topic"),
        ({"coarse_topic": None, "topic": "all"}, "document clusters", "id"),
        ({"coarse_topic": None, "topic": None, "split": "dev"}, "document clusters", "id"),
    ],
)
def test_a_missing_split_is_made_from_the_seed(sample, fields, unit, kept_whole):
    corpus = changed(sample, **{"split": None, **fields})
    with pytest.warns(CoreflabWarning, match=rf"its \d+ {unit} with seed"):
        splits = [split_unseen(corpus, seed=seed) for seed in (0, 0, 1, 2, 3)]
    assert splits[0].fingerprint == splits[1].fingerprint
    assert len({split.fingerprint for split in splits}) > 1
    for split in splits:
        held = [{getattr(d, kept_whole) for d in part.documents} for part in parts(split)]
        assert sum(map(len, held)) == len(set().union(*held))
        assert len(split.mentions) == len(sample.mentions())
        assert all(part.key.max() + 1 < len(part.key) for part in parts(split))


def test_document_clusters_are_split_without_parting_a_chain(sample):
    corpus = changed(sample, split=None, topic=None, coarse_topic=None)
    with pytest.warns(CoreflabWarning, match=r"document clusters with seed 0\.$"):
        split = split_unseen(corpus)
    held = [{(m.mention.kind, m.mention.chain) for m in part.mentions} for part in parts(split)]
    assert sum(map(len, held)) == len(set().union(*held))


def test_a_missing_dev_part_comes_out_of_training(sample):
    corpus = changed(sample, lambda d: {"split": d.split.replace("dev", "train")})
    with pytest.warns(CoreflabWarning, match="train, dev were made"):
        split = split_unseen(corpus)
    assert {d.split for d in split.dev.documents} == {"train"}
    assert split.test.documents == split_unseen(sample).test.documents


def test_too_little_to_split(sample):
    with pytest.raises(CoreflabError, match="cannot be split"):
        split_unseen(changed(Corpus("two", sample.documents[:2]), split=None))


def test_unlabelled_mentions_are_left_out_aloud(sample):
    def without_chains(kinds):
        def unlabel(mention):
            return replace(mention, chain=None) if mention.kind in kinds else mention

        return changed(sample, lambda d: {"mentions": tuple(map(unlabel, d.mentions))})

    with pytest.warns(CoreflabWarning, match=f"{len(sample.mentions('entity'))} mentions"):
        test = split_unseen(without_chains({"entity"})).test
    assert not any(name.startswith("entity_") for name in score_unseen(test, test.key))
    with pytest.raises(CoreflabError, match="no mentions with chains"):
        split_unseen(without_chains({"entity", "event"}))


def test_the_kinds_are_scored_apart(sample):
    test = split_unseen(sample).test
    response, entities = test.key.copy(), test.of_kind("entity")
    response[entities] = np.arange(len(entities))  # all alone, under numbers that events use too
    metrics = score_unseen(test, response)
    assert metrics["conll_f1"] == metrics["conll_f1_no_singletons"] == pytest.approx(1)
    assert metrics["entity_muc_f1"] == metrics["entity_conll_f1_no_singletons"] == 0
    assert Judge(test, "bcub")(entities, response[entities]) == metrics["entity_bcub_f1"]
    assert Judge(test, "conll")(entities, response[entities]) == metrics["entity_conll_f1"]


def test_published_baselines_on_ecbplus(ecbplus):
    test = split_unseen(ecbplus, topics="kmeans").test
    assert (len(test.of_kind("event")), len(test.of_kind("entity"))) == (1780, 2055)
    alone = score_unseen(test, np.arange(len(test.mentions)))
    assert (alone["conll_f1"], alone["entity_conll_f1"]) == pytest.approx((0.388, 0.274), abs=1e-3)
    assert score_unseen(test, lemma_chains(test))["conll_f1"] == pytest.approx(0.765, abs=0.01)


class Oracle(PairScorer):
    """Gold links, with events on another scale than entities."""

    def __init__(self, task):
        self.chains = np.array(chain_numbers(task.mentions))
        self.offsets = np.array([10 * (item.mention.kind == "event") for item in task.mentions])

    def pairs(self, pairs):
        noise = np.random.default_rng(0).random(len(pairs)) / 100
        return np.equal(*self.chains[pairs].T) + self.offsets[pairs[:, 0]] + noise


def test_pair_scores_are_cut_for_each_kind_where_dev_is_best():
    task = unseen_task(load_corpus("sample"), topics="none")
    metrics = evaluate(Oracle(task), task).metrics
    assert 10 < metrics["threshold"] < 11.01 and 0 < metrics["entity_threshold"] < 1.01
    assert metrics["conll_f1"] == metrics["entity_conll_f1"] == pytest.approx(1)
    assert metrics["validation_conll_f1"] > 0.95


def test_chains_and_a_function_that_makes_them_give_one_result():
    task = unseen_task(load_corpus("sample"))
    by_function = evaluate(lemma_chains, task)
    labels = [f"chain {number}" for number in lemma_chains(task.scored)]
    assert evaluate(labels, task, validation=lemma_chains(task.dev)).metrics == by_function.metrics
    events = task.dev.of_kind("event")
    on_dev = score_labels(task.dev.key[events], lemma_chains(task.dev)[events])
    assert by_function.metrics["validation_conll_f1"] == on_dev.conll_f1
    assert by_function.summary().loc["event", "conll_f1"] == round(
        100 * score_unseen(task.scored, lemma_chains(task.scored))["conll_f1"], 1
    )
    with pytest.raises(CoreflabError, match="one label for each"):
        evaluate(labels[1:], task)


def test_a_result_comes_back_from_its_files_and_is_tested_against_another(tmp_path):
    task = unseen_task(load_corpus("sample"))
    result, perfect = evaluate(lemma_chains, task), evaluate(task.scored.key, task)
    save_result(result, tmp_path)
    result.predictions().save(tmp_path / "shared" / "run.npz", share_keys=True)
    params = {"split_fingerprint": task.split.fingerprint}
    for kept in (None, "predictions.npz", "shared/run.npz"):
        predictions = kept and Predictions.load(tmp_path / kept)
        loaded = load_result(task, params, result.metrics, tmp_path.joinpath, predictions)
        assert loaded.response.tolist() == result.response.tolist()
    test = perfect.paired_test(loaded, "entity")
    assert test.difference == pytest.approx(1 - result.metrics["entity_conll_f1"])
    assert test.p_value < 0.05
    with pytest.raises(CoreflabError, match="another split"):
        load_result(task, {}, {}, tmp_path.joinpath)
    (tmp_path / "predictions.npz").write_bytes(b"PK cut short")
    with pytest.raises(CoreflabError, match="Cannot read the predictions"):
        Predictions.load(tmp_path / "predictions.npz")
