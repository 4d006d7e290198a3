"""Training examples: links that are hidden from the encoder, for the decoder to find again."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.errors import CoreflabError
from coreflab.models.chain_gae.nodes import Nodes

Hide = Literal["links", "mentions"]


@dataclass(frozen=True)
class Mask:
    """The links that the encoder sees, and hidden ones inside topics that those do not imply."""

    visible: Indices
    hidden: Indices


def draw_masks(
    nodes: Nodes, links: Indices, *, hide: Hide, folds: int, rng: np.random.Generator
) -> list[Mask]:
    """Deal the links, or the mentions with all their links, into folds, and hide each fold once.

    In a small, dense graph the visible links may imply every hidden one. That would leave nothing
    to learn, so mentions are hidden instead.
    """
    if not nodes.in_one_topic(links).any():
        raise CoreflabError(
            "No known link lies inside a topic, so there is nothing to learn from. Raise "
            "train_fraction, or set `topics: none`."
        )
    if hide == "links":
        folds_of_links = (rng.permutation(len(links)) % folds)[:, None]
    else:
        folds_of_links = (rng.permutation(nodes.size) % folds)[links]
    masks = []
    for fold in range(folds):
        is_hidden = (folds_of_links == fold).any(axis=1)
        visible, hidden = links[~is_hidden], links[is_hidden]
        implied = np.equal(*components(visible, nodes.size)[hidden.T])
        masks.append(Mask(visible, hidden[~implied & nodes.in_one_topic(hidden)]))
    if not any(len(mask.hidden) for mask in masks):
        return draw_masks(nodes, links, hide="mentions", folds=folds, rng=rng)
    return masks
