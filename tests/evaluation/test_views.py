import codecs
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coreflab.corpus import Corpus, Document, Mention, load_corpus, write_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.masked.difficulty import describe_pairs, difficulty_metrics
from coreflab.evaluation.masked.files import load_result, read_response, save_result
from coreflab.evaluation.masked.task import masked_task
from coreflab.evaluation.masked.thresholds import best_f1, most_accurate
from coreflab.evaluation.masked.views import evaluate
from coreflab.models import baselines
from coreflab.models.scorers import InnerProduct, SameLabel

SCORES = st.lists(st.integers(-5, 5).map(float), min_size=1, max_size=12).map(np.array)


@pytest.fixture(scope="module")
def corpus():
    return load_corpus("sample")


@pytest.fixture(scope="module")
def task(corpus):
    return masked_task(corpus)


@pytest.fixture(scope="module")
def noisy(task):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(task.split.size, 8))[task.split.chains]
    return InnerProduct(vectors + rng.normal(scale=0.6, size=vectors.shape))


def changed(corpus, **values):
    return Corpus("changed", tuple(replace(d, **values) for d in corpus.documents))


@given(SCORES, SCORES)
def test_thresholds_are_as_good_as_any(links, non_links):
    def accuracy(t):
        return (links >= t).sum() + (non_links < t).sum()

    def f1(t):
        found = (links >= t).sum()
        return 2 * found / (found + 3 * (non_links >= t).sum() + len(links))

    assert accuracy(most_accurate(links, non_links)) == max(map(accuracy, range(-6, 7)))
    assert f1(best_f1(links, non_links, odds=3)) == pytest.approx(max(map(f1, range(-6, 7))))


def test_an_oracle_is_perfect_in_every_view(task):
    metrics = evaluate(InnerProduct(np.eye(task.split.size)[task.split.chains]), task).metrics
    for name in ("conll_f1", "conll_f1_hard", "conll_f1_graph", "auc", "ap_hard"):
        assert metrics[name] == pytest.approx(1)
    assert metrics["tp_span_distance_hard"] == metrics["link_span_distance_hard"]


def test_the_hard_view_exposes_topic_detection(task):
    result = evaluate(baselines.same_topic(task.split.topics), task)
    assert result.metrics["auc"] > 0.9
    assert result.metrics["auc_hard"] == 0.5
    assert result.metrics["false_positive_rate_other_lemma_hard"] == 1
    assert len(set(result.views["graph"].response)) == len(set(task.split.topics))


def test_thresholds_do_not_depend_on_the_test_part(task, noisy):
    test = task.split.test
    swapped = replace(test, links=test.topic_non_links, topic_non_links=test.links)
    one = evaluate(noisy, task).metrics
    other = evaluate(noisy, replace(task, split=replace(task.split, test=swapped))).metrics
    for name in ("threshold", "threshold_hard", "threshold_graph"):
        assert one[name] == other[name]
    assert other["auc_hard"] == pytest.approx(1 - one["auc_hard"])


def test_scores_that_are_not_finite_are_refused(task):
    with pytest.raises(CoreflabError, match="not all finite"):
        evaluate(InnerProduct(np.full((task.split.size, 2), np.nan)), task)


def test_saved_files_score_as_the_run_did_and_load_again(task, noisy, tmp_path, cli):
    result = evaluate(noisy, task)
    save_result(result, tmp_path)
    for suffix in ("", "_hard", "_graph"):
        files = (tmp_path / f"{side}{suffix}.conll" for side in ("key", "response"))
        scored = json.loads(cli("score", *files, "--json").stdout)
        assert scored["conll_f1"] == pytest.approx(result.metrics[f"conll_f1{suffix}"])

    params = {"split_fingerprint": task.split.fingerprint}
    loaded = load_result(task, params, result.metrics, tmp_path.joinpath)
    for view in result.views:
        test = loaded.paired_test(result, view)
        assert (test.difference, test.p_value) == (pytest.approx(0), 1)
    with pytest.raises(CoreflabError, match=r"another split \(split_seed=4\)"):
        load_result(task, {"split_seed": "4"}, result.metrics, tmp_path.joinpath)


