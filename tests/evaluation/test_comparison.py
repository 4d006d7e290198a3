"""The rates are measured on simulated corpora and seeds, where the truth is known."""

import numpy as np
import pytest
from scipy import stats

from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels, score_overlap
from coreflab.evaluation.overlap import Overlap
from coreflab.evaluation.predictions import Chains, Predictions
from coreflab.evaluation.significance import (
    compare_samples,
    confidence_interval,
    paired_contrast,
    unpaired_contrast,
)
from simulated_chains import simulate_detection, simulate_key, simulate_response


def compare_seeds(first, second):
    return paired_contrast([(1, [first]), (-1, [second])])


def compare_scores(first, second, metric="conll_f1"):
    return unpaired_contrast([(1, [first]), (-1, [second])], metric)


def seeds(rng, key, topics, error, *, luck=0.0, count=3):
    """Runs that share most of their errors. `luck` is how much a seed moves the error rate."""
    shared = rng.integers(2**32)
    rates = error + luck * rng.standard_normal(count)
    responses = (simulate_response(np.random.default_rng(shared), key, rate) for rate in rates)
    return [Chains(key, response, topics) for response in responses]


def mean_score(runs):
    return np.mean([score_labels(run.key, run.response).conll_f1 for run in runs])


def logged(runs):
    bounds = (confidence_interval(r.key, r.response, units=r.units, resamples=200) for r in runs)
    return [
        {"conll_f1": mean_score([run]), "conll_f1_low": low, "conll_f1_high": high}
        for run, (low, high) in zip(runs, bounds, strict=True)
    ]


def trials(first_error, second_error, *, luck, count=150, topics=12):
    rng = np.random.default_rng(0)
    for _ in range(count):
        key, units = simulate_key(rng, topics=topics)
        yield [seeds(rng, key, units, error, luck=luck) for error in (first_error, second_error)]


@pytest.fixture
def pair():
    return next(trials(0.2, 0.3, luck=0.02))


@pytest.mark.parametrize(("luck", "topics"), [(0.0, 12), (0.1, 12), (0.03, 4)])
def test_equal_configurations_are_told_apart_about_one_time_in_twenty(luck, topics):
    found = [compare_seeds(*sides) for sides in trials(0.3, 0.3, luck=luck, topics=topics)]
    assert 0.01 <= np.mean([d.p_value < 0.05 for d in found]) <= 0.09
    assert all((d.p_value < 0.05) == (d.low > 0 or d.high < 0) for d in found)
    assert found[0].method == ("paired over topics" if topics == 12 else "paired over chains")


def test_ignoring_the_seeds_would_find_differences_that_are_luck():
    sides = trials(0.3, 0.3, luck=0.1, count=60)
    assert np.mean([compare_seeds(a[:1], b[:1]).p_value < 0.05 for a, b in sides]) > 0.2


def test_the_interval_covers_a_true_difference_and_mostly_leaves_out_zero():
    rng = np.random.default_rng(1)
    key, topics = simulate_key(rng, topics=3000)
    better, worse = (mean_score(seeds(rng, key, topics, error, count=1)) for error in (0.15, 0.3))
    found = [compare_seeds(*sides) for sides in trials(0.15, 0.3, luck=0.01, count=100)]
    assert np.mean([d.low <= better - worse <= d.high for d in found]) >= 0.9
    assert np.mean([d.low > 0 for d in found]) >= 0.5


def test_the_difference_is_that_of_the_mean_scores_and_changes_sign_with_the_sides(pair):
    first, second = pair
    found, mirrored = compare_seeds(first, second[:2]), compare_seeds(second[:2], first)
    assert found.difference == pytest.approx(mean_score(first) - mean_score(second[:2]))
    assert (found.low, found.p_value) == pytest.approx((-mirrored.high, mirrored.p_value))


@pytest.mark.parametrize("singletons", [True, False])
@pytest.mark.parametrize("topics", [4, 12])
@pytest.mark.parametrize("detectors", [(0, 0, 0), (0, 1, 2)])
def test_stored_runs_on_predicted_mentions_differ_as_their_scores_do(
    tmp_path, singletons, topics, detectors
):
    first, second = next(trials(0.2, 0.3, luck=0.02, topics=topics))
    scores, stored = [], []
    for run, detector in zip([*first[:2], second[0]], detectors, strict=True):
        found = simulate_detection(np.random.default_rng(detector), run)
        overlap = Overlap.of(found.key, found.response, singletons=singletons)
        scores.append(score_overlap(overlap).conll_f1)
        Predictions({"event": found}).save(tmp_path / "run.npz")
        stored.append(Predictions.load(tmp_path / "run.npz").views["event"])
    lead = paired_contrast([(1, [stored[:2]]), (-1, [stored[2:]])], singletons=singletons)
    assert lead.difference == pytest.approx(np.mean(scores[:2]) - scores[2])
    assert -1 < lead.low < lead.difference < lead.high < 1


