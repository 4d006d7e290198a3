from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coreflab.arrays import groups
from coreflab.clustering.chains import AverageLink, components


def partition(labels):
    return {frozenset(group.tolist()) for group in groups(np.asarray(labels))}


def merge_one_at_a_time(scores, topics, threshold):
    chains = [[mention] for mention in range(len(topics))]
    while True:
        options = [
            (scores[np.ix_(one, other)].mean(), one, other)
            for one, other in combinations(chains, 2)
            if topics[one[0]] == topics[other[0]]
        ]
        if not options or max(options)[0] < threshold:
            return set(map(frozenset, chains))
        _, one, other = max(options)
        chains = [chain for chain in chains if chain not in (one, other)] + [one + other]


@given(st.integers(0, 10_000), st.integers(1, 14), st.floats(-2, 2))
def test_average_link_equals_its_definition(seed, size, threshold):
    rng = np.random.default_rng(seed)
    scores, topics = rng.normal(size=(size, size)), rng.integers(3, size=size)
    scores = scores + scores.T
    tree = AverageLink(lambda members: scores[np.ix_(members, members)], topics)
    chains = tree.cut(threshold)
    assert partition(chains) == merge_one_at_a_time(scores, topics, threshold)

    pairs = np.array(list(combinations(range(size), 2)), dtype=np.int64).reshape(-1, 2)
    together = chains[pairs[:, 0]] == chains[pairs[:, 1]]
    assert np.array_equal(tree.merge_scores(pairs) >= threshold, together)


def test_components_follow_links_in_either_direction():
    labels = components(np.array([[3, 0], [3, 4]]), 5)
    assert partition(labels) == {frozenset({0, 3, 4}), frozenset({1}), frozenset({2})}
    assert len(set(components(np.empty((0, 2), np.int64), 3))) == 3
