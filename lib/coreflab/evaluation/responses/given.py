"""An outside system's chains for mentions that a task has given it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coreflab.arrays import Indices
from coreflab.corpus import Kind, MentionInContext, chain_numbers, read_corpus
from coreflab.errors import CoreflabError, warn

_NUMBERED = re.compile(r"m(\d+)")


def read_chains(path: Path, mentions: Sequence[MentionInContext], kind: Kind) -> Indices:
    """A chain number for each of the mentions, which are all of one kind.

    The file is the corpus with other chains, in any format that keeps its offsets, or has the
    numbered lines of a run's `key_graph.conll`. A mention that it lacks stands alone.
    """
    found = read_corpus(path, kind=kind, predicted=True).mentions(kind)
    rows = _rows_among(found, mentions)
    # Each mention starts in a chain of its own, numbered after all of the file's chains.
    labels = np.arange(len(mentions)) + len(found)
    for place, chain in zip(rows, chain_numbers(found), strict=True):
        if place is not None:
            labels[place] = chain
    missing, extra = int((labels >= len(found)).sum()), rows.count(None)
    if missing == len(mentions):
        raise CoreflabError(
            f"{path} has none of the corpus's {kind} mentions. A response needs the same "
            "document ids, offsets and words, or the numbered lines of a run's key_graph.conll."
        )
    if missing or extra:
        warn(f"{path} lacks {missing:,} mentions, left alone, and has {extra:,} others, left out.")
    return labels


def _rows_among(
    found: Sequence[MentionInContext], mentions: Sequence[MentionInContext]
) -> list[int | None]:
    """Each found mention's position among `mentions`, or `None` if they lack it."""
    if all(_NUMBERED.fullmatch(item.text) for item in found):
        numbers = [int(item.text.removeprefix("m")) for item in found]
        return [number if number < len(mentions) else None for number in numbers]
    unused_rows = defaultdict(list)  # a list, because a span may be marked twice
    for row, item in enumerate(mentions):
        unused_rows[item.document.id, item.mention.spans, item.text].append(row)
    rows = []
    for item in found:
        candidates = unused_rows[item.document.id, item.mention.spans, item.text]
        rows.append(candidates.pop(0) if candidates else None)
    return rows
