"""Full-batch training of a graph autoencoder."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor

from coreflab.arrays import Floats, Indices
from coreflab.errors import CoreflabError
from coreflab.models.graph.autoencoders import GraphAutoencoder
from coreflab.models.graph.layers import Graph
from coreflab.models.graph.losses import NegativeSampler, SortedPairs, all_pairs_loss, sampled_loss
from coreflab.progress import trange

CHECK_EPOCHS = 10


@dataclass
class EarlyStopping:
    """Keeps the weights whose Z gets the highest `score`, which should use validation pairs only.

    Z is scored every 10 epochs and after the last. Training stops once `patience` epochs have
    passed since the best score. Afterwards `best_epoch`, counted from 1, says which weights won.
    """

    score: Callable[[Floats], float]
    patience: int
    best_epoch: int = field(default=0, init=False)
    best_score: float = field(default=-math.inf, init=False)
    best_weights: dict[str, Tensor] = field(default_factory=dict, init=False, repr=False)

    def should_stop(self, model: GraphAutoencoder, graph: Graph, epoch: int) -> bool:
        score = self.score(model.embed(graph))
        if epoch <= CHECK_EPOCHS or score > self.best_score:
            self.best_epoch, self.best_score = epoch, score
            self.best_weights = {name: w.clone() for name, w in model.state_dict().items()}
        return epoch - self.best_epoch >= self.patience


def train_autoencoder(
    model: GraphAutoencoder,
    graph: Graph,
    *,
    epochs: int = 200,
    learning_rate: float = 0.001,
    loss: Literal["sampled", "all_pairs"] = "sampled",
    non_links: Indices | None = None,
    held_out: Indices | None = None,
    stopping: EarlyStopping | None = None,
    on_loss: Callable[[float], None] | None = None,
    seed: int = 0,
) -> list[float]:
    """Train `model` in place to reconstruct the graph's links, and return each epoch's loss.

    The sampled loss sets the links against `non_links`, or against fresh random pairs in every
    epoch if none are given. Neither loss reads a pair with a `held_out` mention, whose lack of
    links says nothing. Without `stopping` the schedule is fixed, as in the paper.
    `on_loss` is given each epoch's loss as it comes.
    """
    if not graph.links.shape[1]:
        raise CoreflabError("The graph has no links to learn from.")
    if loss == "all_pairs" and non_links is not None:
        raise CoreflabError("The all-pairs loss uses every pair, so it takes no non-links.")
    device = graph.links.device
    model.to(device).train()
    generator = torch.Generator(device).manual_seed(seed)
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate, fused=True)
    links = graph.links
    stored = None if non_links is None else torch.tensor(non_links.T, device=device).contiguous()
    known = None
    if held_out is not None and len(held_out):
        known = torch.ones(graph.size, dtype=torch.bool, device=device)
        known[held_out] = False
        if not known[links].all() or (stored is not None and not known[stored].all()):
            raise CoreflabError(
                "A training pair has a held-out mention. Take both from the same split."
            )
        rows = known.cumsum(0) - 1  # each known mention's row, once the others are left out
        links, stored = rows[links], None if stored is None else rows[stored]
    size = graph.size if known is None else int(known.sum())
    sampler, sorted_links = NegativeSampler(links, size), SortedPairs(links, size)
    fixed = None if stored is None else SortedPairs(stored, size)

    losses = []
    for epoch in trange(epochs, desc="Training", unit="epoch", leave=False, delay=2, mininterval=1):
        z, penalty = model.sample(graph, generator)
        if known is not None:
            z = z[known]
        if loss == "all_pairs":
            total = all_pairs_loss(z, links) + penalty
        else:
            negatives = sampler.draw(generator) if fixed is None else fixed
            total = sampled_loss(z, sorted_links, negatives) + penalty
        losses.append(total.item())
        if not math.isfinite(losses[-1]):
            raise CoreflabError(
                f"The loss is {losses[-1]} in epoch {epoch + 1}. Check the features for NaN or "
                f"huge values, or lower learning_rate from {learning_rate}."
            )
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
        if on_loss:
            on_loss(losses[-1])
        check_is_due = len(losses) % CHECK_EPOCHS == 0 or len(losses) == epochs
        if stopping and check_is_due and stopping.should_stop(model, graph, len(losses)):
            break
    if stopping:
        model.load_state_dict(stopping.best_weights)
    model.eval()
    return losses
