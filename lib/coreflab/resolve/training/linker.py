"""Training the linker's two networks on sampled pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coreflab.corpus.documents import KINDS, Kind
from coreflab.device import default_device, torch_seed
from coreflab.errors import CoreflabError
from coreflab.resolve.link.model import Linker
from coreflab.resolve.link.network import LinkNetwork
from coreflab.resolve.training.examples import Examples
from coreflab.resolve.training.loop import OnLoss, fit


def train_linker(
    examples: Mapping[Kind, Examples],
    *,
    seed: int,
    without: Sequence[str] = (),
    on_loss: Mapping[Kind, OnLoss] | None = None,
) -> Linker:
    """Features whose names hold any word of `without` are left out.

    A kind that has no link among the examples takes the other kind's network.
    """
    learnable = [kind for kind in examples if (examples[kind].targets >= 0.5).any()]
    if not learnable:
        raise CoreflabError(
            "No two training mentions of one topic corefer, so there are no links to learn from. "
            "Check the documents' `topic`, and whether chain ids hold across documents."
        )
    names = [name for name in examples[learnable[0]].names if not any(w in name for w in without)]
    with torch_seed(seed):
        linker = Linker(names).to(default_device())
        for kind in learnable:
            _train(linker.network(kind), examples[kind], kind, on_loss[kind] if on_loss else None)
    for kind in set(KINDS) - set(learnable):
        linker.network(kind).load_state_dict(linker.network(learnable[0]).state_dict())
    return linker.eval()


def _train(network: LinkNetwork, examples: Examples, kind: Kind, on_loss: OnLoss | None) -> None:
    columns = torch.tensor([examples.names.index(name) for name in network.features])
    features, pairs = torch.from_numpy(examples.features), torch.from_numpy(examples.pairs)
    profiles, targets, weights = (
        torch.from_numpy(values).to(network.mean)
        for values in (examples.profiles, examples.targets, examples.weights)
    )
    network.fit_scales(features[:: 1 + len(features) // 200_000, columns].to(network.mean))

    def loss(batch: Tensor) -> Tensor:
        left, right = network.sort(profiles[pairs[batch].T])
        logits = network(features[batch][:, columns].to(left), left, right)
        return F.binary_cross_entropy_with_logits(logits, targets[batch], weights[batch])

    # Smaller batches for a small corpus, which would otherwise get only a handful of steps.
    size = int(np.clip(len(features) // 100, 16, 512))
    epochs = [torch.from_numpy(np.flatnonzero(seen)) for seen in examples.seen.T if seen.any()]
    batches = [rows[torch.randperm(len(rows))].split(size) for rows in epochs]
    fit(network, loss, batches, learning_rate=0.003, name=f"{kind} linker", on_loss=on_loss)
