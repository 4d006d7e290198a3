"""Scoring the ECB+ test events, beside the `scorch` package; and how the time grows with size.

The response links mentions that have the same words, inside a topic.
"""

import timeit
from collections.abc import Callable

import numpy as np
from scorch import scores as scorch

from coreflab.arrays import groups
from coreflab.corpus import chain_numbers, load_corpus
from coreflab.evaluation.metrics import score, score_labels
from coreflab.evaluation.significance import confidence_interval, paired_test


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def main() -> None:
    mentions = [m for m in load_corpus("ecbplus").mentions("event") if m.document.split == "test"]
    key = np.array(chain_numbers(mentions))
    strings = [f"{m.document.topic} {m.text.lower()}" for m in mentions]
    response = np.unique(strings, return_inverse=True)[1]
    topics = [str(m.document.topic) for m in mentions]
    chains = [[set(chain.tolist()) for chain in groups(side)] for side in (key, response)]

    def with_scorch() -> float:
        return sum(f(*chains)[2] for f in (scorch.muc, scorch.b_cubed, scorch.ceaf_e)) / 3

    if not np.isclose(with_scorch(), score(*chains).conll_f1):
        raise SystemExit("coreflab and scorch disagree on CoNLL F1.")

    timings = {
        "scorch, three CoNLL metrics": seconds(with_scorch),
        "`score`, all six metrics": seconds(lambda: score(*chains)),
        "`score_labels`, all six metrics": seconds(lambda: score_labels(key, response)),
        "`confidence_interval`, topics": seconds(
            lambda: confidence_interval(key, response, units=topics)
        ),
        "`confidence_interval`, chains": seconds(lambda: confidence_interval(key, response)),
        "`paired_test`, topics": seconds(lambda: paired_test(key, response, key, units=topics)),
    }
    baseline = timings["scorch, three CoNLL metrics"]
    print(f"| ECB+ test, {len(key):,} event mentions | Milliseconds | scorch's time over this |")
    print("|---|---:|---:|")
    for name, taken in timings.items():
        print(f"| {name} | {1000 * taken:.1f} | {baseline / taken:.0f} |")

    def time_copies(copies: int) -> float:
        shift = len(key) * np.arange(copies)[:, None]
        sides = (key + shift).ravel(), (response + shift).ravel()
        return seconds(lambda: score_labels(*sides))

    growth = {copies: time_copies(copies) for copies in (4, 40, 400)}
    print(
        "\n| `score_labels` on copies of it: mentions | Milliseconds | Relative time per mention |"
    )
    print("|---:|---:|---:|")
    for copies, taken in growth.items():
        relative = (taken / copies) / (growth[4] / 4)
        print(f"| {copies * len(key):,} | {1000 * taken:.1f} | {relative:.2f} |")


if __name__ == "__main__":
    main()
