"""What `resolve` returns: the documents with named chains, and links for a person to check."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.blocks import UNKNOWN, BlockScores
from coreflab.corpus.documents import Corpus, Kind, Mention, MentionInContext, chain_numbers
from coreflab.errors import check_choice, warn
from coreflab.resolve.corrections import Correction, Place
from coreflab.resolve.linking import merged_chains, scaled
from coreflab.resolve.suggestions import (
    PairScores,
    Suggestion,
    find_suggestions,
    most_useful_first,
    write_suggestions,
)

if TYPE_CHECKING:
    from coreflab.overview.tables import Tables

Given = Literal["keep", "across", "merge", "ignore"]

_MERGES_LISTED = 5


@dataclass(frozen=True)
class Placement:
    """A chain number and a confidence for each mention, and what they rest on."""

    mentions: Sequence[MentionInContext]  # with their given chains
    chains: Indices
    confidences: Floats
    scored: PairScores
    corrections: Sequence[Correction] = ()


class Resolution:
    """What `resolve` found. `corpus` is the input with a chain for every mention.

    The constructor clusters the scores of a version 1 resolver. A confidence is then a mention's
    mean score with the rest of its chain, or, for one that stands alone, 1 less its best with any
    chain. Scores are scaled so that chains merge from 0.5 up.
    """

    def __init__(
        self,
        source: Corpus,
        mentions: Sequence[MentionInContext],
        scores: BlockScores,
        thresholds: Floats,
        *,
        mode: Given,
    ) -> None:
        self._story_of: Mapping[str, str] = {}
        known = np.array(chain_numbers(mentions), np.int64)
        labelled = np.array([item.mention.chain is not None for item in mentions], bool)
        given = np.where(labelled, known, UNKNOWN)
        if mode == "merge":
            chains = merged_chains(scores, thresholds, given)
        else:
            ids = np.array([item.document.id for item in mentions], object)
            scopes = np.unique(ids, return_inverse=True)[1] if mode == "across" else None
            chains = scores.chains(thresholds, given=given, scopes=scopes)
        inside, outside = (scaled(side, thresholds) for side in scores.affinities(chains))
        confidences = np.where(np.bincount(chains)[chains] > 1, inside, 1 - outside)
        scored = PairScores(scores, thresholds, np.arange(len(mentions)), known)
        self._place(source, Placement(mentions, chains, confidences, scored))

    @classmethod
    def _of(cls, source: Corpus, placement: Placement, story_of: Mapping[str, str]) -> Self:
        resolution = cls.__new__(cls)
        resolution._story_of = story_of
        resolution._place(source, placement)
        return resolution

    def _place(self, source: Corpus, placement: Placement) -> None:
        mentions, chains = placement.mentions, placement.chains
        names = _names([item.mention for item in mentions], chains)
        rows = defaultdict(list)
        for row, item in enumerate(mentions):
            rows[item.document.id].append(row)

        def placed(mention: Mention, row: int) -> Mention:
            if mention.chain == (name := names[chains[row]]):
                return mention
            confidence = round(float(placement.confidences[row]), 3)
            return replace(mention, chain=name, confidence=confidence)

        documents, resolved_mentions = [], list(mentions)
        for document in source.documents:
            own = rows[document.id]
            # The source's own mentions, as tokenising may have trimmed those that were scored.
            originals = document.mentions or [mentions[row].mention for row in own]
            resolved = [placed(mention, row) for mention, row in zip(originals, own, strict=True)]
            sentences = mentions[own[0]].document.sentences if own else ()
            sentences = document.sentences or sentences
            documents.append(replace(document, mentions=tuple(resolved), sentences=sentences))
            for row, mention in zip(own, resolved, strict=True):
                resolved_mentions[row] = MentionInContext(documents[-1], mention)
        self._placement = replace(placement, mentions=resolved_mentions)
        self.corpus = Corpus(source.name, tuple(documents))

    def by_story(self) -> Corpus:
        """`corpus`, which keeps the input's own topics, with the stories in their place."""
        documents = (
            replace(document, topic=self._story_of.get(document.id, document.topic))
            for document in self.corpus.documents
        )
        return replace(self.corpus, documents=tuple(documents))

    def chains(self, kind: Kind | None = None) -> list[list[MentionInContext]]:
        """The mentions of each chain, of one kind or of both, the largest chain first."""
        if kind is not None:
            check_choice("kind", kind, Kind)
        found = defaultdict(list)
        for item in self.corpus.mentions(kind):
            found[item.mention.kind, item.mention.chain].append(item)
        return sorted(found.values(), key=len, reverse=True)

    def tables(self) -> "Tables":
        """DataFrames of the `stories`, `events`, `entities`, `mentions` and `articles`."""
        from coreflab.overview.tables import make_tables  # pandas is slow to import

        return make_tables(self.by_story())

    def write_tables(self, folder: str | Path) -> None:
        """Write `tables` as CSV files in a folder, which is made if need be."""
        self.tables().write(folder)

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """The likeliest links that the input lacks, best first.

        Each joins two given chains or unlabelled mentions, and shows their best pair. None
        follows from those above it, or joins two chains that a correction keeps apart.
        """
        placement = self._placement
        found = find_suggestions(placement.scored, placement.mentions, placement.chains)
        different = [correction for correction in placement.corrections if not correction.is_same]
        if not different:
            return found
        chain_at = {Place.of(item): item.mention.chain for item in placement.mentions}
        apart = {frozenset((chain_at.get(c.left), chain_at.get(c.right))) for c in different}
        return [s for s in found if {s.left.mention.chain, s.right.mention.chain} not in apart]

    def write_suggestions(self, path: str | Path) -> None:
        """Write `suggestions` as CSV, the most useful first, with each mention marked [[so]]."""
        sizes = Counter((i.mention.kind, i.mention.chain) for i in self._placement.mentions)
        write_suggestions(
            most_useful_first(self.suggestions, sizes),
            self._placement.corrections,
            Path(path).expanduser(),
        )


def _names(mentions: Sequence[Mention], chains: Indices) -> dict[int, str]:
    """A chain's id is its commonest given one. New ones are numbered by kind, the largest first.

    Of a given chain that a correction has split, the largest part keeps the id.
    """
    taken = {mention.chain for mention in mentions}
    used: set[tuple[Kind, str]] = set()
    counters: dict[str, count[int]] = defaultdict(lambda: count(1))
    names, merged = {}, []
    for rows in sorted(groups(chains), key=lambda rows: (-len(rows), rows[0])):
        kind = mentions[rows[0]].kind
        labels = (mentions[row].chain for row in rows)
        given = Counter(c for c in labels if c is not None and (kind, c) not in used)
        fresh = (name for n in counters[kind] if (name := f"{kind}-{n}") not in taken)
        name = names[chains[rows[0]]] = given.most_common(1)[0][0] if given else next(fresh)
        used.add((kind, name))
        merged += [(kind, other, name) for other in given if other != name]
    if gone := [f"{old!r} into {new!r}" for kind, old, new in merged if (kind, old) not in used]:
        unlisted = len(gone) - _MERGES_LISTED
        more = f", and {unlisted:,} more" if unlisted > 0 else ""
        warn(f"{len(gone):,} given chain(s) were merged: {', '.join(gone[:_MERGES_LISTED])}{more}.")
    return names
