from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from coreflab.errors import CoreflabError
from coreflab.evaluation.masked.splits import split_links


def labels(topics=4, chains=12, size=4, seed=0):
    order = np.random.default_rng(seed).permutation(topics * chains * size)
    return order // size, order // (size * chains)


def as_set(pairs):
    return {frozenset(pair) for pair in pairs.tolist()}


def arrays(split):
    parts = (split.train, split.validation, split.test)
    return [pairs for part in parts for pairs in vars(part).values()]


@given(st.integers(1, 5), st.integers(4, 30), st.integers(3, 6), st.integers(0, 1000))
def test_parts_are_disjoint_in_both_directions_and_rightly_labelled(topics, chains, size, seed):
    assume(topics * chains * size * (size - 1) // 2 >= 11)
    chain_of, topic_of = labels(topics, chains, size, seed)
    split = split_links(chain_of, topic_of, seed=seed)

    everything = np.concatenate(arrays(split))
    assert len(as_set(everything)) == len(everything)
    assert (everything[:, 0] < everything[:, 1]).all()
    links = set()
    for part in (split.train, split.validation, split.test):
        links |= as_set(part.links)
        assert len(part.links) == len(part.random_non_links) == len(part.topic_non_links)
        assert np.not_equal(*chain_of[part.random_non_links].T).all()
        assert np.not_equal(*chain_of[part.topic_non_links].T).all()
        assert np.equal(*topic_of[part.topic_non_links].T).all()
    every_pair = combinations(range(len(chain_of)), 2)
    assert links == {frozenset((i, j)) for i, j in every_pair if chain_of[i] == chain_of[j]}


def test_low_data_splits_are_nested_and_keep_the_held_out_pairs():
    full, low = (split_links(*labels(10, 10, 5), train_fraction=f) for f in (0.85, 0.15))
    assert [len(p.links) for p in (full.train, full.validation, full.test)] == [850, 50, 100]
    assert len(low.train.links) == 150
    for smaller, larger in zip(arrays(low)[:3], arrays(full)[:3], strict=True):
        assert as_set(smaller) < as_set(larger)
    for one, other in zip(arrays(low)[3:], arrays(full)[3:], strict=True):
        assert np.array_equal(one, other)
    assert low.fingerprint != full.fingerprint


def test_the_fingerprint_follows_the_seed_and_not_the_names_of_chains():
    chains, topics = labels()
    renamed = split_links([f"c{-c}" for c in chains], 7 - topics)
    assert renamed.fingerprint == split_links(chains, topics).fingerprint
    assert renamed.fingerprint != split_links(chains, topics, seed=1).fingerprint


def test_non_links_inside_topics_are_drawn_uniformly_over_pairs():
    topics = np.repeat([0, 1], [200, 600])
    split = split_links(np.arange(800) // 8, topics)
    in_small = Counter(topics[split.train.topic_non_links[:, 0]])[0] / len(split.train.links)
    assert in_small == pytest.approx(200 * 192 / (200 * 192 + 600 * 592), abs=0.02)
    assert split.topic_odds == pytest.approx((200 * 192 + 600 * 592) / (800 * 7))


@pytest.mark.parametrize(
    ("chains", "topics", "fraction", "message"),
    [
        ([0, 0, 1, 1, 2], [0] * 5, 0.85, "Too few links to split: 2 give"),
        (*labels(), 0.001, "0 for training"),
        ([0] * 10 + [1], [0] * 11, 0.85, "Too few non-links to split: 45 are needed,"),
        (np.arange(60) // 6, np.arange(60) // 6, 0.85, "inside topics.*`topics: none`"),
        (*labels(), 0.9, "at most 0.85"),
        ([0] * 11_000, [0] * 11_000, 0.85, "catch-all"),
    ],
)
def test_impossible_splits_say_why(chains, topics, fraction, message):
    with pytest.raises(CoreflabError, match=message):
        split_links(chains, topics, train_fraction=fraction)


def with_singletons(seed=0):
    """Four topics, each with ten chains of five and twenty singletons."""
    chains = np.concatenate([np.arange(200) // 5, 40 + np.arange(80)])
    topics = np.concatenate([np.arange(200) // 50, np.arange(80) // 20])
    order = np.random.default_rng([seed, 1]).permutation(280)
    return chains[order], topics[order]


@given(st.integers(0, 1000))
def test_held_out_mentions_take_all_their_links_and_touch_no_earlier_part(seed):
    chains, topics = with_singletons(seed)
    split = split_links(chains, topics, seed=seed, holdout="mentions")
    train, validation, test = (set(np.ravel(arrays(split)[n : n + 3])) for n in (0, 3, 6))
    held_out = set(split.held_out)
    assert len(held_out) == 28 + 14 and not held_out & train
    for_test = held_out - validation
    if len(for_test) == 28:  # a very small part cannot give each of its singletons a non-link
        assert for_test <= set(split.test.pairs("in_topic").ravel()) <= test
        assert all(pair & for_test for pair in as_set(np.concatenate(arrays(split)[6:])))
    else:
        assert len(for_test) > 28 and len(split.validation.links) < 14
    assert all(pair & held_out for pair in as_set(np.concatenate(arrays(split)[3:])))

    everything = np.concatenate(arrays(split))
    assert len(as_set(everything)) == len(everything)
    assert (everything[:, 0] < everything[:, 1]).all()
    parts = (split.train, split.validation, split.test)
    assert sum(len(part.links) for part in parts) == 40 * 10
    for part in parts:
        assert len(part.links) == len(part.random_non_links) == len(part.topic_non_links)
        assert np.equal(*chains[part.links].T).all()
        assert np.not_equal(*chains[part.random_non_links].T).all()
        assert np.not_equal(*chains[part.topic_non_links].T).all()
        assert np.equal(*topics[part.topic_non_links].T).all()


def test_low_data_with_held_out_mentions_takes_a_share_of_the_remaining_links():
    full, low = (
        split_links(*with_singletons(), train_fraction=f, holdout="mentions") for f in (0.85, 0.17)
    )
    assert len(low.train.links) == round(len(full.train.links) / 5)
    for smaller, larger in zip(arrays(low)[:3], arrays(full)[:3], strict=True):
        assert as_set(smaller) < as_set(larger)
    for one, other in zip(arrays(low)[3:], arrays(full)[3:], strict=True):
        assert np.array_equal(one, other)


def test_impossible_splits_of_mentions_say_why():
    with pytest.raises(CoreflabError, match="0 for validation"):
        split_links([0, 0, 1, 1, 2], [0] * 5, holdout="mentions")
    with pytest.raises(CoreflabError, match="inside topics"):
        split_links(np.arange(60) // 6, np.arange(60) // 6, holdout="mentions")
    with pytest.raises(CoreflabError, match="holdout"):
        split_links(*labels(), holdout="chains")
