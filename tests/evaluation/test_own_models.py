"""A model that takes mentions: on dev, on another corpus, on predicted mentions, and analysed."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from scorch import scores as scorch

from coreflab.corpus import Corpus, Document, Mention, load_corpus, write_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.predictions import Predictions
from coreflab.evaluation.unseen import (
    UnseenTask,
    evaluate,
    lemma_chains,
    load_result,
    read_response,
    save_result,
    score_unseen,
    unseen_task,
    validation_score,
    whole_part,
)
from coreflab.evaluation.unseen.detected import with_found_mentions
from coreflab.evaluation.unseen.task import UnseenSplit
from coreflab.features import contextual
from coreflab.features.lexical import head_lemmas
from coreflab.models.weights import load_weights, save_weights
from coreflab.parameters import JointParameters, UnseenModelParameters
from coreflab.parameters.cells import Cell
from coreflab.reports.notebook import errors
from own_models import Lengths, SameLemma
from tiny_encoders import save_encoder


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


@pytest.fixture
def task(sample):
    return unseen_task(sample)


def only(corpus, split, name):
    return Corpus(name, tuple(d for d in corpus.documents if d.split == split))


def test_the_lemma_rule_as_a_model_makes_the_rules_chains_and_is_shown_no_label(task):
    model = SameLemma()
    assert evaluate(model, task).response.tolist() == lemma_chains(task.scored).tolist()
    documents = {item.document for item in model.shown}
    assert {(d.topic, d.coarse_topic) for d in documents} == {(None, None)}
    mentions = [*(m for d in documents for m in d.mentions), *(i.mention for i in model.shown)]
    assert {(m.chain, m.type) for m in mentions} == {(None, None)}


def test_the_dev_score_reads_only_dev_and_the_test_part_is_not_scored_in_a_loop_unnoticed(task):
    model = SameLemma()
    score = validation_score(model, task)
    assert {item.document.id for item in model.shown} <= {d.id for d in task.dev.documents}
    metrics = evaluate(model, task).metrics
    on_dev = metrics["validation_conll_f1"], metrics["validation_entity_conll_f1"]
    assert score == pytest.approx(np.mean(on_dev))
    evaluate(model, task)
    with pytest.warns(CoreflabWarning, match="validation_score"):
        evaluate(model, task)


@pytest.mark.parametrize("name", ["train", "dev", "test"])
def test_labelled_pairs_are_positions_in_their_own_part(task, name):
    part = getattr(task.split, name)
    expected = {
        (i, j): one.mention.chain == other.mention.chain
        for (i, one), (j, other) in combinations(enumerate(part.mentions), 2)
        if one.mention.kind == other.mention.kind and part.topics[i] == part.topics[j]
    }
    pairs, is_link = part.labelled_pairs()
    assert dict(zip(map(tuple, pairs.tolist()), is_link.tolist(), strict=True)) == expected
    fewer, is_kept_link = part.labelled_pairs(non_links_per_link=2)
    assert is_kept_link.sum() == is_link.sum() and len(fewer) == 3 * is_link.sum()


def test_a_torch_model_is_scored_without_dropout_and_comes_back_whole_from_its_file(task, tmp_path):
    torch.manual_seed(0)
    model = Lengths()
    model.scores(task.train.mentions)  # which moves the running means
    result = evaluate(model, task)
    assert model.training
    save_weights(model, tmp_path / "weights.safetensors")
    load_weights(other := Lengths(), tmp_path / "weights.safetensors")
    assert other.thresholds == model.thresholds
    assert evaluate(other, task).pairs.equals(result.pairs)


@pytest.mark.parametrize(
    ("scores", "said"),
    [(np.zeros(3), "a row and a column for each"), (None, "not all finite")],
)
def test_scores_that_are_no_square_of_numbers_are_refused(task, scores, said):
    model = SameLemma()
    model.scores = lambda m: np.full((len(m), len(m)), np.nan) if scores is None else scores
    with pytest.raises(CoreflabError, match=said):
        evaluate(model, task)


def test_a_search_and_its_runs_encode_each_sentence_once(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path))
    save_encoder("bert", encoder := tmp_path / "encoder")
    encode, encoded = contextual._encode_spans, []

    def counted(wanted, reader):
        encoded.extend(wanted)
        return encode(wanted, reader)

    monkeypatch.setattr(contextual, "_encode_spans", counted)
    unseen_task(sample, tuning=True).vectors(str(encoder))
    vectors = (task := unseen_task(sample)).vectors(str(encoder))
    vectors(task.scored.unlabelled_mentions)
    assert sorted(encoded) == sorted({item.sentence for item in task.mentions})

    files = sorted(tmp_path.rglob("*.npz"))
    afresh = contextual.MentionVectors(str(encoder))
    some = task.dev.mentions[:9]
    np.testing.assert_allclose(afresh(some), vectors(some), atol=1e-4)
    assert afresh.width == vectors.width and sorted(tmp_path.rglob("*.npz")) == files


def test_a_test_corpus_takes_the_place_of_the_test_part_less_what_was_trained_on(sample, task):
    own = evaluate(SameLemma(), task)
    with pytest.warns(CoreflabWarning, match="are in training or dev, and are not scored"):
        transfer = unseen_task(sample, test_corpus=replace(sample, name="other"))
    assert evaluate(SameLemma(), transfer).metrics == own.metrics
    assert transfer.split.fingerprint != task.split.fingerprint
    assert transfer.mentions[transfer.scored.rows] == transfer.scored.mentions
    trial = unseen_task(sample, test_corpus=only(sample, "test", "other"), tuning=True)
    assert trial.split.fingerprint == unseen_task(sample, tuning=True).split.fingerprint


def test_a_run_logs_its_test_corpus_by_name_and_content(sample, tmp_path):
    write_corpus(only(sample, "test", "other"), path := tmp_path / "other.jsonl")
    logged = JointParameters.checked({"model": "lemma", "test_corpus": str(path)}).logged()
    assert logged["test_corpus"] == "other"
    assert logged["test_corpus_fingerprint"] == load_corpus(path).fingerprint
    for values in ({"test_language": "nl"}, {"test_corpus": "other", "score_on": "dev"}):
        with pytest.raises(CoreflabError, match="test_corpus"):
            UnseenModelParameters.checked({"model": "mine", **values})


@pytest.mark.parametrize("topics", ["none", "coarse"])
def test_dev_is_grouped_as_the_test_part_is_and_older_runs_still_open(sample, task, topics):
    grouped = unseen_task(sample, topics=topics, tuning=True)
    coarse = {document.coarse_topic for document in grouped.dev.documents}
    assert len(set(grouped.scored.topics)) == (1 if topics == "none" else len(coarse))
    assert len(set(grouped.scored.topics)) < len(set(task.dev.topics))

    new = unseen_task(sample, topics=topics)
    old = UnseenSplit(task.train, task.dev, new.scored)
    result = evaluate(lemma_chains, UnseenTask(old, old.test))
    params = {"topics": topics, "split_fingerprint": old.fingerprint}

    def no_file(name):
        raise CoreflabError(name)

    loaded = load_result(new, params, {}, no_file, result.predictions())
    assert loaded.response.tolist() == result.response.tolist()


TEXT = "the old mill burnt down and the mill fire spread"
MILL, LONG_MILL, MILL_AGAIN, FIRE, THE = (8, 12), (0, 12), (32, 36), (37, 41), (28, 31)


def test_predicted_mentions_are_scored_by_span_and_by_head():
    key = (
        Mention((MILL,), chain="a"),
        Mention((MILL_AGAIN,), chain="a"),
        Mention((FIRE,), chain="b"),
    )
    part = whole_part(Corpus("c", (Document("d", TEXT, key),)))
    found = [
        Mention((LONG_MILL,)),
        Mention((MILL_AGAIN,)),
        Mention((THE,)),
        Mention((FIRE,), "event"),
    ]
    detected = with_found_mentions(part, {"d": found})
    assert len(detected.mentions) == 3  # the key has no events, so it cannot judge one
    metrics = score_unseen(detected, np.array([0, 0, 1]))
    assert metrics["detector_entity_recall"] == metrics["detector_entity_precision"] == 1 / 3
    assert metrics["detector_entity_f1_heads"] == pytest.approx(2 / 3)
    for name, first in (("entity_conll_f1", LONG_MILL), ("entity_conll_f1_heads", MILL)):
        sides = [{MILL, MILL_AGAIN}, {FIRE}], [{first, MILL_AGAIN}, {THE}]
        assert metrics[name] == pytest.approx(scorch.conll2012(*sides))


def test_a_run_on_the_shipped_detectors_mentions_comes_back_from_its_files(sample, tmp_path):
    task = unseen_task(sample, mentions="predicted", topic_limit=1)
    assert task.train.detection is None and task.dev.detection and task.scored.detection
    assert task.split.fingerprint != unseen_task(sample, topic_limit=1).split.fingerprint
    result = evaluate(SameLemma(), task)
    assert result.metrics["detector_recall_heads"] > 0.7
    assert result.metrics["entity_conll_f1"] < result.metrics["entity_conll_f1_heads"]
    by_heads = score_overlap(result.predictions().views["entity_heads"].overlap())
    assert by_heads.conll_f1 == result.metrics["entity_conll_f1_heads"]
    save_result(result, tmp_path)
    params = {"split_fingerprint": task.split.fingerprint}
    for predictions in (None, Predictions.load(tmp_path / "predictions.npz")):
        loaded = load_result(task, params, result.metrics, tmp_path.joinpath, predictions)
        assert loaded.pairs.equals(result.pairs)
    with pytest.raises(CoreflabError, match="none ships for the language 'de'"):
        unseen_task(sample, mentions="predicted", language="de")


def test_the_pairs_and_the_rates_of_links_agree_with_a_count_of_all_pairs(task):
    torch.manual_seed(0)
    result, part = evaluate(Lengths(), task), task.scored
    lemmas, rows = head_lemmas(part.mentions), part.of_kind("event").tolist()
    links, accepted = (
        {(i, j) for i, j in combinations(rows, 2) if side[i] == side[j]}
        for side in (result.key, result.response)
    )
    wrong = result.pairs.query("view == 'event' and link != accepted")[["left", "right"]]
    assert set(map(tuple, (wrong - part.rows.start).to_numpy().tolist())) == links ^ accepted
    sorts = {
        "same_lemma": lambda i, j: lemmas[i] == lemmas[j],
        "other_lemma": lambda i, j: lemmas[i] != lemmas[j],
        "across": lambda i, j: part.mentions[i].document is not part.mentions[j].document,
    }
    for name, is_of_sort in sorts.items():
        right, in_key, in_response = (
            sum(is_of_sort(*pair) for pair in pairs)
            for pairs in (links & accepted, links, accepted)
        )
        assert result.metrics[f"link_recall_{name}"] == right / in_key
        assert result.metrics[f"link_precision_{name}"] == right / in_response

    events = {"model": result.pairs.query("view == 'event'")}
    by_kind = errors.by_mention(events, task.mentions, lambda item: item.mention.kind)
    counts = by_kind.loc[("event", "model"), ["links", "missed", "false"]].tolist()
    assert counts == [len(links), len(links - accepted), len(accepted - links)]
    lemma = evaluate(lemma_chains, task).pairs.query("view == 'event'")
    by_lemma = {(i, j) for i, j in combinations(rows, 2) if lemma_chains_agree(part, i, j, lemmas)}
    only_mine = errors.wrong_in_only(events["model"], lemma)
    assert len(only_mine) == len((links ^ accepted) - (links ^ by_lemma))


def lemma_chains_agree(part, i, j, lemmas):
    return lemmas[i] == lemmas[j] and part.topics[i] == part.topics[j]


def test_links_inside_documents_and_across_them_are_scored_apart(task):
    part = task.scored
    documents = [item.document.id for item in part.mentions]
    cut = [f"{document} {chain}" for document, chain in zip(documents, part.key, strict=True)]
    metrics = evaluate(cut, task).metrics
    assert metrics["conll_f1_within"] == pytest.approx(1) and metrics["conll_f1_across"] < 0.5
    assert (metrics["link_recall_within"], metrics["link_recall_across"]) == (1, 0)

    firsts = [part.key[n] if cut.index(cut[n]) == n else -1 - n for n in range(len(cut))]
    metrics = evaluate(firsts, task).metrics
    assert metrics["conll_f1_across"] == pytest.approx(1) and metrics["conll_f1_within"] < 0.7


def test_a_label_that_both_kinds_have_links_no_event_to_an_entity(task):
    pairs = evaluate(lambda part: part.topics, task).pairs
    kinds = np.array([item.mention.kind for item in task.mentions])
    assert len(pairs) and (kinds[pairs["left"]] == kinds[pairs["right"]]).all()


def test_a_users_parameter_may_resemble_one_that_came_later():
    cell = Cell('model = "mine"\nn_mentions = 3')
    assert UnseenModelParameters.own_values(cell)["n_mentions"] == 3


def test_an_outside_systems_file_is_read_as_chains_of_the_part(task, tmp_path):
    save_result(result := evaluate(lemma_chains, task), tmp_path)
    chains = read_response(tmp_path / "response.jsonl", task, "entity")
    assert evaluate(chains, task).metrics["entity_conll_f1"] == result.metrics["entity_conll_f1"]
