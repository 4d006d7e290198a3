"""The links that the input lacks, as a list and as a file for a person to mark."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log1p
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import minimum_spanning_tree

from coreflab.arrays import Floats, Indices
from coreflab.atomic import write_text
from coreflab.clustering.blocks import BlockScores
from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.corpus.io.cells import guard, unguard
from coreflab.errors import CoreflabError
from coreflab.features.names import pronoun, proper_name
from coreflab.resolve.corrections import (
    DECISION,
    Correction,
    NotSuggestions,
    Place,
    read_corrections,
)
from coreflab.resolve.linking import scaled

_WORTH_A_LOOK = 0.25  # on the scale on which chains merge from 0.5
_CONTEXT = 300  # characters of a sentence on either side of a mention
_SIDE = ("mention", "sentence", "document", "start", "end", "chain")
_HEADER = ["score", "kind", "linked", *(f"{c}_{n}" for n in "12" for c in _SIDE), DECISION]
_NAME_FACTOR, _PRONOUN_FACTOR = 1.5, 0.1  # on a row's usefulness, for each of its two mentions


@dataclass(frozen=True)
class Suggestion:
    """Two mentions that the input does not link. `linked` says whether the output does."""

    score: float
    left: MentionInContext
    right: MentionInContext
    linked: bool


@dataclass(frozen=True)
class PairScores:
    """What a model scored. Each other field has a value for each row of `scores`."""

    scores: BlockScores
    thresholds: Floats
    mentions: Indices  # the one that stands for the row
    known_chains: Indices  # rows that were together before any score was looked at


def find_suggestions(
    scored: PairScores, mentions: Sequence[MentionInContext], chains: Indices
) -> list[Suggestion]:
    """The best pair of each two known chains in a maximum spanning forest, best first."""
    known = scored.known_chains
    pairs, means = scored.scores.between(known)
    _, first = np.unique(known, return_index=True)
    scores = scaled(means, scored.thresholds[first[pairs[:, 0]]])
    kept = scores >= _WORTH_A_LOOK
    if not kept.any():
        return []
    costs = coo_array((2 - scores[kept], pairs[kept].T.astype(np.int32)), (len(first),) * 2)
    forest = minimum_spanning_tree(costs).tocoo()
    ranked = np.argsort(forest.data, kind="stable")
    wanted = _codes(forest.row[ranked], forest.col[ranked])

    entries = triu(scored.scores.totals, 1, "coo")
    codes = _codes(known[entries.row], known[entries.col])
    order = np.lexsort((-entries.data, codes))
    best = order[np.searchsorted(codes[order], wanted)]
    lefts, rights = scored.mentions[entries.row[best]], scored.mentions[entries.col[best]]
    return [
        Suggestion(float(2 - cost), mentions[i], mentions[j], bool(chains[i] == chains[j]))
        for cost, i, j in zip(forest.data[ranked], lefts, rights, strict=True)
    ]


def most_useful_first(
    suggestions: Sequence[Suggestion], chain_sizes: Mapping[tuple[Kind, str | None], int]
) -> list[Suggestion]:
    """Doubtful links between large chains and between names come first, and pronouns last."""

    def usefulness(found: Suggestion) -> float:
        sides = found.left, found.right
        doubt = 4 * found.score * (1 - found.score)
        value = doubt * log1p(min(chain_sizes[i.mention.kind, i.mention.chain] for i in sides))
        for item in sides:
            if pronoun(item.text):
                value *= _PRONOUN_FACTOR
            elif item.mention.kind == "entity" and proper_name(item):
                value *= _NAME_FACTOR
        return value

    return sorted(suggestions, key=usefulness, reverse=True)


def check_no_decision_is_lost(path: Path, obeyed: Sequence[Correction]) -> None:
    """Refuse to write over a file whose marked rows this run will not write again."""
    if not path.is_file():
        return
    try:
        marked = read_corrections(path)
    except NotSuggestions:
        return
    known = {(c.left, c.right, c.is_same) for c in obeyed}
    if any((c.left, c.right, c.is_same) not in known for c in marked):
        raise CoreflabError(
            f"{path} has rows that someone has marked, and they would be lost. Add "
            f"`--corrections {path}` to obey and keep them, or write to another file."
        )


def write_suggestions(
    suggestions: Sequence[Suggestion], obeyed: Sequence[Correction], path: Path
) -> None:
    """The rows that are marked already go at the end, so that one file gathers all decisions."""
    check_no_decision_is_lost(path, obeyed)
    text = io.StringIO()
    added_columns = (name for c in obeyed for name in c.cells if name and name not in _HEADER)
    header = _HEADER + list(dict.fromkeys(added_columns))
    writer = csv.writer(text)
    writer.writerow(map(guard, header))
    decided = {frozenset((c.left, c.right)) for c in obeyed}
    for found in suggestions:
        if frozenset((Place.of(found.left), Place.of(found.right))) not in decided:
            row = [f"{found.score:.3f}", found.left.mention.kind, "yes" if found.linked else "no"]
            row += [*_cells(found.left), *_cells(found.right)]
            writer.writerow(row + [""] * (len(header) - len(row)))
    for correction in obeyed:
        writer.writerow(guard(unguard(correction.cells.get(name, ""))) for name in header)
    write_text(path, "\ufeff" + text.getvalue())  # or Excel misreads accents


def _codes(one: Indices, other: Indices) -> Indices:
    """One number for each unordered pair."""
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def _cells(item: MentionInContext) -> list[str]:
    text, (start, end), mention = item.document.text, item.sentence_span, item.mention
    before = text[max(start, mention.start - _CONTEXT) : mention.start]
    after = text[mention.end : min(end, mention.end + _CONTEXT)]
    sentence = f"{before}[[{text[mention.start : mention.end]}]]{after}"
    cells = item.text, sentence, item.document.id, mention.start, mention.end, mention.chain
    return [guard(" ".join(str(cell).split())) for cell in cells]
