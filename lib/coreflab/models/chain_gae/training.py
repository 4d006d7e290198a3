"""Training the decoders, one round after another."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from coreflab.arrays import Indices
from coreflab.errors import CoreflabError, check_choice
from coreflab.models.chain_gae.masking import Hide, Mask, draw_masks
from coreflab.models.chain_gae.model import ChainAutoencoder, Decoder, decoder_inputs

LINK, NON_LINK, DRAWN = range(3)  # the sources of an example

UPDATES_PER_EPOCH = 20
_BATCH = 192  # from each source
_DRAWN_WEIGHT = 10  # against 1 for each of the other sources
_PRIOR_SPEED = 5  # the prior's learning rate, in multiples of the others'
# From fewer hidden links a decoder learns them by heart, so its weight decay rises in proportion.
_ENOUGH_LINKS = 400
_MAX_DECAY_FACTOR = 20


def train_chain_autoencoder(
    model: ChainAutoencoder,
    links: Indices,
    non_links: Indices,
    *,
    hide: Hide = "links",
    folds: int = 10,
    drawn_pairs: bool = True,
    epochs: int = 30,
    learning_rate: float = 0.01,
    weight_decay: float = 1.0,
    seed: int = 0,
    on_loss: Callable[[float], None] | None = None,
) -> list[float]:
    """Train `model` in place, and return each epoch's loss; every round has `epochs` of them.

    `non_links` are known to be such, and are a uniform sample of those inside topics. Few of them
    look like links, so `drawn_pairs` adds many unlabelled pairs. No held-out label is needed.
    """
    check_choice("hide", hide, Hide)
    if folds < 2:
        raise CoreflabError(f"folds is {folds}; it must be at least 2, so that some links show.")
    rng = np.random.default_rng(seed)
    losses: list[float] = []
    for number in range(len(model.decoders)):
        masks = draw_masks(model.nodes, links, hide=hide, folds=folds, rng=rng)
        drawn = max(model.nodes.size, _BATCH) if drawn_pairs else 0
        examples = _examples(model, number, masks, non_links, drawn, rng)
        decoder = model.decoder(number)
        for loss in _train_decoder(decoder, examples, epochs, learning_rate, weight_decay, rng):
            if not math.isfinite(loss):
                raise CoreflabError(
                    f"The loss is {loss} in epoch {len(losses) + 1}. Lower learning_rate from "
                    f"{learning_rate}, or weight_decay from {weight_decay}."
                )
            losses.append(loss)
            if on_loss:
                on_loss(loss)
    return losses


@dataclass(frozen=True)
class _Examples:
    inputs: Tensor  # (examples, features)
    sources: Indices


def _examples(
    model: ChainAutoencoder,
    decoders_done: int,
    masks: list[Mask],
    non_links: Indices,
    drawn: int,
    rng: np.random.Generator,
) -> _Examples:
    """For each mask: its hidden links, a share of the non-links, and `drawn` unlabelled pairs."""
    inputs, sources = [], []
    for mask, share in zip(masks, np.array_split(non_links, len(masks)), strict=True):
        encoding = model.encode(mask.visible, decoders_done)
        parts = [mask.hidden, share, model.nodes.draw_pairs(drawn, rng)]
        pairs = np.concatenate(parts)
        source = np.repeat([LINK, NON_LINK, DRAWN], [len(part) for part in parts])
        unknown = ~encoding.connected(pairs)
        if unknown.any():
            inputs.append(decoder_inputs(encoding, pairs[unknown]))
            sources.append(source[unknown])
    examples = _Examples(torch.cat(inputs).contiguous(), np.concatenate(sources))
    if NON_LINK not in examples.sources:
        raise CoreflabError(
            "There is no non-link to learn from. Give some pairs that no known links connect."
        )
    return examples


def _train_decoder(
    decoder: Decoder,
    examples: _Examples,
    epochs: int,
    learning_rate: float,
    weight_decay: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Yield each epoch's mean loss. The learning rate falls linearly to zero."""
    mean, spread = examples.inputs.mean(dim=0), examples.inputs.std(dim=0)
    spread[spread < 1e-4] = 1
    inputs = (examples.inputs - mean) / spread
    sources = np.unique(examples.sources)
    rows_by_source = [np.flatnonzero(examples.sources == source) for source in sources]
    shortage = _ENOUGH_LINKS / len(rows_by_source[LINK])
    weight_decay *= min(max(shortage, 1), _MAX_DECAY_FACTOR)
    layers: dict[str, Any] = {"params": [*decoder.first.parameters(), *decoder.second.parameters()]}
    prior = {"params": [decoder.prior], "lr": _PRIOR_SPEED * learning_rate, "weight_decay": 0}
    optimizer = torch.optim.AdamW(
        [layers, prior], learning_rate, weight_decay=weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, epochs * UPDATES_PER_EPOCH)
    for _ in range(epochs):
        total = 0.0
        for _ in range(UPDATES_PER_EPOCH):
            batch = np.concatenate([rng.choice(rows, _BATCH) for rows in rows_by_source])
            loss = source_loss(decoder(inputs[batch]).view(len(sources), _BATCH), decoder.prior)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        yield total / UPDATES_PER_EPOCH
    with torch.no_grad():  # the first layer takes over the scaling, so that its weights hold it
        decoder.first.weight.div_(spread)
        decoder.first.bias.sub_(decoder.first.weight @ mean)


def source_loss(log_ratios: Tensor, prior: Tensor) -> Tensor:
    """The cross-entropy of telling which source each example came from.

    `log_ratios` are the decoder's, with a row each for links, non-links and, if there are any,
    drawn pairs. Drawn pairs are a mixture of the other two sources, in the odds of `prior`. So
    a link among them is not taught as a non-link, and the prior is learnt too.
    """
    count = len(log_ratios)
    weights = torch.tensor([1.0, 1.0, _DRAWN_WEIGHT][:count])
    mixture = torch.logaddexp(logsigmoid(prior) + log_ratios, logsigmoid(-prior))
    densities = torch.stack([log_ratios, torch.zeros_like(log_ratios), mixture][:count], dim=2)
    guesses = (densities + weights.log()).log_softmax(dim=2)  # (source, examples, guessed source)
    return -guesses.diagonal(dim1=0, dim2=2).mean(dim=0) @ weights / weights.sum()
