"""CoNLL-2012 and its variants: one token a line, with chain brackets in the last column."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from coreflab.corpus import limits
from coreflab.corpus.documents import Mention
from coreflab.corpus.layout import Layout
from coreflab.corpus.problems import Problems, quote
from coreflab.corpus.reading import Malformed, Reading
from coreflab.corpus.sources import SourceFile
from coreflab.errors import CoreflabError

BEGIN = re.compile(r"^[ \t]*#\s*begin document\b(.*)", re.IGNORECASE | re.MULTILINE)
_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
_NAME = re.compile(r"\((.*)\)\s*;?(?:\s*part\s+(\S+))?")
_NO_MENTION = frozenset({"-", "_", "*", ""})


@dataclass
class Block:
    """What stands between `#begin document` and `#end document`: sentences of numbered rows."""

    name: str
    line: int
    sentences: list[list[tuple[int, list[str]]]] = field(default_factory=list)


def _block_name(header: str, file: SourceFile) -> str:
    if named := _NAME.fullmatch(header.strip()):
        name, part = named.groups()
        # The parts of an OntoNotes document are annotated, and scored, apart.
        return f"{name}_{part}" if part and part.strip("0") else name or file.name.stem
    return header.strip() or file.name.stem


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        return line.split()
    cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    return cells if " " not in cells[-1] else cells[:-1] + cells[-1].split()


def read_blocks(file: SourceFile, problems: Problems) -> Iterator[Block]:
    """The file's blocks. A file without any `#begin document` is one block."""
    block: Block | None = None
    begun = new_sentence = False
    unended = "this '#begin document' has no '#end document'. Add it; is the file cut short?"
    for number, line in file.lines(problems):
        if not line.strip():
            new_sentence = True
        elif "#" in line and (header := BEGIN.match(line)):
            if block:
                if begun:
                    problems.error(file.at(block.line), unended)
                else:
                    problems.error(file.at(block.line), "text before '#begin document'. Remove it.")
            block, begun = Block(_block_name(header[1], file), number), True
        elif "#" in line and _END.match(line):
            if block:
                yield block
            block = None
        elif line.startswith("#") and not _is_row(line):
            continue
        elif block is None and begun:
            problems.error(file.at(number), "a row outside any document. Add '#begin document'.")
            block = Block(file.name.stem, number)
        else:
            block = block or Block(file.name.stem, number)
            if new_sentence or not block.sentences:
                block.sentences.append([])
            block.sentences[-1].append((number, _cells(line)))
            new_sentence = False
    if block and begun:
        problems.error(file.at(block.line), unended)
    elif block:
        yield block


def _is_row(line: str) -> bool:
    """Whether a line that starts with `#` is a token, such as a hashtag, and not a comment."""
    cells = _cells(line)
    last = cells[-1]
    marked = last in _NO_MENTION or last.startswith("(") or last.endswith(")")
    return marked and ("\t" in line or len(cells) == 2)


def word_column(block: Block) -> int:
    """The first column after the counters, which in CoNLL-2012 is the fourth."""
    rows = [cells for sentence in block.sentences for _, cells in sentence]
    width = min(map(len, rows), default=0)
    counters = [c for c in range(width - 2) if all(cells[c].isdecimal() for cells in rows)]
    if not counters:
        return 3 if width > 4 else max(width - 2, 0)
    column = counters[0]
    while column in counters:
        column += 1
    # A topic's number may come before the document's name, and the token's number after it.
    if any(c > column for c in counters) and len({cells[column] for cells in rows}) < len(rows):
        steps = [c for c in counters if len({cells[c] for cells in rows}) > 1]
        if steps and steps[0] > column:
            column = steps[0]
            while column in counters:
                column += 1
    return column


def _brackets(cell: str, is_open: dict[str, list[int]]) -> Iterator[tuple[bool, str, bool]]:
    """Each bracket of a cell: whether it opens, its chain id, and whether it closes."""
    for part in cell.split("|"):
        found = re.findall(r"(\(?)([^()]+)(\)?)", part)
        if "".join(map("".join, found)) != part or not all(a or b for a, _, b in found):
            raise Malformed(
                f"the last column holds {quote(cell)}. Write '-' for no mention, '(7)' for one "
                "of a single token, or '(7' and '7)' around a longer one."
            )
        for opens, chain, closes in found:
            yield bool(opens), chain, bool(closes)


def _mentions(block: Block, file: SourceFile, reading: Reading) -> list[tuple[int, int, str]]:
    """First token, last token and chain id of each mention, in the order of opening."""
    rows = [row for sentence in block.sentences for row in sentence]
    mentions: list[tuple[int, int, str]] = []
    is_open: dict[str, list[int]] = defaultdict(list)
    depth = 0
    for token, (number, cells) in enumerate(rows):
        if cells[-1] in _NO_MENTION:
            continue
        with reading.at(file.at(number)):
            for opens, chain, closes in _brackets(cells[-1], is_open):
                if opens:
                    is_open[chain].append(len(mentions))
                    mentions.append((token, token, chain))
                    depth += 1
                if closes and not is_open[chain]:
                    raise Malformed(
                        f"{quote(chain + ')')} closes a mention that was never opened. "
                        "Add the opening bracket, or remove this one."
                    )
                if closes:
                    opened = is_open[chain].pop()
                    mentions[opened] = (mentions[opened][0], token, chain)
                    depth -= 1
        if depth > limits.NESTING:
            raise CoreflabError(
                f"{file.at(number)}: {depth:,} mentions are open at once, over the limit of "
                f"{limits.NESTING} for nesting. Close their brackets."
            )
    for opened in sorted(index for stack in is_open.values() for index in stack):
        first, _, chain = mentions[opened]
        reading.problems.error(
            file.at(rows[first][0]),
            f"the bracket {quote('(' + chain)} is never closed. Add {quote(chain + ')')} at the "
            "mention's last token.",
        )
    return mentions


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    for file in reading.each(files):
        for block in read_blocks(file, reading.problems):
            column = word_column(block)
            layout = Layout.of(
                [cells[column] or "_" for _, cells in sentence] for sentence in block.sentences
            )
            mentions = [
                Mention(layout.span(first, last), reading.kind, reading.chain(block.name, chain))
                for first, last, chain in _mentions(block, file, reading)
            ]
            reading.add(layout.document(block.name, mentions), file.at(block.line))
