"""Graph models on top of a pair model, with its confident links or with some true ones."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from coreflab.clustering.chains import components
from coreflab.corpus import load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.unseen import evaluate, given_links, unseen_task
from coreflab.evaluation.unseen.given_links import NO_LINKS, SYSTEMS, EventGraph
from coreflab.evaluation.unseen.graph_experiments import score_confident_links, score_known_links
from coreflab.models.scorers import MentionScorer
from coreflab.reports.graph_experiments import graph_tables


def letters(mentions):
    hasher = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 3), n_features=64)
    return hasher.transform([item.text for item in mentions]).toarray()


class Spelling(MentionScorer):
    """Logits, on a scale that differs from block to block."""

    def __init__(self, threshold=None):
        self.shown, self.threshold = [], threshold

    def scores(self, mentions):
        self.shown += mentions
        return 10 * letters(mentions) @ letters(mentions).T - len(mentions) / 10


@pytest.fixture(scope="module")
def sample():
    return load_corpus("sample")


@pytest.fixture
def task(sample):
    return unseen_task(sample, topics="gold")


@pytest.fixture
def untrained(monkeypatch):
    """The autoencoders keep their first weights, where the test is not about them."""
    for name in ("train_autoencoder", "train_chain_autoencoder"):
        monkeypatch.setattr(given_links, name, lambda *_, **__: None)


def graph(part, seed=0):
    return EventGraph(part, Spelling(), letters, hide="links", seed=seed)


def test_the_baseline_is_the_models_own_result_and_each_event_is_scored_once(task):
    metrics = score_confident_links(model := Spelling(), task, letters, percents=[50])
    own = evaluate(Spelling(), task).metrics["conll_f1"]
    assert metrics["confident_pairs_conll_f1"] == pytest.approx(own)
    for system in ("propagated", "gae", "chain_gae"):
        lead = metrics[f"confident_{system}_conll_f1"] - own
        assert metrics[f"confident_{system}_difference"] == pytest.approx(lead)
    assert len(model.shown) == len(task.dev.of_kind("event")) + len(task.scored.of_kind("event"))
    assert {item.mention.chain for item in model.shown} == {None}
    (table,) = graph_tables(metrics)
    assert [row["Links given"] for row in table.rows] == ["-", "50%", "50%", "50%"]


def test_no_system_reads_the_labels_of_the_part_that_it_resolves(sample, task, untrained):
    def alone(document):
        mentions = [replace(m, chain=f"{document.id} {n}") for n, m in enumerate(document.mentions)]
        return replace(document, mentions=tuple(mentions))

    documents = tuple(alone(d) if d.split == "test" else d for d in sample.documents)
    relabelled = unseen_task(replace(sample, documents=documents), topics="gold")
    dev, responses = graph(task.dev), []
    for scored in (graph(task.scored), graph(relabelled.scored)):
        links = scored.surest_links(scored.resolve(dev.tune("pairs", NO_LINKS), NO_LINKS), 0.5)
        responses.append([scored.resolve(dev.tune(s, dev.true_links(0.2)), links) for s in SYSTEMS])
    np.testing.assert_array_equal(*responses)


def test_on_dev_no_system_loses_to_the_model_whose_links_it_may_keep(sample, untrained):
    metrics = score_confident_links(Spelling(), unseen_task(sample, score_on="dev"), letters)
    assert min(value for name, value in metrics.items() if name.endswith("difference")) >= 0


def test_known_links_come_with_gold_topics_and_all_of_them_give_the_key(sample, task, untrained):
    metrics = score_known_links(
        Spelling(), unseen_task(sample, topics="none"), letters, percents=[100]
    )
    own = evaluate(Spelling(), task).metrics["conll_f1"]
    assert metrics["known_0_pairs_conll_f1"] == pytest.approx(own)
    for system in SYSTEMS:
        assert metrics[f"known_100_{system}_conll_f1"] == pytest.approx(1)


def test_true_links_are_nested_and_every_system_keeps_them_at_any_threshold(task, untrained):
    dev, scored = graph(task.dev), graph(task.scored)
    few, links, every = map(scored.true_links, (0.05, 0.15, 1))
    key = task.scored.key[task.scored.of_kind("event")]
    assert len(every) == sum(size * (size - 1) // 2 for size in np.bincount(key))
    assert np.equal(*key[every.T]).all() and np.array_equal(few, links[: len(few)])
    assert not np.array_equal(links, graph(task.scored, seed=1).true_links(0.15))
    for system in SYSTEMS:
        strictest = replace(dev.tune(system, dev.true_links(0.15)), threshold=1e6)
        chains, closure = scored.resolve(strictest, links), components(links, scored.size)
        np.testing.assert_array_equal(chains[:, None] == chains, closure[:, None] == closure)


def test_the_scale_of_chain_gae_does_not_depend_on_the_prior_that_it_learnt(task, monkeypatch):
    events = graph(task.dev)
    links = events.true_links(0.15)

    def scores(prior):
        def train(model, *_, **__):
            model.decoders[-1].prior.data.fill_(prior)

        monkeypatch.setattr(given_links, "train_chain_autoencoder", train)
        return SYSTEMS["chain_gae"](events, links).pairs(events.open_pairs(links))

    np.testing.assert_array_equal(scores(-2), scores(-6))


def test_the_surest_links_are_the_highest_inside_the_chains(task):
    events = graph(task.dev)
    key = task.dev.key[task.dev.of_kind("event")]
    half, every = (events.pair_model.pairs(events.surest_links(key, s)) for s in (0.5, 1))
    assert sorted(half) == sorted(every)[len(every) // 2 :]


@pytest.mark.parametrize("threshold", [-1e6, 1e6])
def test_a_rule_that_links_everything_or_nothing_leaves_nothing_to_learn(task, threshold):
    metrics = score_confident_links(Spelling(threshold), task, letters, percents=[100])
    own = evaluate(Spelling(threshold), task).metrics["conll_f1"]
    for system in ("pairs", "gae", "chain_gae"):
        assert metrics[f"confident_{system}_conll_f1"] == pytest.approx(own)


@pytest.mark.parametrize("experiment", [score_confident_links, score_known_links])
def test_a_corpus_without_events_gets_no_metrics(sample, experiment):
    documents = tuple(
        replace(d, mentions=tuple(m for m in d.mentions if m.kind == "entity"))
        for d in sample.documents
    )
    with pytest.warns(CoreflabWarning, match="no topic with two events"):
        assert (
            experiment(Spelling(), unseen_task(replace(sample, documents=documents)), letters) == {}
        )


def test_a_fraction_in_place_of_a_percentage_is_refused(task):
    with pytest.raises(CoreflabError, match=r"percents is \[0\.05\]"):
        score_known_links(Spelling(), task, letters, percents=[0.05])
