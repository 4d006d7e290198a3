"""The rates are measured on simulated corpora, where the truth is known."""

import numpy as np
import pytest

from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.significance import confidence_interval, paired_test
from simulated_chains import simulate_key, simulate_response

TRIALS = 300


def rejection_rate(unit, first_error, second_error, trials=TRIALS):
    rng, rejected = np.random.default_rng(0), 0
    for seed in range(trials):
        key, topics = simulate_key(rng)
        spread, units = (0.9, topics) if unit == "topics" else (0.0, None)
        first, second = (
            simulate_response(rng, key, error, spread=spread)
            for error in (first_error, second_error)
        )
        test = paired_test(key, first, second, units=units, resamples=499, seed=seed)
        rejected += test.p_value <= 0.05
    return rejected / trials


def coverage(unit, trials=TRIALS):
    rng, covered = np.random.default_rng(0), 0
    spread = 0.9 if unit == "topics" else 0.0
    population, _ = simulate_key(rng, topics=5000)
    truth = score_labels(population, simulate_response(rng, population, 0.3, spread=spread))
    for seed in range(trials):
        key, topics = simulate_key(rng)
        response = simulate_response(rng, key, 0.3, spread=spread)
        units = topics if unit == "topics" else None
        low, high = confidence_interval(key, response, units=units, seed=seed)
        covered += low <= truth.conll_f1 <= high
    return covered / trials


@pytest.fixture
def study():
    rng = np.random.default_rng(1)
    key, topics = simulate_key(rng)
    return key, simulate_response(rng, key, 0.2), simulate_response(rng, key, 0.3), topics


@pytest.mark.parametrize("unit", ["topics", "chains"])
def test_equal_systems_are_told_apart_about_one_time_in_twenty(unit):
    assert 0.02 <= rejection_rate(unit, 0.3, 0.3) <= 0.085


@pytest.mark.parametrize(("unit", "power"), [("topics", 0.5), ("chains", 0.85)])
def test_unequal_systems_are_told_apart(unit, power):
    # Twenty topics whose error rates vary nineteenfold hold less evidence than 240 like chains.
    assert rejection_rate(unit, 0.2, 0.4, trials=100) >= power


@pytest.mark.parametrize("unit", ["topics", "chains"])
def test_the_interval_covers_the_true_score(unit):
    assert 0.91 <= coverage(unit) <= 0.985


@pytest.mark.parametrize("singletons", [True, False])
@pytest.mark.parametrize("by_topic", [True, False])
def test_the_units_add_up_to_the_real_scores(study, by_topic, singletons):
    key, first, second, topics = study
    units = topics if by_topic else None
    one, other = (score_labels(key, r, singletons=singletons).conll_f1 for r in (first, second))
    test = paired_test(key, first, second, units=units, singletons=singletons, resamples=9)
    assert test.difference == pytest.approx(one - other)
    low, high = confidence_interval(key, first, units=units, singletons=singletons)
    assert low < one < high


def test_a_win_on_each_of_six_topics_has_the_exact_p_value():
    mentions = np.arange(24)
    test = paired_test(mentions // 4, mentions // 4, mentions // 2, units=mentions // 4)
    assert test.p_value == pytest.approx(2 / 2**6, abs=0.005)


def test_a_response_does_not_differ_from_itself(study):
    key, first, _, topics = study
    test = paired_test(key, first, first + 7, units=topics)
    assert (test.difference, test.p_value) == (0, 1)


def test_the_order_of_responses_changes_only_the_sign(study):
    key, first, second, _ = study
    forward, backward = paired_test(key, first, second), paired_test(key, second, first)
    assert (forward.difference, forward.p_value) == (-backward.difference, backward.p_value)


def test_the_seed_decides_the_result(study):
    key, first, _, topics = study
    once, again, other = (confidence_interval(key, first, units=topics, seed=s) for s in (0, 0, 1))
    assert once == again != other


def test_a_higher_level_gives_a_wider_interval(study):
    key, first, _, _ = study
    narrow, wide = (confidence_interval(key, first, level=level) for level in (0.5, 0.99))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_a_response_that_links_everything_does_not_collapse_the_units(study):
    key, first, _, topics = study
    everything = np.zeros_like(key)
    assert paired_test(key, first, everything, units=topics).units == 20
    by_chain = paired_test(key, first, everything)
    assert (by_chain.units, by_chain.p_value < 0.001) == (len(set(key)), True)


def test_too_few_topics_give_way_to_chains(study):
    key, first, second, topics = study
    assert paired_test(key, first, second, units=topics % 5).unit == "chains"
    assert paired_test(key, first, second, units=topics % 6).unit == "topics"


@pytest.mark.parametrize("labels", [[], [0], [0, 0, 0]])
def test_fewer_than_two_chains_prove_nothing(labels):
    assert confidence_interval(labels, labels) == (0, 1)
    assert paired_test(labels, labels, range(len(labels))).p_value == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "between 0 and 1"),
        ({"resamples": 0}, "at least 1"),
        ({"units": [0]}, "units"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(CoreflabError, match=message):
        confidence_interval([0, 0, 1], [0, 1, 1], **options)
