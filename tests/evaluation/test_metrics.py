import warnings
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scorch import scores as scorch

from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import Score, score, score_labels

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")

METRICS = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea")


def chains_of(labels):
    chains = {}
    for mention, label in labels.items():
        chains.setdefault(label, set()).add(mention)
    return list(chains.values())


clusterings = st.dictionaries(st.integers(0, 24), st.integers(0, 7), min_size=1).map(chains_of)
label_pairs = st.lists(st.tuples(st.integers(-3, 5), st.integers(-3, 5)), max_size=30)


def parts(metric):
    return metric.recall, metric.precision, metric.f1


def test_the_worked_example_of_pradhan_et_al():
    scores = score(["abc", "defg"], ["ab", "cd", "fghi"])
    assert parts(scores.muc) == pytest.approx((2 / 5, 2 / 5, 2 / 5))
    assert parts(scores.bcub)[:2] == pytest.approx((35 / 12 / 7, 4 / 8))
    assert parts(scores.ceafm)[:2] == pytest.approx((4 / 7, 4 / 8))
    assert parts(scores.ceafe)[:2] == pytest.approx((1.3 / 2, 1.3 / 3))
    assert parts(scores.blanc)[:2] == pytest.approx(((2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2))
    assert parts(scores.lea)[:2] == pytest.approx(((3 / 3 + 4 / 6) / 7, (2 + 4 / 6) / 8))


@given(clusterings, clusterings)
def test_agrees_with_scorch(key, response):
    key, response = [*key, {"a"}], [*response, {"a"}]  # scorch raises when nothing is shared
    scores = score(key, response)
    oracles = {"bcub": scorch.b_cubed, "ceafe": scorch.ceaf_e, "ceafm": scorch.ceaf_m}
    for name, oracle in (oracles | {"muc": scorch.muc}).items():
        assert parts(getattr(scores, name)) == pytest.approx(oracle(key, response)), name


@given(clusterings, clusterings)
def test_blanc_agrees_with_listing_every_pair(key, response):
    def pairs(chains):
        links = {pair for chain in chains for pair in combinations(sorted(chain), 2)}
        return links, set(combinations(sorted(set().union(*chains)), 2)) - links

    halves = [
        (len(k & r) / len(k), len(k & r) / max(len(r), 1), 2 * len(k & r) / (len(k) + len(r)))
        for k, r in zip(pairs(key), pairs(response), strict=True)
        if k
    ]
    expected = np.mean(halves, axis=0) if halves else (0, 0, 0)
    assert parts(score(key, response).blanc) == pytest.approx(tuple(expected))


@given(clusterings, clusterings)
def test_exchanging_the_sides_exchanges_recall_and_precision(key, response):
    forward, backward = score(key, response), score(response, key)
    for name in set(METRICS) - {"blanc"}:  # whose degenerate cases look at the key alone
        assert getattr(forward, name).recall == pytest.approx(getattr(backward, name).precision)
    assert all(0 <= value <= 1 + 1e-12 for value in forward.as_metrics().values())


@given(clusterings, clusterings)
def test_the_order_of_chains_does_not_matter(key, response):
    expected = score(key, response).as_metrics()
    assert score(key[::-1], response[::-1]).as_metrics() == pytest.approx(expected)


@given(clusterings)
def test_a_perfect_response_scores_one(chains):
    chains = [*chains, {"a", "b"}]
    assert set(score(chains, chains).as_metrics().values()) == {1.0}


@given(clusterings, clusterings)
def test_singletons_are_removed_from_each_side_on_its_own(key, response):
    expected = score(*([chain for chain in side if len(chain) > 1] for side in (key, response)))
    actual = score(key, response, singletons=False)
    assert actual.as_metrics() == pytest.approx(expected.as_metrics())


@given(label_pairs, st.booleans())
def test_labels_score_as_their_chains_do(pairs, singletons):
    key, response = np.array(pairs, dtype=int).reshape(-1, 2).T
    chains = (chains_of(dict(enumerate(labels))) for labels in (key, response))
    expected = score(*chains, singletons=singletons).as_metrics()
    actual = score_labels(key, response, singletons=singletons).as_metrics()
    assert actual == pytest.approx(expected)


def test_one_huge_component_is_matched_as_a_dense_solver_matches_it():
    key, response = np.random.default_rng(0).integers([[700], [900]], size=(2, 4000))
    table = np.zeros((700, 900))
    np.add.at(table, (key, response), 1)
    dice = 2 * table / np.maximum(table.sum(0) + table.sum(1, keepdims=True), 1)
    by_mention, by_chain = (t[linear_sum_assignment(t, maximize=True)].sum() for t in (table, dice))
    scores = score_labels(key, response)
    assert scores.ceafm.recall == pytest.approx(by_mention / 4000)
    assert scores.ceafe.recall == pytest.approx(by_chain / len(set(key)))


def test_a_staircase_of_chains_is_one_component_whose_matching_is_known():
    mentions = np.arange(80_000)
    scores = score_labels(mentions // 2, (mentions + 1) // 2)
    assert scores.ceafm.recall == 0.5
    # The two chains of one mention at the ends give 2/3 each, and all others 1/2.
    assert scores.ceafe.recall == pytest.approx((2 * 2 / 3 + 39_998 / 2) / 40_000, abs=1e-12)


def test_a_table_too_large_for_memory_is_never_built():
    mentions = np.arange(200_000)
    scores = score_labels(mentions // 4, mentions // 2)
    assert parts(scores.ceafe)[:2] == pytest.approx((2 / 3, 1 / 3))


@pytest.mark.parametrize(("key", "response"), [([], []), (["ab"], []), ([], ["ab"]), ([[]], [[]])])
def test_empty_input_scores_zero(key, response):
    assert set(score(key, response).as_metrics().values()) == {0.0}


def test_all_singletons_have_no_muc_as_in_the_reference_scorer():
    scores = score("abc", "abc")
    assert scores.muc == Score(0, 0, 0)
    assert scores.conll_f1 == pytest.approx(2 / 3)
    assert scores.blanc == scores.lea == Score(1, 1, 1)


def test_differing_mentions_are_counted_in_a_warning():
    with pytest.warns(CoreflabWarning, match="lacks 1 of the key's 7 mentions, and has 2 that"):
        score(["abc", "defg"], ["ab", "cd", "fghi"])


def test_equal_mentions_raise_no_warning_even_without_singletons():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert score(["ab", "c"], ["abc"], singletons=False).muc.recall == 1


def test_a_repeated_mention_counts_once_in_its_first_chain():
    with pytest.warns(CoreflabWarning, match="response has 3 repeated"):
        assert score(["ab", "cd"], ["aba", "bcd", "a"]).conll_f1 == 1


def test_labels_for_different_mentions_are_refused():
    with pytest.raises(CoreflabError, match=r"key has shape \(3,\), response has shape \(2,\)"):
        score_labels([0, 0, 1], [0, 1])


@pytest.mark.parametrize("missing", [None, np.nan])
def test_missing_labels_are_refused_rather_than_made_a_chain(missing):
    with pytest.raises(CoreflabError, match=r"missing .* in response"):
        score_labels([0, 0, 1], [0, missing, missing])


def test_the_names_that_files_and_runs_use():
    scores = score(["abc", "d"], ["ab", "cd"])
    assert list(scores.as_dict()) == ["conll_f1", *METRICS]
    assert scores.as_dict()["muc"] == {"recall": 0.5, "precision": 0.5, "f1": 0.5}
    assert scores.as_metrics(suffix="_hard")["conll_f1_hard"] == scores.conll_f1
    assert scores.as_metrics(prefix="entity_")["entity_bcub_recall"] == scores.bcub.recall