def test_without_singletons_a_topic_that_has_nothing_else_is_no_evidence(pair):
    def with_lone_mentions(run):
        alone = np.arange(5) + 10_000
        return Chains(*(np.append(labels, alone) for labels in (run.key, run.response, run.units)))

    def lead(first, second):
        found = paired_contrast([(1, [first]), (-1, [second])], singletons=False)
        return found.difference, found.p_value

    padded = (list(map(with_lone_mentions, runs)) for runs in pair)
    assert lead(*padded) == pytest.approx(lead(*pair))


def test_a_family_counts_each_configuration_once_whatever_its_seeds(pair):
    first, second = pair
    found = paired_contrast([(1, [first, second[:1]]), (-1, [second])])
    family = (mean_score(first) + mean_score(second[:1])) / 2
    assert found.difference == pytest.approx(family - mean_score(second))


def test_a_run_does_not_differ_from_itself(pair):
    found = compare_seeds(pair[0][:1], pair[0][:1])
    assert (found.difference, found.low, found.high, found.p_value) == (0, 0, 0, 1)


def test_one_chain_gives_no_evidence():
    key = np.zeros(4, int)
    found = compare_seeds([Chains(key, key, key)], [Chains(key, np.arange(4), key)])
    assert found.difference > 0 and (found.low, found.high, found.p_value) == (-1, 1, 1)


def test_different_keys_and_empty_sides_are_refused(pair):
    first, _ = pair
    other = Chains(first[0].key[::-1], first[0].response, first[0].units)
    with pytest.raises(CoreflabError, match="cannot be paired"):
        compare_seeds(first, [other])
    with pytest.raises(CoreflabError, match="no runs"):
        compare_seeds(first, [])


def test_without_doubt_about_the_data_logged_scores_get_welchs_test():
    scores = [0.81, 0.84, 0.83], [0.78, 0.74, 0.80, 0.79]
    names = ("conll_f1_hard", "conll_f1_low_hard", "conll_f1_high_hard")
    first, second = ([dict.fromkeys(names, score) for score in side] for side in scores)
    found = compare_scores(first, second, "conll_f1_hard")
    welch = stats.ttest_ind(*scores, equal_var=False)
    assert (found.method, found.p_value) == ("unpaired", pytest.approx(welch.pvalue))
    assert (found.low, found.high) == pytest.approx(welch.confidence_interval())


def test_logged_scores_give_the_same_difference_with_more_caution():
    rng = np.random.default_rng(2)
    key, topics = simulate_key(rng)
    runs = seeds(rng, key, topics, 0.3, luck=0.01, count=6)  # the same topics are hard for all
    paired = compare_seeds(runs[:3], runs[3:])
    unpaired = compare_scores(logged(runs[:3]), logged(runs[3:]))
    assert unpaired.difference == pytest.approx(paired.difference)
    assert unpaired.low < paired.low < paired.high < unpaired.high


def test_logged_scores_rarely_tell_equal_configurations_apart():
    sides = trials(0.3, 0.3, luck=0.03, count=50)
    assert np.mean([compare_scores(logged(a), logged(b)).p_value < 0.05 for a, b in sides]) <= 0.08


@pytest.mark.parametrize("metrics", [{"conll_f1": 0.5}, {}, {"conll_f1": float("nan")}])
def test_a_score_without_its_bounds_is_refused(metrics):
    with pytest.raises(CoreflabError, match="named conll_f1"):
        compare_scores([metrics], [metrics])


def test_other_measures_get_welchs_test():
    first, second = [4.1, 4.6, 4.4, 4.9], [4.0, 4.2, 3.7]
    found, expected = (
        compare_samples(first, second),
        stats.ttest_ind(first, second, equal_var=False),
    )
    assert (found.low, found.high, found.p_value) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )
    assert compare_samples([3, 3], [1, 1]).low == 2  # counts, which no seed changes
    assert np.isnan(compare_samples([3], [1, 2]).p_value)
