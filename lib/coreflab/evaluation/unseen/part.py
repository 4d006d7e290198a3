"""One part of a split: its documents, its mentions, and the topic in which each is resolved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices, groups
from coreflab.corpus.documents import KINDS, Document, Kind, MentionInContext, chain_numbers
from coreflab.corpus.relabelling import without_labels
from coreflab.evaluation.overlap import ABSENT
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.unseen.splits import known_topics


@dataclass(frozen=True)
class Detection:
    """How the mentions that a detector found stand to those of the key."""

    labelled: "UnseenPart"  # the same documents, with the key's mentions
    by_span: Indices  # for each found mention, its position among those, or ABSENT
    by_head: Indices


@dataclass(frozen=True)
class Alignment:
    """The scored mentions of one kind: the key's, and then any that only the detector found."""

    mentions: list[MentionInContext]
    key: Indices  # ABSENT for a mention that the key lacks
    rows: Indices  # each one's position among the part's mentions, or ABSENT if it was not found
    units: Indices  # what tests resample: the corpus's own topics, if it has them

    def chains(self, response: Indices) -> Chains:
        """Both sides, given a chain number for each of the part's mentions."""
        return Chains(self.key, np.append(response, ABSENT)[self.rows], self.units)


@dataclass(frozen=True)
class UnseenPart:
    """Documents with their mentions of both kinds, and the topic of each document.

    `rows` is where these mentions lie among those of the whole split. If they come from a
    `detection`, each has the chain of the key's mention with its head, or else stands alone.
    """

    documents: list[Document]
    mentions: list[MentionInContext]
    topic_of: Mapping[str, int]
    rows: slice
    language: str
    detection: Detection | None = None

    @classmethod
    def of(
        cls, documents: Sequence[Document], topic_of: Mapping[str, int], *, language: str
    ) -> Self:
        """With the documents' labelled mentions."""
        mentions = [
            MentionInContext(document, mention)
            for document in documents
            for mention in document.mentions
            if mention.chain is not None
        ]
        return cls(list(documents), mentions, topic_of, slice(0, len(mentions)), language)

    def after(self, earlier: "UnseenPart") -> Self:
        start = earlier.rows.stop
        return replace(self, rows=slice(start, start + len(self.mentions)))

    @property
    def labelled(self) -> "UnseenPart":
        """The part with the key's mentions, which is itself unless a detector found them."""
        return self.detection.labelled if self.detection else self

    @cached_property
    def key(self) -> Indices:
        """Each mention's gold chain."""
        return np.array(chain_numbers(self.mentions), np.int64)

    @cached_property
    def topics(self) -> Indices:
        """Each mention's topic."""
        return np.array([self.topic_of[item.document.id] for item in self.mentions], np.int64)

    @property
    def document_topics(self) -> Indices:
        """Each document's topic. One without mentions has the first, to which it adds nothing."""
        with_mentions = {item.document.id for item in self.mentions}
        topics = (self.topic_of[d.id] if d.id in with_mentions else 0 for d in self.documents)
        return np.fromiter(topics, np.int64)

    def of_kind(self, kind: Kind) -> Indices:
        """The positions of the events, or of the entities."""
        return np.flatnonzero([item.mention.kind == kind for item in self.mentions])

    def blocks(self) -> list[Indices]:
        """The positions of each topic's entities, and of its events. Only those may be linked."""
        is_event = np.array([item.mention.kind == "event" for item in self.mentions])
        return groups(2 * self.topics + is_event)

    def labelled_pairs(
        self, *, non_links_per_link: float | None = None, seed: int = 0
    ) -> tuple[Indices, NDArray[np.bool_]]:
        """The (n, 2) pairs of one topic and one kind, and whether each is a link.

        They are positions in this part's `mentions`. With `non_links_per_link`, all links are
        kept, and the other pairs are a random sample of at most that many for each.
        """
        pairs = self.pairs() - self.rows.start
        is_link = self.key[pairs[:, 0]] == self.key[pairs[:, 1]]
        if non_links_per_link is None:
            return pairs, is_link
        non_links = np.random.default_rng(seed).permutation(np.flatnonzero(~is_link))
        is_kept = is_link.copy()
        is_kept[non_links[: round(non_links_per_link * is_link.sum())]] = True
        return pairs[is_kept], is_link[is_kept]

    def pairs(self) -> Indices:
        """All (n, 2) pairs of one topic and one kind, as positions in the task's mentions."""
        pairs = [rows[np.column_stack(np.triu_indices(len(rows), 1))] for rows in self.blocks()]
        return self.rows.start + np.concatenate(pairs)

    def documents_to_resolve(self, *, chains: bool = False) -> list[Document]:
        """The documents with just these mentions, and with no labels unless `chains` are wanted."""
        documents = []
        for document in self.documents:
            kept = tuple(m for m in document.mentions if m.chain is not None)
            documents.append(without_labels(replace(document, mentions=kept), chains=chains))
        return documents

    @cached_property
    def unlabelled_mentions(self) -> list[MentionInContext]:
        """`mentions` as a model is shown them."""
        return [MentionInContext(d, m) for d in self.documents_to_resolve() for m in d.mentions]

    @cached_property
    def alignments(self) -> dict[Kind, Alignment]:
        """For each kind that the key has. A found mention must have the span of a labelled one."""
        rows = np.arange(len(self.mentions))
        return self._aligned(self.detection.by_span if self.detection else rows)

    @cached_property
    def head_alignments(self) -> dict[Kind, Alignment]:
        """The same, where it is enough to have its head."""
        return self._aligned(self.detection.by_head if self.detection else np.arange(len(self.key)))

    def _aligned(self, partners: Indices) -> dict[Kind, Alignment]:
        labelled, spurious = self.labelled, np.flatnonzero(partners == ABSENT)
        found_at = np.full(len(labelled.mentions), ABSENT)
        found_at[partners[partners != ABSENT]] = np.flatnonzero(partners != ABSENT)

        mentions = [*labelled.mentions, *(self.mentions[row] for row in spurious)]
        key = np.concatenate([labelled.key, np.full(len(spurious), ABSENT)])
        rows = np.concatenate([found_at, spurious])
        units = known_topics([item.document for item in mentions])
        if units is None:
            units = np.array([self.topic_of[item.document.id] for item in mentions])
        alignments = {}
        for kind in KINDS:
            if len(own := np.flatnonzero([item.mention.kind == kind for item in mentions])):
                of_kind = [mentions[number] for number in own]
                alignments[kind] = Alignment(of_kind, key[own], rows[own], units[own])
        return alignments
