"""How a GAE's time and memory grow, at 1, 10 and 100 times ECB+ (or at the sizes given).

The graphs are synthetic: disjoint copies of ECB+'s event chains and topics, with random features.
The steps are those of 04_gae.ipynb, and each size has a process of its own.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import torch

from coreflab.corpus import load_corpus
from coreflab.evaluation.masked.splits import split_links
from coreflab.evaluation.masked.task import MaskedTask, masked_task
from coreflab.evaluation.masked.views import evaluate
from coreflab.models.graph import Graph, GraphAutoencoder, train_autoencoder
from coreflab.models.scorers import InnerProduct
from coreflab.tracking.resources import Usage, measure

WIDTH = 768
EPOCHS = 3
LIMIT_GB = 8


def steps(ecb: MaskedTask, copies: int) -> dict[str, Usage]:
    shift = ecb.split.size * np.arange(copies)[:, None]
    chains, topics = ((labels + shift).ravel() for labels in (ecb.split.chains, ecb.split.topics))
    features = np.random.default_rng(0).random((len(chains), WIDTH), np.float32)
    features -= 0.5

    with measure() as splitting:
        split = split_links(chains, topics)
    with measure() as training:
        model = GraphAutoencoder(WIDTH)
        graph = Graph.build(split.train.links, split.size, features, device="cpu")
        train_autoencoder(model, graph, epochs=EPOCHS)
    del graph
    with measure() as inference:
        z = model.embed(Graph.build(split.train.links, split.size, features, device="cpu"))
    with measure() as scoring:
        evaluate(InnerProduct(z), replace(ecb, mentions=ecb.mentions * copies, split=split))
    return {"Split": splitting, "Training": training, "Inference": inference, "Scoring": scoring}


def one_size(copies: int) -> tuple[int, dict[str, Usage]]:
    ecb = masked_task(load_corpus("ecbplus"))
    steps(ecb, 1)  # whatever loads at first use would count against the smallest size
    return copies * ecb.split.size, steps(ecb, copies)


def main() -> None:
    sizes = [int(argument) for argument in sys.argv[1:]] or [1, 10, 100]
    print(f"Synthetic graphs with {WIDTH} random features; {EPOCHS} epochs; ", end="")
    print(f"scoring in all three views; {torch.get_num_threads()} threads\n")
    columns = ["Times ECB+", "Mentions", "Split s", "Training s", "Inference s", "Scoring s"]
    columns += ["Relative time per mention", "Peak RAM GB"]
    print(f"| {' | '.join(columns)} |\n|{'---:|' * len(columns)}", flush=True)
    rates, peaks = [], []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for copies, (mentions, usages) in zip(sizes, pool.map(one_size, sizes), strict=True):
            seconds = [usage.seconds for usage in usages.values()]
            rates.append(sum(seconds) / mentions)
            peaks.append(max(usage.peak_ram_mb for usage in usages.values()) / 1000)
            cells = [f"{copies}", f"{mentions:,}", *(f"{taken:.2f}" for taken in seconds)]
            cells += [f"{rates[-1] / rates[0]:.2f}", f"{peaks[-1]:.1f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    if max(peaks) >= LIMIT_GB:
        raise SystemExit(f"The peak is over the limit of {LIMIT_GB} GB.")


if __name__ == "__main__":
    main()
