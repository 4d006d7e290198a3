"""Mentions as tensors: all that the joint model sees of a set of documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from coreflab.arrays import Indices
from coreflab.corpus.documents import KINDS, Kind, MentionInContext, sentence_numbers
from coreflab.features.embeddings.families import MentionVectors
from coreflab.features.parsing import Parses
from coreflab.features.roles import EMPTY, find_roles
from coreflab.models.joint.starts import EntityStart, starting_chains

OTHER: dict[Kind, Kind] = {"event": "entity", "entity": "event"}


@dataclass(frozen=True)
class Mentions:
    """The n mentions of one kind. A family of embeddings that is left out has width 0."""

    rows: Indices  # (n,) positions among the mentions of both kinds
    topics: Indices  # (n,)
    sentences: Indices  # (n,) equal for the mentions of one sentence
    start: Indices  # (n,) the chains that merging starts from
    fillers: Indices  # (n, 4) positions among the other kind, or EMPTY
    strings: Sequence[str]
    contextual: Tensor  # (n, contextual width)
    static: Tensor  # (n, static width)

    def __len__(self) -> int:
        return len(self.rows)


Inputs = dict[Kind, Mentions]
Chains = dict[Kind, Indices]


def joint_inputs(
    mentions: Sequence[MentionInContext],
    topics: Indices,
    vectors: MentionVectors,
    *,
    entity_start: EntityStart | Indices = "string_match",
    parses: Parses | None = None,
    language: str = "en",
    device: torch.device | str = "cpu",
) -> Inputs:
    """Split mentions by kind and find their roles. No chain is read unless the start is gold.

    Events start alone. Entities start as chains inside each document: the gold ones, those with
    the same content words (pronouns apart), or those of an array with a chain for each mention.
    Roles come from the `parses` of the sentences, or else from nearness.
    """
    kinds = np.array([item.mention.kind for item in mentions])
    everything = Mentions(
        rows=np.arange(len(mentions)),
        topics=topics,
        sentences=np.array(sentence_numbers(mentions), np.int64),
        start=starting_chains(mentions, entity_start, language),
        fillers=find_roles(mentions, parses),
        strings=vectors.strings,
        contextual=torch.tensor(vectors.contextual, dtype=torch.float32, device=device),
        static=torch.tensor(vectors.static, dtype=torch.float32, device=device),
    )
    rows = {kind: np.flatnonzero(kinds == kind) for kind in KINDS}
    return {kind: _take(everything, rows[kind], rows[OTHER[kind]]) for kind in KINDS}


def by_topic(inputs: Inputs) -> list[Inputs]:
    """The same mentions, one topic at a time. Their `rows` still count from the whole."""
    parts = []
    for topic in np.union1d(inputs["event"].topics, inputs["entity"].topics):
        rows = {kind: np.flatnonzero(inputs[kind].topics == topic) for kind in KINDS}
        parts.append({kind: _take(inputs[kind], rows[kind], rows[OTHER[kind]]) for kind in KINDS})
    return parts


def start_chains(inputs: Inputs) -> Chains:
    return {kind: mentions.start for kind, mentions in inputs.items()}


def renumbered_in_order(chains: Indices) -> Indices:
    """The same chains numbered from 0 without gaps, the lowest number staying the lowest."""
    _, numbers = np.unique(chains, return_inverse=True)
    return numbers


def _take(mentions: Mentions, rows: Indices, other_rows: Indices) -> Mentions:
    """Some of the mentions, whose fillers all lie in the sorted `other_rows`."""
    fillers = mentions.fillers[rows]
    return Mentions(
        rows=mentions.rows[rows],
        topics=mentions.topics[rows],
        sentences=mentions.sentences[rows],
        start=renumbered_in_order(mentions.start[rows]),
        fillers=np.where(fillers == EMPTY, EMPTY, np.searchsorted(other_rows, fillers)),
        strings=[mentions.strings[row] for row in rows],
        contextual=mentions.contextual[rows],
        static=mentions.static[rows],
    )
