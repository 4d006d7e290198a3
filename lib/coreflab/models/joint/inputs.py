"""Mentions as tensors: all that the joint model sees of a set of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from coreflab.arrays import Indices
from coreflab.corpus.documents import KINDS, Kind, MentionInContext, chain_numbers, sentence_numbers
from coreflab.features.embeddings.families import MentionVectors
from coreflab.features.lexical import content_spans
from coreflab.features.roles import EMPTY, find_roles

EntityStart = Literal["gold", "string_match"]

OTHER: dict[Kind, Kind] = {"event": "entity", "entity": "event"}

# One document's "he" is too often several people.
_ENGLISH = """i me my you your he him his she her it its we us our they them their this that these
    those who whom whose which"""
_DUTCH = """ik me mij mijn je jij jou jouw u uw hij hem zijn zij ze haar het we wij ons onze hen hun
    dit dat deze die wie"""
_PRONOUNS = {"en": frozenset(_ENGLISH.split()), "nl": frozenset(_DUTCH.split())}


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
    entity_start: EntityStart = "string_match",
    language: str = "en",
    device: torch.device | str = "cpu",
) -> Inputs:
    """Part mentions by kind and find their roles. No label is read unless `entity_start` is gold.

    Events start alone. Entities start as chains inside each document: the gold ones, or those
    with the same content words, pronouns apart.
    """
    kinds = np.array([item.mention.kind for item in mentions])
    everything = Mentions(
        rows=np.arange(len(mentions)),
        topics=topics,
        sentences=np.array(sentence_numbers(mentions), np.int64),
        start=_start_chains(mentions, entity_start, language),
        fillers=find_roles(mentions),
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


def _take(mentions: Mentions, rows: Indices, other_rows: Indices) -> Mentions:
    """Some of the mentions, whose fillers all lie in the sorted `other_rows`."""
    fillers = mentions.fillers[rows]
    return Mentions(
        rows=mentions.rows[rows],
        topics=mentions.topics[rows],
        sentences=mentions.sentences[rows],
        start=np.unique(mentions.start[rows], return_inverse=True)[1],
        fillers=np.where(fillers == EMPTY, EMPTY, np.searchsorted(other_rows, fillers)),
        strings=[mentions.strings[row] for row in rows],
        contextual=mentions.contextual[rows],
        static=mentions.static[rows],
    )


def _start_chains(
    mentions: Sequence[MentionInContext], entity_start: EntityStart, language: str
) -> Indices:
    labels: Sequence[object] = (
        chain_numbers(mentions)
        if entity_start == "gold"
        else [_content(item, language) for item in mentions]
    )
    numbers: dict[object, int] = {}
    start = np.zeros(len(mentions), np.int64)
    for row, (item, label) in enumerate(zip(mentions, labels, strict=True)):
        is_acronym = len(item.text) > 1 and item.text.isupper()  # US, WHO
        is_pronoun = label in _PRONOUNS.get(language, ()) and not is_acronym
        alone = item.mention.kind == "event" or is_pronoun
        start[row] = numbers.setdefault(row if alone else (item.document.id, label), len(numbers))
    return start


def _content(item: MentionInContext, language: str) -> str:
    spans = content_spans(item, language=language)
    return " ".join(item.document.text[start:end] for start, end in spans).lower()