def test_an_outside_response_is_evaluated_like_a_model(corpus, task, noisy, tmp_path):
    write_corpus(corpus, tmp_path / "gold.jsonl")
    gold = evaluate(read_response(tmp_path / "gold.jsonl", task), task)
    assert gold.metrics["conll_f1_graph"] == pytest.approx(1)
    test = gold.paired_test(evaluate(noisy, task), "graph")
    assert test.difference > 0 and test.p_value < 0.05 and test.unit == "topics"

    write_corpus(Corpus("part", corpus.documents[1:]), tmp_path / "part.jsonl")
    lacking = sum(m.kind == "event" for m in corpus.documents[0].mentions)
    with pytest.warns(CoreflabWarning, match=f"lacks {lacking} mentions"):
        read_response(tmp_path / "part.jsonl", task)
    write_corpus(changed(corpus, mentions=()), tmp_path / "none.jsonl")
    with pytest.raises(CoreflabError, match="none of the corpus's event mentions"):
        read_response(tmp_path / "none.jsonl", task)
    other_words = [replace(d, text=codecs.encode(d.text, "rot13")) for d in corpus.documents]
    write_corpus(Corpus("other", tuple(other_words)), tmp_path / "other.jsonl")
    with pytest.raises(CoreflabError, match="offsets and words"):
        read_response(tmp_path / "other.jsonl", task)


def test_difficulty_by_hand():
    def document(name, text, *spans):
        return Document(name, text, tuple(Mention((span,)) for span in spans))

    documents = document("a", "kitten sitting", (0, 6), (7, 14)), document("b", "kittens", (0, 7))
    pairs = describe_pairs(np.array([[0, 1], [0, 2], [1, 2]]), Corpus("c", documents).mentions())
    assert pairs["span_distance"].tolist() == [3, 1, 3]
    assert pairs["normalised_distance"].tolist() == pytest.approx([3 / 7, 1 / 7, 3 / 7])
    assert pairs["sentence_distance"].tolist() == [0, 7, 7]
    assert pairs["same_lemma"].tolist() == [False, True, False]

    decided = pairs.assign(link=[True, True, False], accepted=[False, True, True])
    metrics = difficulty_metrics(decided)
    assert (metrics["link_span_distance"], metrics["tp_span_distance"]) == (2, 1)
    assert (metrics["recall_near"], metrics["recall_same_lemma"]) == (0.5, 1)
    assert (metrics["recall_within"], metrics["false_positive_rate_across"]) == (0, 1)
    assert metrics["links_identical"] == 0 and "recall_identical" not in metrics


def test_missing_topics_are_predicted_unless_gold_ones_are_demanded(corpus):
    bare = changed(corpus, topic=None)
    assert 1 < len(set(masked_task(bare).split.topics)) < len(corpus.documents)
    assert set(masked_task(bare, topics="none").split.topics) == {0}
    with pytest.raises(CoreflabError, match="50 documents of changed have no topic"):
        masked_task(bare, topics="gold")


def test_predicted_topics_that_are_nearly_chains_are_broadened(real_data):
    with pytest.warns(CoreflabWarning, match="merged into"):
        split = masked_task(load_corpus(real_data("wec_eng_dev"), kind="event")).split
    assert split.size == 1250 and len(set(split.topics)) > 1
    assert np.equal(*split.topics[split.test.topic_non_links].T).all()


def test_a_corpus_without_the_needed_chains_says_what_is_missing(corpus, task):
    def keep(test):
        documents = (replace(d, mentions=tuple(map(test, d.mentions))) for d in corpus.documents)
        return Corpus("c", tuple(documents))

    with pytest.raises(CoreflabError, match=r"no event mentions with chains.*`kind: entity`"):
        masked_task(keep(lambda m: replace(m, kind="entity")))
    first = task.mentions[0].mention
    with pytest.warns(CoreflabWarning, match="1 event mentions of c have no chain"):
        fewer = masked_task(keep(lambda m: replace(m, chain=None) if m is first else m))
    assert fewer.split.size == task.split.size - 1


def test_ecbplus_gives_the_split_of_the_reference_runs(real_data):
    task = masked_task(load_corpus(real_data("ecbplus")))
    split = task.split
    assert split.size == 6833
    assert sum(len(p.links) for p in (split.train, split.validation, split.test)) == 27_986
    assert split.fingerprint == "1536d7632cdf9069"
    nothing = evaluate(SameLabel(np.arange(split.size)), task).metrics
    assert nothing["conll_f1_hard"] == pytest.approx(0.448, abs=0.01)
