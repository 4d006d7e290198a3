"""The brackets of CoNLL and CorefUD: `(7` opens a mention, `7)` closes it, `(7)` is both."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.sources import SourceFile
from coreflab.corpus.io.writing import Grid, Parts, outer_words
from coreflab.errors import CoreflabError

_BRACKET = re.compile(r"(\(?)([^()|]+)(\)?)")


@dataclass(slots=True)
class Bracketed:
    """A run of words. `label` follows the opening bracket, and `key` comes before the closing."""

    first: int
    last: int
    label: str
    key: str
    line: int = 0


class BracketReader:
    """Pairs the brackets of one document. `key_of` finds the closing key in an opening label."""

    def __init__(
        self, file: SourceFile, reading: Reading, key_of: Callable[[str], str] = str
    ) -> None:
        self._file, self._reading, self._key_of = file, reading, key_of
        self._found: list[Bracketed] = []
        self._open: dict[str, list[Bracketed]] = defaultdict(list)
        self._depth = 0

    def read(self, cell: str, word: int, line: int) -> None:
        with self._reading.at(self._file.at(line)):
            brackets = _BRACKET.findall(cell)
            whole = "".join(map("".join, brackets)) == cell.replace("|", "")
            # Some writers repeat the bare id of an open mention on the words inside it.
            opened = {label for opens, label, _ in brackets if opens}
            bare = {label for opens, label, closes in brackets if not opens and not closes}
            if not whole or not all(self._open.get(label) for label in bare - opened):
                raise Malformed(
                    f"expected chain brackets, found {quote(cell)}. Write '(7)' on a mention of "
                    "one token, and '(7' and '7)' around a longer one."
                )
            for opens, label, closes in brackets:
                key = self._key_of(label) if opens else label
                if opens:
                    self._found.append(Bracketed(word, word, label, key, line))
                    self._open[key].append(self._found[-1])
                    self._depth += 1
                if closes:
                    self._close(key, word)
        if self._depth > limits.NESTING:
            raise CoreflabError(
                f"{self._file.at(line)}: {self._depth:,} mentions are open at once, over the "
                f"limit of {limits.NESTING} for nesting. Close their brackets."
            )

    def _close(self, key: str, word: int) -> None:
        if not self._open[key]:
            raise Malformed(
                f"{quote(key + ')')} closes a mention that was never opened. Add the opening "
                "bracket, or remove this one."
            )
        self._open[key].pop().last = word
        self._depth -= 1

    def finish(self) -> list[Bracketed]:
        """The runs in the order of opening. One that is still open is an error."""
        unclosed = [run for stack in self._open.values() for run in stack]
        for run in sorted(unclosed, key=lambda run: run.line):
            self._reading.problems.error(
                self._file.at(run.line),
                f"the bracket {quote('(' + run.key)} is never closed. Add {quote(run.key + ')')} "
                "at the mention's last token.",
            )
        return self._found


def bracket_cells(runs: Iterable[Bracketed]) -> dict[int, list[str]]:
    """The brackets of each word that has any, in the order that CorefUD prescribes."""
    opening, single, closing = (defaultdict[int, list[str]](list) for _ in range(3))
    for run in sorted(runs, key=lambda run: (run.first, -run.last)):
        if run.first == run.last:
            single[run.first].append(f"({run.label})")
        else:
            opening[run.first].append(f"({run.label}")
            closing[run.last].insert(0, f"{run.key})")
    cells = {}
    for word in {*opening, *single, *closing}:
        if opening[word]:
            cells[word] = closing[word] + opening[word] + single[word]
        else:
            cells[word] = single[word] + closing[word]
    return cells


@dataclass(frozen=True)
class _Extent:
    """A mention's row in its grid and its outer words. Only a discontinuous one has `parts`."""

    row: int
    first: int
    last: int
    parts: Parts

    def fits_inside(self, outer: "_Extent") -> bool:
        """Whether brackets can show it inside a mention of its own chain."""
        leaves_a_part = any(
            start <= self.last and self.first <= end and not start <= self.first <= self.last <= end
            for start, end in outer.parts
        )
        both_are_discontinuous = bool(self.parts and outer.parts)
        return self.last <= outer.last and not leaves_a_part and not both_are_discontinuous


def _crossing_rows(grid: Grid, chains: Sequence[int], *, keeps_parts: bool) -> Iterator[int]:
    """The mentions that cannot keep their chain's number, in reading order."""
    extents = [
        _Extent(row, *outer_words(parts), parts if keeps_parts and len(parts) > 1 else [])
        for row, (_, parts) in enumerate(grid.mentions)
    ]
    open_mentions: dict[int, list[_Extent]] = defaultdict(list)  # of each chain, outermost first
    for extent in sorted(extents, key=lambda extent: (extent.first, -extent.last)):
        stack = open_mentions[chains[extent.row]]
        while stack and stack[-1].last < extent.first:
            stack.pop()
        if not stack:
            stack.append(extent)
        elif extent.fits_inside(stack[-1]):
            # What is nested in it must also keep to the parts of any mention around it.
            stack.append(replace(extent, parts=extent.parts or stack[-1].parts))
        else:
            yield extent.row


def chain_numbers_for(
    grids: Sequence[Grid], problems: Problems, *, keeps_parts: bool
) -> list[list[int]]:
    """A chain number from 1 for each mention of each grid.

    Brackets cannot hold two mentions of one chain that cross, nor, where parts are kept, one
    that overlaps a discontinuous mention's brackets ambiguously. The later gets a new number.
    """
    fresh = count(1)
    known: dict[object, int] = defaultdict(fresh.__next__)
    numbered = []
    for grid in grids:
        numbers = [
            next(fresh) if m.chain is None else known[m.kind, m.chain] for m, _ in grid.mentions
        ]
        for row in list(_crossing_rows(grid, numbers, keeps_parts=keeps_parts)):
            numbers[row] = next(fresh)
            what = "Mentions that cross another of their chain, given a new number"
            problems.note(grid.place, what)
        numbered.append(numbers)
    return numbered
