"""Full-batch training of a graph autoencoder."""

import math
from typing import Literal

import torch
from tqdm import trange

from coreflab.arrays import Indices
from coreflab.errors import CoreflabError
from coreflab.models.graph.autoencoders import GraphAutoencoder
from coreflab.models.graph.layers import Graph
from coreflab.models.graph.losses import NegativeSampler, all_pairs_loss, sampled_loss


def train_autoencoder(
    model: GraphAutoencoder,
    graph: Graph,
    *,
    epochs: int = 200,
    learning_rate: float = 0.001,
    loss: Literal["sampled", "all_pairs"] = "sampled",
    non_links: Indices | None = None,
    seed: int = 0,
) -> list[float]:
    """Train `model` in place to reconstruct the graph's links, and return each epoch's loss.

    The sampled loss sets the links against `non_links`, or against fresh random pairs in every
    epoch if none are given. The paper's schedule is fixed, so no held-out pair is ever needed.
    """
    if not graph.links.shape[1]:
        raise CoreflabError("The graph has no links to learn from.")
    if loss == "all_pairs" and non_links is not None:
        raise CoreflabError("The all-pairs loss uses every pair, so it takes no non-links.")
    device = graph.links.device
    model.to(device).train()
    generator = torch.Generator(device).manual_seed(seed)
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate, fused=True)
    sampler = NegativeSampler(graph.links, graph.size)
    stored = None if non_links is None else torch.tensor(non_links.T, device=device).contiguous()

    losses = []
    for epoch in trange(epochs, desc="Training", unit="epoch", leave=False, delay=2, mininterval=1):
        z, penalty = model.sample(graph, generator)
        if loss == "all_pairs":
            total = all_pairs_loss(z, graph.links) + penalty
        else:
            negatives = sampler.draw(generator) if stored is None else stored
            total = sampled_loss(z, graph.links, negatives) + penalty
        losses.append(total.item())
        if not math.isfinite(losses[-1]):
            raise CoreflabError(
                f"The loss is {losses[-1]} in epoch {epoch + 1}. Check the features for NaN or "
                f"huge values, or lower learning_rate from {learning_rate}."
            )
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
    model.eval()
    return losses
