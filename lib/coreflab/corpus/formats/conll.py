"""CoNLL-2012 and its variants: one token a line, with chain brackets in the last column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from urllib.parse import unquote

from coreflab.corpus.documents import Corpus, Document, Mention
from coreflab.corpus.io.brackets import Bracketed, BracketReader, bracket_cells, chain_numbers_for
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Reading, local_chain
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.corpus.io.writing import Grid, escape, note_lost_fields

BEGIN = re.compile(r"^[ \t]*#\s*begin document\b(.*)", re.IGNORECASE | re.MULTILINE)
_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
_NAME = re.compile(r"\((.*)\)\s*;?(?:\s*part\s+(\S+))?")
_NO_MENTION = frozenset({"-", "_", "*", ""})
_TOKEN_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]{1,3})?")  # as in CoNLL-U, also 2-3 and 2.1
_NUMBERED_BRACKET = re.compile(r"\([0-9]+\)?|[0-9]+\)")
_DIGIT = re.compile("[0-9]")
_LONG_ID = re.compile(r"[0-9]{8}")

_ALL_DOCUMENTS = "coreflab/cross-document"
"""The name of a block that holds many documents, told apart by its first column."""

Row = tuple[int, list[str]]


@dataclass
class Block:
    """What stands between `#begin document` and `#end document`: sentences of numbered rows."""

    name: str
    line: int
    sentences: list[list[Row]] = field(default_factory=list)


def document_name(header: str) -> str:
    """The name in `(name); part 000`, with the part unless that is the first."""
    if named := _NAME.fullmatch(header.strip()):
        name, part = named.groups()
        # The parts of an OntoNotes document are annotated, and scored, apart.
        return f"{name}_{part}" if part and part.strip("0") else name
    return header.strip()


def _is_chain_cell(cell: str) -> bool:
    return cell in _NO_MENTION or (len(cell) > 1 and (cell[0] == "(" or cell[-1] == ")"))


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        return line.split()
    cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    if line.endswith("\t") and not _is_chain_cell(cells[-1]):
        return [*cells, ""]
    last = cells[-1].split()
    if len(last) > 1 and all(_is_chain_cell(part) and "*" not in part for part in last):
        last = ["|".join(part for part in last if part not in _NO_MENTION)]
    return cells[:-1] + last


def looks_like_rows(lines: Sequence[str]) -> bool:
    """Whether lines without a `#begin document` are CoNLL all the same."""
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    if len({len(cells) for cells in rows}) != 1 or len(rows) < 2:
        return False
    last = [cells[-1] for cells in rows]
    return all(map(_is_chain_cell, last)) and any(cell.startswith("(") for cell in last)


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
                stray = "text before '#begin document'. Remove it, or start it with '#'."
                problems.error(file.at(block.line), unended if begun else stray)
            block, begun = Block(document_name(header[1]), number), True
        elif "#" in line and _END.match(line):
            if block:
                yield block
            block = None
        elif line.startswith("#") and not _is_row(line):
            continue
        elif block is None and begun:
            problems.error(file.at(number), "a row outside any document. Add '#begin document'.")
            block = Block("", number)
        else:
            block = block or Block("", number)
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
    return len(cells) > 1 and _is_chain_cell(cells[-1]) and ("\t" in line or len(cells) == 2)


def _word_column(rows: Sequence[list[str]]) -> int | None:
    """The column after the token's number, which is the counter that most often steps by one.

    Without a counter it is the first column that changes as words do, and is not an id.
    """
    width = min(map(len, rows), default=0)
    columns = [[cells[column] for cells in rows] for column in range(width - 1)]
    steps = {
        column: sum(
            a.isdecimal() and b.isdecimal() and int(b) - int(a) == 1 for a, b in pairwise(cells)
        )
        for column, cells in enumerate(columns[:-1])
        if all(map(_TOKEN_NUMBER.fullmatch, cells))
    }
    if steps:
        column = max(steps, key=steps.__getitem__)
        while column in steps:
            column += 1
        return column
    for column, cells in enumerate(columns):
        changes = sum(a != b for a, b in pairwise(cells))
        if 2 * changes >= len(cells) and not all(map(_DIGIT.search, cells)):
            return column
    return None if width < 2 else min(3, width - 2)


def _document(
    name: str, sentences: Sequence[list[Row]], file: SourceFile, reading: Reading
) -> tuple[Document, set[str]]:
    """The document, and its chain ids as they are written."""
    rows = [row for sentence in sentences for row in sentence]
    column = _word_column([cells for _, cells in rows])
    layout = Layout.of(
        ["_" if column is None else cells[column].strip() or "_" for _, cells in sentence]
        for sentence in sentences
    )
    brackets = BracketReader(file, reading)
    width = min((len(cells) for _, cells in rows), default=0)
    for token, (line, cells) in enumerate(rows):
        if cells[-1] not in _NO_MENTION:
            # Brackets with spaces between them make a row longer than the others.
            last = cells[width - 1 :]
            spaced = width > 1 and all(map(_NUMBERED_BRACKET.fullmatch, last))
            brackets.read("|".join(last) if spaced else cells[-1], token, line)
    found = brackets.finish()
    mentions = (
        Mention(layout.span(b.first, b.last), reading.kind, reading.chain(name, b.label))
        for b in found
    )
    return layout.document(name, mentions), {b.label for b in found}


def _documents_in(block: Block) -> Iterator[tuple[str, int, list[list[Row]]]]:
    if block.name != _ALL_DOCUMENTS:
        yield block.name, block.line, block.sentences
        return
    for name, run in groupby(block.sentences, lambda sentence: sentence[0][1][0]):
        sentences = list(run)
        yield unquote(name), sentences[0][0][0], sentences


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    long_ids: Counter[str] = Counter()
    for file in reading.each(files):
        corpora = 0
        for block in read_blocks(file, reading.problems):
            corpora += block.name == _ALL_DOCUMENTS
            reading.declare_scope("corpus" if block.name == _ALL_DOCUMENTS else "document")
            # Such a block numbers its chains from 1, so another one's numbers are not the same.
            several = len(files) > 1 or corpora > 1
            apart = block.name == _ALL_DOCUMENTS and several and not reading.scope_is_chosen
            owner = file_ids[file.label] + f"#{corpora}" * (corpora > 1)
            for name, line, sentences in _documents_in(block):
                document, ids = _document(name or file_ids[file.label], sentences, file, reading)
                if apart:
                    document = _with_chains_of(owner, document)
                reading.add(document, file.at(line))
                long_ids.update(filter(_LONG_ID.search, ids))
    if reading.chain_scope == "document" and not reading.scope_is_chosen:
        reading.problems.note(
            str(reading.path),
            "Long chain ids that recur in several documents, and were kept apart as is CoNLL's "
            "convention (--chain-scope corpus joins them)",
            sum(count > 1 for count in long_ids.values()),
        )


def _with_chains_of(owner: str, document: Document) -> Document:
    mentions = (replace(m, chain=local_chain(owner, m.chain or "")) for m in document.mentions)
    return replace(document, mentions=tuple(mentions))


def _is_cross_document(corpus: Corpus) -> bool:
    """Topics count too, so that a key and a response of singletons get the same blocks."""
    documents = defaultdict(set)
    for item in corpus.mentions():
        if item.mention.chain is not None:
            documents[item.mention.kind, item.mention.chain].add(item.document.id)
    with_topics = len(corpus.documents) > 1 and any(d.topic for d in corpus.documents)
    return with_topics or any(len(ids) > 1 for ids in documents.values())


def _rows(grid: Grid, numbers: Sequence[int]) -> Iterator[str]:
    cells = bracket_cells(
        Bracketed(parts[0][0], parts[-1][1], str(number), str(number))
        for (_, parts), number in zip(grid.mentions, numbers, strict=True)
    )
    name = escape(grid.document.id, "#")
    for sentence in grid.sentences:
        for position, index in enumerate(sentence):
            cell = "|".join(cells.get(index, "-"))
            yield f"{name}\t0\t{position}\t{grid.form(index)}\t{cell}\n"
        yield "\n"


def _block(name: str, rows: Iterable[str]) -> str:
    return f"#begin document ({' '.join(name.split())}); part 000\n{''.join(rows)}#end document\n"


def write(corpus: Corpus, problems: Problems) -> str:
    """Five columns and numbered chains, as the reference scorer reads them.

    That scorer lets no chain leave its block, so a cross-document corpus is a single block.
    """
    lost = ("topic", "coarse_topic", "split", "annotated", "id", "type", "head", "confidence")
    note_lost_fields(corpus, lost, problems)
    grids = [Grid.of(document, problems) for document in corpus.documents]
    as_one = _is_cross_document(corpus)
    for grid in grids:
        losses = {
            "Event mentions that CoNLL cannot tell from entities": sum(
                m.kind == "event" for m, _ in grid.mentions
            ),
            "Unlabelled mentions written as singletons": sum(
                m.chain is None for m, _ in grid.mentions
            ),
            "Discontinuous mentions written from their first word to their last": sum(
                len(parts) > 1 for _, parts in grid.mentions
            ),
            "Documents without a word left out": as_one and not grid.words,
        }
        for what, count in losses.items():
            problems.note(grid.place, what, count)
    numbers = chain_numbers_for(grids, problems, keeps_parts=False)
    rows = [_rows(grid, chains) for grid, chains in zip(grids, numbers, strict=True)]
    if as_one:
        return _block(_ALL_DOCUMENTS, (row for document in rows for row in document))
    return "".join(_block(grid.document.id, r) for grid, r in zip(grids, rows, strict=True))
