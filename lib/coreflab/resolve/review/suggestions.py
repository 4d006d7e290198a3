"""The links that the input lacks, as a list and as a file for a person to mark."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log1p
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from coreflab.arrays import Floats, Indices, dense_ranks
from coreflab.atomic import write_text
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.odds import scaled
from coreflab.corpus.documents import Corpus, Kind, MentionInContext, Place
from coreflab.corpus.io.cells import guard, one_line, unguard
from coreflab.corpus.io.sheets import find_header
from coreflab.errors import CoreflabError
from coreflab.features.names import pronoun, proper_name
from coreflab.replacing import NOT_OURS
from coreflab.resolve.review.rows import DECISION, HEADER, Finder, MarkedRow, read_rows
from coreflab.textfiles import read_text

_WORTH_A_LOOK = 0.25  # on the scale on which chains merge from 0.5
_CONTEXT = 300  # characters of a sentence on either side of a mention
_NAME_FACTOR, _PRONOUN_FACTOR = 1.5, 0.1  # on a row's usefulness, for each of its two mentions


@dataclass(frozen=True)
class Suggestion:
    """Two mentions that may be one thing. `linked` says whether the output has them as one."""

    score: float
    left: MentionInContext
    right: MentionInContext
    linked: bool

    @property
    def pair(self) -> frozenset[Place]:
        return frozenset((self.left.place, self.right.place))


@dataclass(frozen=True)
class PairScores:
    """What a model scored. Each other field has a value for each row of `scores`."""

    scores: BlockScores
    thresholds: Floats
    mentions: Indices  # the one that stands for the row
    known_chains: Indices  # rows that were together before any score was looked at

    def parts(self) -> Iterator["PairScores"]:
        """Those of `BlockScores.parts`, between which there is nothing to suggest."""
        for rows, scores in self.scores.parts(self.known_chains):
            known_chains = dense_ranks(self.known_chains[rows])
            yield PairScores(scores, self.thresholds[rows], self.mentions[rows], known_chains)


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

    entries = scored.scores.totals.tocoo()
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


def check_suggestions_path(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".xlsm", ".ods"):
        raise CoreflabError(
            f"Suggestions are written as CSV, which {path} is not. Name a file that ends in .csv. "
            "`--corrections` reads workbooks too."
        )


def suggestions_loss(path: Path, corpus: Corpus, given: Sequence[MarkedRow]) -> str | None:
    """For `replacing.protect`. Notes are carried over, and so are decisions that the run knows.

    Those are the corpus's own, and the rows that were `given` as corrections.
    """
    text = read_text(path)
    header = find_header(text, lambda cells: len({cell.lower() for cell in cells} & set(HEADER)))
    names, *lines = csv.reader(io.StringIO(text), delimiter=header.delimiter)
    width = len({name.strip().lower() for name in names})
    if (
        header.line
        or header.score < 2
        or any(cell.strip() for line in lines for cell in line[width:])
    ):
        return NOT_OURS  # it has a title, or notes that are under no heading of their own
    try:
        rows = read_rows(path)
    except CoreflabError as error:
        return f"has marks that cannot be read, and would be lost ({error})"
    finder, decided = Finder(corpus.documents), {each.pair for each in corpus.decisions()}
    known = {row.decision for row in given} | {None}
    for row in rows:
        found = finder.decision(row)
        if row.decision not in known and not (found and found.pair in decided):
            return f"has decisions that would be lost (`--corrections {path}` obeys and keeps them)"
    return None


def write_suggestions(
    suggestions: Sequence[Suggestion], kept: Sequence[MarkedRow], path: Path
) -> None:
    """The `kept` rows that have a decision or a note go at the end, and are not suggested again.

    Of two on one pair, the later one's cells win. A run that found nothing new keeps all rows.
    """
    added_columns = list(dict.fromkeys(n for row in kept for n in row.cells if n not in HEADER))
    header = HEADER + added_columns
    where = [header.index(f"{name}_{n}") for n in "12" for name in ("document", "start", "end")]
    old_lines: dict[tuple[str, ...], list[str]] = {}
    for row in kept:
        if not suggestions or any(row.cells.get(name) for name in (DECISION, *added_columns)):
            line = [_cell(unguard(row.cells.get(name, ""))) for name in header]
            pair = tuple(line[column] for column in where)
            pair = pair if all(pair) else tuple(line)  # a remark in a row of its own
            earlier = old_lines.get(pair, line)
            old_lines[pair] = [new or old for new, old in zip(line, earlier, strict=True)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guard, header))
    for found in suggestions:
        line = [f"{found.score:.3f}", found.left.mention.kind, "yes" if found.linked else "no"]
        line += [*_cells(found.left), *_cells(found.right)]
        if tuple(line[column] for column in where) not in old_lines:
            writer.writerow(line + [""] * (len(header) - len(line)))
    writer.writerows(old_lines.values())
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
    return [_cell(str(cell)) for cell in cells]


def _cell(text: str) -> str:
    """One line that is no formula. UTF-8 cannot hold half an emoji."""
    return guard(" ".join(one_line(text).encode(errors="replace").decode().split()))
