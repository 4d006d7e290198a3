"""One training epoch on ECB+: coreflab beside stock PyG, a floor, and the all-pairs loss.

The floor is the first layer's two matrix products over all nodes, forward and backward, alone.
The features are random numbers of the encoders' widths, since their values cost nothing.
"""

import time
from collections.abc import Callable
from statistics import median

import numpy as np
import torch
from torch_geometric.nn import GAE, GCNConv

from coreflab.corpus import load_corpus
from coreflab.evaluation.masked.splits import LinkSplit
from coreflab.evaluation.masked.task import masked_task
from coreflab.models.graph import Graph, GraphAutoencoder, train_autoencoder

ROUNDS = 5
TARGETS = {768: 4.0, 3072: 2.5}
FLOOR_TARGET = 1.3


class StockEncoder(torch.nn.Module):
    """The encoder of PyG's own autoencoder example, at the paper's sizes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = GCNConv(width, 64, bias=False), GCNConv(64, 32, bias=False)

    def forward(self, x: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(x, edges).relu(), edges)


def stock(split: LinkSplit, features: np.ndarray, epochs: int) -> None:
    model = GAE(StockEncoder(features.shape[1]))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    x, links = torch.from_numpy(features), torch.from_numpy(split.train.links.T.copy())
    edges = torch.cat([links, links.flip(0)], dim=1)
    for _ in range(epochs):
        optimizer.zero_grad()
        model.recon_loss(model.encode(x, edges), edges).backward()
        optimizer.step()


def tuned(split: LinkSplit, features: np.ndarray, epochs: int) -> None:
    graph = Graph.build(split.train.links, split.size, features, device="cpu")
    train_autoencoder(GraphAutoencoder(graph.width), graph, epochs=epochs)


def floor(split: LinkSplit, features: np.ndarray, epochs: int) -> None:
    x = torch.from_numpy(features)
    weight, gradient = torch.randn(64, x.shape[1]), torch.randn(split.size, 64)
    for _ in range(epochs):
        torch.mm(x, weight.T)
        torch.mm(gradient.T, x)


def all_pairs(split: LinkSplit, features: np.ndarray, epochs: int) -> None:
    graph = Graph.build(split.train.links, split.size, features, device="cpu")
    train_autoencoder(GraphAutoencoder(graph.width), graph, epochs=epochs, loss="all_pairs")


def main() -> None:
    split = masked_task(load_corpus("ecbplus")).split
    trainers: dict[Callable[..., None], int] = {stock: 10, tuned: 40, floor: 40, all_pairs: 5}
    print(f"ECB+, {split.size:,} nodes, {len(split.train.links):,} training links; ", end="")
    print(f"{torch.get_num_threads()} threads; median of {ROUNDS} rounds, set-up included\n")
    print("| Features | Stock PyG ms | Tuned ms | Speed-up | Target ", end="")
    print("| Floor ms | Tuned / floor | Target | All-pairs loss ms |")
    print("|---:" * 9 + "|")
    for width, target in TARGETS.items():
        features = np.random.default_rng(0).standard_normal((split.size, width), np.float32)
        times: dict[object, list[float]] = {trainer: [] for trainer in trainers}
        for _ in range(ROUNDS + 1):  # interleaved, so that a busy moment hits them all
            for trainer, epochs in trainers.items():
                started = time.perf_counter()
                trainer(split, features, epochs)
                times[trainer].append((time.perf_counter() - started) / epochs * 1000)
        slow, fast, least, dense = (median(values[1:]) for values in times.values())
        print(f"| {width} | {slow:.0f} | {fast:.1f} | {slow / fast:.1f} | {target} ", end="")
        print(f"| {least:.1f} | {fast / least:.2f} | {FLOOR_TARGET} | {dense:.0f} |")


if __name__ == "__main__":
    main()
