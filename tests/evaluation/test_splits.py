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
