"""The training loop of the resolver's small networks."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import torch
from torch import Tensor, nn

from coreflab.errors import CoreflabError
from coreflab.progress import tqdm

OnLoss = Callable[[float], None]
"""Is told each epoch's loss as the epoch ends."""


def fit(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    epochs: Sequence[Sequence[Tensor]],
    *,
    learning_rate: float | Mapping[str, float],
    name: str,
    weight_decay: float = 0.05,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Take a step for each batch of each epoch, and return the epochs' mean losses.

    The rate falls to zero, so the last weights serve and no epoch has to be chosen. Parts of the
    network may each have a rate, under their names.
    """
    rates = learning_rate if isinstance(learning_rate, Mapping) else {"": learning_rate}
    parts = [{"params": network.get_submodule(n).parameters(), "lr": r} for n, r in rates.items()]
    optimizer = torch.optim.AdamW(parts, weight_decay=weight_decay, fused=True)
    steps, means = sum(map(len, epochs)), []
    rate = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / 30, 1 - n / steps))
    network.train()
    for batches in tqdm(epochs, f"Training the {name}", unit="epoch", leave=False, delay=2):
        values = []
        for batch in batches:
            value = loss(batch)
            values.append(value.item())
            if not math.isfinite(values[-1]):
                raise CoreflabError(f"The loss of the {name} is {values[-1]}. Try another encoder.")
            optimizer.zero_grad()
            value.backward()
            optimizer.step()
            rate.step()
        means.append(fmean(values))
        if on_loss:
            on_loss(means[-1])
    network.eval()
    return means
