"""Simulated keys and responses, for testing statistics where the truth is known."""

import numpy as np

from coreflab.evaluation.overlap import ABSENT
from coreflab.evaluation.predictions import Chains


def simulate_key(rng, topics=20, chains=12):
    """Chains of skewed sizes, of which a few cross into another topic."""
    sizes = np.minimum(rng.zipf(2.0, topics * chains), 15)
    key = np.repeat(np.arange(len(sizes)), sizes)
    topic = key // chains
    strays = rng.random(len(key)) < 0.01
    return key, np.where(strays, rng.integers(topics, size=len(key)), topic)


def simulate_response(rng, key, error, *, spread=0.0, chains=12):
    """Merges and splits chains and moves mentions, at a rate that varies by topic by `spread`."""
    count = key.max() + 1
    rate = error * np.repeat(rng.uniform(1 - spread, 1 + spread, count // chains), chains)
    own = np.arange(count)
    neighbour = own - own % chains + rng.integers(chains, size=count)
    response = np.where(rng.random(count) < rate, neighbour, own)[key]
    split = (rng.random(count) < rate)[key] & (rng.random(len(key)) < 0.5)
    response = np.where(split, count + key, response)
    moved = rng.random(len(key)) < rate[key] / 10
    return np.where(moved, rng.integers(count, size=len(key)), response)  # mostly across topics


def simulate_detection(rng, run):
    """The run as if on predicted mentions: it misses a tenth, and adds some to its chains."""
    response = np.where(rng.random(len(run.key)) < 0.1, ABSENT, run.response)
    like = rng.integers(len(run.key), size=rng.integers(5, 20))
    key = np.append(run.key, np.full(len(like), ABSENT))
    return Chains(
        key, np.append(response, run.response[like]), np.append(run.units, run.units[like])
    )
