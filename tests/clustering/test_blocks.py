from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.sparse import csr_matrix
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from coreflab.arrays import dense_ranks, groups
from coreflab.clustering import topics
from coreflab.clustering.blocks import UNKNOWN, BlockScores
from coreflab.clustering.chains import AverageLink, indicator
from coreflab.clustering.neighbours import near_groups, neighbourhoods
from coreflab.corpus import Document

SEEDS = st.integers(0, 2**32 - 1)


def random_square(rng, size):
    half = np.triu(rng.uniform(0.01, 1, (size, size)), 1)
    return (half + half.T).astype(np.float32)


def scores_in(blocks, square):
    return BlockScores.of(len(square), ((rows, square[np.ix_(rows, rows)]) for rows in blocks))


def one_merge_at_a_time(square, times, threshold, start, locked):
    """The definition: merge the best two chains, by the mean over every scoring of their pairs."""
    chains = [list(rows) for rows in groups(start)]
    while True:
        means = {
            (a, b): (square * times)[cells].sum() / times[cells].sum()
            for a, b in combinations(range(len(chains)), 2)
            if times[cells := np.ix_(chains[a], chains[b])].any()
            and not (locked[chains[a]].any() and locked[chains[b]].any())
        }
        if not means or means[best := max(means, key=means.get)] < threshold:
            labels = np.zeros(len(square), int)
            for number, rows in enumerate(chains):
                labels[rows] = number
            return labels
        chains[best[0]] += chains.pop(best[1])


@given(SEEDS, st.floats(0.3, 0.8))
def test_separate_blocks_are_plain_average_link(seed, threshold):
    rng = np.random.default_rng(seed)
    square, labels = random_square(rng, 20), rng.integers(3, size=20)
    found = scores_in(groups(labels), square).chains(np.full(20, threshold))
    expected = AverageLink(lambda rows: square[np.ix_(rows, rows)], labels).cut(threshold)
    assert adjusted_rand_score(found, expected) == 1


@given(SEEDS, st.booleans())
def test_overlapping_blocks_and_given_chains_follow_the_definition(seed, merge_given):
    rng, size = np.random.default_rng(seed), 14
    square = random_square(rng, size)
    # First blocks of one mention, so that all merging is across blocks.
    blocks = [*np.arange(size)[:, None], *(rng.permutation(size)[:7] for _ in range(4))]
    times = sum(np.outer(inside := np.isin(np.arange(size), rows), inside) for rows in blocks)
    known = np.where(rng.random(size) < 0.4, rng.integers(3, size=size), UNKNOWN)
    found = scores_in(blocks, square).chains(
        np.full(size, 0.5), given=known, merge_given=merge_given
    )
    start = np.where(known == UNKNOWN, 3 + np.arange(size), known)
    locked = (known != UNKNOWN) & (not merge_given)
    assert adjusted_rand_score(found, one_merge_at_a_time(square, times, 0.5, start, locked)) == 1


@given(SEEDS)
def test_given_chains_stay_whole_and_apart_however_alike(seed):
    rng = np.random.default_rng(seed)
    known = np.where(rng.random(30) < 0.5, rng.integers(4, size=30), UNKNOWN)
    blocks = [*groups(rng.integers(3, size=30)), rng.permutation(30)[:15]]
    scores, has = scores_in(blocks, np.ones((30, 30))), known != UNKNOWN
    found = scores.chains(np.full(30, 0.5), given=known)
    assert adjusted_rand_score(found[has], known[has]) == 1


@given(SEEDS)
def test_working_part_by_part_changes_nothing(seed):
    rng, size = np.random.default_rng(seed), 60
    square, stories = random_square(rng, size), groups(rng.integers(8, size=size))
    scores = scores_in([*stories, np.concatenate(stories[:2])], square)
    known = dense_ranks(np.where(rng.random(size) < 0.08, size, np.arange(size)))
    apart, thresholds = indicator(rng.integers(-20, 3, size)), np.full(size, 0.5)
    whole = scores.merged(known, thresholds, apart)
    affinities = scores.affinities(whole)
    with patch("coreflab.clustering.blocks._PAIRS_AT_ONCE", 10):
        assert len(list(scores.parts(np.arange(size)))) > 1
        assert (scores.merged(known, thresholds, apart) == whole).all()
        assert np.allclose(scores.affinities(whole), affinities)


def test_joined_scores_keep_each_pair_once_in_eight_bytes():
    parts = [scores_in([np.arange(n)], random_square(np.random.default_rng(n), n)) for n in (3, 5)]
    totals = BlockScores.joined([BlockScores.of(0, []), *parts]).totals
    assert (totals.toarray() == block_diag(*(part.totals.toarray() for part in parts))).all()
    assert totals.data.nbytes + totals.indices.nbytes == 8 * (3 + 10)


def test_affinities_are_means_over_the_scored_pairs():
    square = np.array([[0, 0.8, 0.6, 0.1], [0.8, 0, 0.4, 0.3], [0.6, 0.4, 0, 0], [0.1, 0.3, 0, 0]])
    scores = scores_in([np.array([0, 1, 2]), np.array([0, 1, 3])], square)
    inside, outside = scores.affinities(np.array([0, 0, 0, 1]))
    assert inside == pytest.approx([(2 * 0.8 + 0.6) / 3, (2 * 0.8 + 0.4) / 3, 0.5, 0])
    assert outside == pytest.approx([0.1, 0.3, 0, 0.2])


@given(SEEDS, st.integers(5, 40))
def test_near_groups_hold_every_row_once_within_the_limit(seed, limit):
    rng = np.random.default_rng(seed)
    sizes, vectors = rng.integers(1, 6, 60), rng.integers(2, size=(60, 3)).astype(float)
    leaves = near_groups(vectors, sizes, limit, rng)
    assert sorted(np.concatenate(leaves)) == list(range(60))
    assert max(sizes[leaf].sum() for leaf in leaves) <= limit


def test_copies_of_one_document_fill_neighbourhoods_up_to_the_limit():
    sizes = np.bincount(neighbourhoods(normalize(csr_matrix(np.ones((500, 20)))), 200))
    assert 100 < sizes.max() <= 200


def test_a_collection_beyond_the_limit_gets_the_same_topics(monkeypatch):
    rng, stories = np.random.default_rng(0), np.arange(300) % 30
    common = [f"common{n}" for n in range(300)]
    texts = (
        [*rng.choice([f"story{story}word{n}" for n in range(25)], 25), *rng.choice(common, 25)]
        for story in stories
    )
    documents = [Document(str(n), " ".join(words)) for n, words in enumerate(texts)]
    exact = topics.predict_topics(documents)
    monkeypatch.setattr(topics, "ALL_PAIRS_DOCUMENTS", 50)
    assert adjusted_rand_score(exact, stories) > 0.95
    assert adjusted_rand_score(exact, topics.predict_topics(documents)) > 0.95
