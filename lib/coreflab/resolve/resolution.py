"""Pair scores into named chains, confidences, and links for a person to check."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import minimum_spanning_tree

from coreflab.arrays import Floats, Indices, groups
from coreflab.atomic import write_text
from coreflab.clustering.blocks import UNKNOWN, BlockScores
from coreflab.corpus.documents import Corpus, Kind, Mention, MentionInContext, chain_numbers
from coreflab.corpus.io.cells import guard
from coreflab.errors import check_choice, warn
from coreflab.resolve.linking import merged_chains, with_odds

if TYPE_CHECKING:
    from coreflab.overview.tables import Tables

Given = Literal["keep", "across", "merge", "ignore"]

_WORTH_A_LOOK = 0.25  # on the scale of confidences
_CONTEXT = 300  # characters of a sentence on either side of a mention
_COLUMNS = ("mention", "sentence", "document", "start", "end", "chain")


@dataclass(frozen=True)
class Suggestion:
    """Two mentions that the input does not link. `linked` says whether the output does."""

    score: float
    left: MentionInContext
    right: MentionInContext
    linked: bool


class Resolution:
    """What `resolve` found. `corpus` is the input with a chain for every mention.

    A confidence is a mention's mean score with the rest of its chain, or, for one that stands
    alone, 1 less its best with any chain. Scores are scaled so that chains merge from 0.5 up.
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
        self._scores, self._thresholds = scores, thresholds
        self._units = np.array(chain_numbers(mentions), np.int64)
        labelled = np.array([item.mention.chain is not None for item in mentions], bool)
        given = np.where(labelled, self._units, UNKNOWN)
        if mode == "merge":
            self._chains = merged_chains(scores, thresholds, given)
        else:
            ids = np.array([item.document.id for item in mentions], object)
            scopes = np.unique(ids, return_inverse=True)[1] if mode == "across" else None
            self._chains = scores.chains(thresholds, given=given, scopes=scopes)
        inside, outside = (_scaled(side, thresholds) for side in scores.affinities(self._chains))
        confidences = np.where(np.bincount(self._chains)[self._chains] > 1, inside, 1 - outside)
        names = _names([item.mention for item in mentions], self._chains)

        rows = defaultdict(list)
        for row, item in enumerate(mentions):
            rows[item.document.id].append(row)
        documents, self._mentions = [], list(mentions)
        for document in source.documents:
            own = rows[document.id]
            # The source's own mentions, as tokenising may have trimmed those that were scored.
            originals = document.mentions or [mentions[row].mention for row in own]
            resolved = [
                m
                if m.chain == (name := names[self._chains[row]])
                else replace(m, chain=name, confidence=round(float(confidences[row]), 3))
                for row, m in zip(own, originals, strict=True)
            ]
            sentences = mentions[own[0]].document.sentences if own else ()
            sentences = document.sentences or sentences
            documents.append(replace(document, mentions=tuple(resolved), sentences=sentences))
            for row, mention in zip(own, resolved, strict=True):
                self._mentions[row] = MentionInContext(documents[-1], mention)
        self.corpus = Corpus(source.name, tuple(documents))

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

        return make_tables(self.corpus)

    def write_tables(self, folder: str | Path) -> None:
        """Write `tables` as CSV files in a folder, which is made if need be."""
        self.tables().write(folder)

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """The likeliest links that the input lacks, best first.

        Each joins two given chains or unlabelled mentions, and shows their best pair. None
        follows from those above it.
        """
        units = self._units
        pairs, means = self._scores.between(units)
        _, first = np.unique(units, return_index=True)
        scores = _scaled(means, self._thresholds[first[pairs[:, 0]]])
        kept = scores >= _WORTH_A_LOOK
        if not kept.any():
            return []
        costs = coo_array((2 - scores[kept], pairs[kept].T.astype(np.int32)), (len(first),) * 2)
        forest = minimum_spanning_tree(costs).tocoo()
        ranked = np.argsort(forest.data, kind="stable")
        wanted = _codes(forest.row[ranked], forest.col[ranked])

        entries = triu(self._scores.totals, 1, "coo")
        codes = _codes(units[entries.row], units[entries.col])
        order = np.lexsort((-entries.data, codes))
        best = order[np.searchsorted(codes[order], wanted)]
        mentions, chains = self._mentions, self._chains
        rows = zip(forest.data[ranked], entries.row[best], entries.col[best], strict=True)
        return [
            Suggestion(float(2 - cost), mentions[i], mentions[j], bool(chains[i] == chains[j]))
            for cost, i, j in rows
        ]

    def write_suggestions(self, path: str | Path) -> None:
        """Write `suggestions` as CSV, with each mention marked [[so]] in its sentence."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["score", "kind", "linked", *(f"{c}_{n}" for n in "12" for c in _COLUMNS)])
        for found in self.suggestions:
            row = [f"{found.score:.3f}", found.left.mention.kind, "yes" if found.linked else "no"]
            writer.writerow([*row, *_cells(found.left), *_cells(found.right)])
        write_text(Path(path).expanduser(), "\ufeff" + text.getvalue())  # or Excel misreads accents


def _scaled(scores: Floats, thresholds: Floats) -> Floats:
    """The scores with their odds shifted, so that the threshold falls on 0.5."""
    return with_odds(scores.clip(0, 1), (1 - thresholds) / thresholds)


def _codes(one: Indices, other: Indices) -> Indices:
    """One number for each unordered pair."""
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def _names(mentions: Sequence[Mention], chains: Indices) -> dict[int, str]:
    """A chain's id is its commonest given one. New ones are numbered by kind, the largest first."""
    taken = {mention.chain for mention in mentions}
    counters: dict[str, count[int]] = defaultdict(lambda: count(1))
    names, merged = {}, []
    for rows in sorted(groups(chains), key=lambda rows: (-len(rows), rows[0])):
        given = Counter(chain for row in rows if (chain := mentions[row].chain) is not None)
        kind = mentions[rows[0]].kind
        fresh = (name for n in counters[kind] if (name := f"{kind}-{n}") not in taken)
        name = names[chains[rows[0]]] = given.most_common(1)[0][0] if given else next(fresh)
        merged += [f"{other!r} into {name!r}" for other in given if other != name]
    if merged:
        more = f", and {len(merged) - 5:,} more" * (len(merged) > 5)
        warn(f"{len(merged):,} given chain(s) were merged: {', '.join(merged[:5])}{more}.")
    return names


def _cells(item: MentionInContext) -> list[str]:
    text, (start, end), mention = item.document.text, item.sentence_span, item.mention
    before = text[max(start, mention.start - _CONTEXT) : mention.start]
    after = text[mention.end : min(end, mention.end + _CONTEXT)]
    sentence = f"{before}[[{text[mention.start : mention.end]}]]{after}"
    cells = item.text, sentence, item.document.id, mention.start, mention.end, mention.chain
    return [guard(" ".join(str(cell).split())) for cell in cells]
