"""CoNLL-2012 and its variants: one token a line, with chain brackets in the last column.

- If the last column has no brackets, the chains are in the one column that has numbered brackets.
  The word is the first column if that varies as words do, and otherwise the column after the
  token's number. Mentions may nest.
- A numbered id, such as `7` or `person-3`, holds inside its block. A name, such as `3_Tarn_Bridge`,
  holds across blocks. Names and ids of eight digits that recur across documents give a warning.
- A block is one document, and part 001 of `d1` is `d1_001`. The files that ECB+ systems publish
  are therefore one document of one-token mentions. A block whose rows name several documents, as
  Cattan's system writes, is read as those documents, and its chains hold across them.
- Of an OntoNotes folder, the `gold_conll` files are read.

A corpus with topics or cross-document chains is written as one block, `coreflab/cross-document`,
and any other with a block for each document. Chains are renumbered, tokens are separated by
spaces, and sentences that a mention crosses are joined. A discontinuous mention is written from
its first word to its last. An unlabelled mention becomes a singleton, and so does one that crosses
another of its chain.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from coreflab.corpus.documents import Corpus, Document, Mention
from coreflab.corpus.io.brackets import Bracketed, BracketReader, bracket_cells, chain_numbers_for
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import RUNNING_ID, Reading, local_chain, with_chain_names
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.corpus.io.writing import Grid, escape, note_lost_fields, outer_words

BEGIN = re.compile(r"^[ \t]*#\s*begin document\b(.*)", re.IGNORECASE | re.MULTILINE)
_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
_NAME = re.compile(r"\((.*)\)\s*;?(?:\s*part\s+(\S+))?")
_NO_MENTION = frozenset({"-", "_", "*", ""})
_TOKEN_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]{1,3})?")  # as in CoNLL-U, also 2-3 and 2.1
_NUMBERED_BRACKET = re.compile(r"\([0-9]+\)?|[0-9]+\)")
_NUMBERED_BRACKETS = re.compile(r"(?=.*[()])[0-9()| ]*[0-9][0-9()| ]*")
_NAMED_BRACKET = re.compile(r"\(\w[^*]*|[^*]*\w\)")
_DIGIT = re.compile("[0-9]")
_LONG_ID = re.compile(r"[0-9]{8}")

_ALL_DOCUMENTS = "coreflab/cross-document"
"""The name of a block that holds many documents, told apart by its first column."""


class Row(NamedTuple):
    """One token: the number of its line, and its cells."""

    line: int
    cells: list[str]


@dataclass
class Block:
    """What stands between `#begin document` and `#end document`: sentences of numbered rows."""

    name: str
    line: int
    sentences: list[list[Row]] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for sentence in self.sentences for row in sentence]


def document_name(header: str) -> str:
    """The name in `(name); part 000`, with the part unless that is the first."""
    if named := _NAME.fullmatch(header.strip()):
        name, part = named.groups()
        # The parts of an OntoNotes document are annotated, and scored, apart.
        return f"{name}_{part}" if part and part.strip("0") else name
    return header.strip()


def _is_chain_cell(cell: str) -> bool:
    return cell in _NO_MENTION or (len(cell) > 1 and (cell[0] == "(" or cell[-1] == ")"))


def _is_bracket(cell: str) -> bool:
    return _is_chain_cell(cell) and cell not in _NO_MENTION


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        cells = line.split()
        while len(cells) > 1 and cells[-2].endswith("|") and _is_bracket(cells[-2][:-1]):
            cells[-2:] = ["".join(cells[-2:])]  # a space after the bar
        return cells
    cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    if line.endswith("\t") and not _is_chain_cell(cells[-1]):
        return [*cells, ""]
    last = cells[-1].split()
    if len(last) > 1:
        parts = cells[-1].replace("|", " ").split()
        if last[0] != "|" and all(_is_chain_cell(part) and "*" not in part for part in parts):
            last = ["|".join(part for part in parts if part not in _NO_MENTION)]
    return cells[:-1] + last


def _bracket_columns(rows: Sequence[list[str]], bracket: re.Pattern[str]) -> list[int]:
    """The columns, other than the first and last, that hold such brackets and nothing else."""
    found = []
    for column in range(1, min(map(len, rows), default=0) - 1):
        cells = {cells[column] for cells in rows}
        marked = [cell for cell in cells - _NO_MENTION if not cell.isdecimal()]
        # A star is how CoNLL-2012's syntax, names and arguments mark a word.
        if marked and "*" not in cells and all(map(bracket.fullmatch, marked)):
            found.append(column)
    return found


def looks_like_rows(lines: Sequence[str]) -> bool:
    """Whether lines without a `#begin document` are CoNLL all the same."""
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    if len({len(cells) for cells in rows}) != 1 or len(rows) < 2:
        return False
    for column in [-1, *_bracket_columns(rows, _NUMBERED_BRACKETS)]:
        values = {cells[column] for cells in rows}
        inner_ids = {cell for cell in values if cell.isdecimal() and f"{cell})" in values}
        is_sparse = column == -1 or bool(values & _NO_MENTION)
        opens = any(cell.startswith("(") for cell in values)
        if is_sparse and opens and all(map(_is_chain_cell, values - inner_ids)):
            return True
    return False


def _drop_columns_after_chains(blocks: Sequence[Block], file: SourceFile, reading: Reading) -> None:
    """If the last column has no bracket in the whole file, the chains may be in another."""
    rows = [row.cells for block in blocks for row in block.rows]
    if any(_is_bracket(cells[-1]) for cells in rows):
        return
    columns = _bracket_columns(rows, _NUMBERED_BRACKETS)
    if len(columns) > 1:
        listed = " and ".join(str(column + 1) for column in columns)
        reading.problems.error(
            file.label, f"columns {listed} hold chain brackets. Put the one to read last."
        )
    elif columns:
        reading.remarks[f"files whose chains were read from column {columns[0] + 1}"] += 1
        for cells in rows:
            del cells[columns[0] + 1 :]
    elif named := _bracket_columns(rows, _NAMED_BRACKET):
        reading.problems.note(
            f"{file.label}, column {named[-1] + 1}",
            "Files without a mention that have brackets before the last column (if these are "
            "chains, put that column last)",
        )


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
            block.sentences[-1].append(Row(number, _cells(line)))
            new_sentence = False
    if block and begun:
        problems.error(file.at(block.line), unended)
    elif block:
        yield block


def _is_row(line: str) -> bool:
    """Whether a line that starts with `#` is a token, such as a hashtag, and not a comment."""
    cells = _cells(line)
    return len(cells) > 1 and _is_chain_cell(cells[-1]) and ("\t" in line or len(cells) == 2)


def _varies_as_words(cells: Sequence[str]) -> bool:
    changes = sum(a != b for a, b in pairwise(cells))
    return 2 * changes >= len(cells) and not all(map(_DIGIT.search, cells))


def _word_column(rows: Sequence[list[str]]) -> int | None:
    """The column after the token's number, which is the counter that most often steps by one.

    Without a counter it is the first column that changes as words do, and is not an id. If the
    very first column does so, it is that one in any case.
    """
    width = min(map(len, rows), default=0)
    columns = [[cells[column] for cells in rows] for column in range(width - 1)]
    varying = next((n for n, cells in enumerate(columns) if _varies_as_words(cells)), None)
    steps = {
        column: sum(
            a.isdecimal() and b.isdecimal() and int(b) - int(a) == 1 for a, b in pairwise(cells)
        )
        for column, cells in enumerate(columns[:-1])
        if all(map(_TOKEN_NUMBER.fullmatch, cells))
    }
    if steps and varying != 0:
        column = max(steps, key=steps.__getitem__)
        while column in steps:
            column += 1
        return column
    if varying is not None:
        return varying
    return None if width < 2 else min(3, width - 2)


def _document(
    name: str, block: Block, file: SourceFile, reading: Reading
) -> tuple[Document, set[str]]:
    """The document, and its chain ids as they are written."""
    sentences, rows = block.sentences, block.rows
    column = _word_column([row.cells for row in rows])
    layout = Layout.of(
        ["_" if column is None else row.cells[column].strip() or "_" for row in sentence]
        for sentence in sentences
    )
    brackets = BracketReader(file, reading)
    width = min((len(row.cells) for row in rows), default=0)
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
    return layout.document(name, mentions), {unicodedata.normalize("NFC", b.label) for b in found}


def _document_column(block: Block) -> int | None:
    """The column that parts a block into documents, if it holds several.

    In Cattan's files, and in others like them, a row has the document's name, the sentence's
    number, the token's number and the word, in that order.
    """
    rows = [row.cells for row in block.rows]
    # Cattan's rows begin with the topic and the subtopic. Where blank lines part the sentences, a
    # first column may only name them, as in the reference scorer's test files.
    for column in (2, 0) if len(block.sentences) == 1 else (2,):
        if not all(len(cells) > column + 4 for cells in rows):
            continue
        names = [name for name, _ in groupby(cells[column] for cells in rows)]
        numbers = {number for cells in rows for number in cells[column + 1 : column + 3]}
        are_names = len(set(names)) == len(names) > 1 and not all(map(str.isdecimal, names))
        if are_names and all(map(str.isdecimal, numbers)) and _word_column(rows) == column + 3:
            return column
    return None


def _documents_in(block: Block) -> list[Block] | None:
    """A block for each document of a block that holds a corpus; None for any other."""
    if block.name == _ALL_DOCUMENTS:
        runs = groupby(block.sentences, lambda sentence: sentence[0].cells[0])
        named = [(unquote(name), list(sentences)) for name, sentences in runs]
        return [Block(name, sentences[0][0].line, sentences) for name, sentences in named]
    column = _document_column(block)
    if column is None:
        return None

    def document_and_sentence(row: Row) -> tuple[str, str]:
        return row.cells[column], row.cells[column + 1]

    documents: list[Block] = []
    for rows in block.sentences:
        for (name, _), run in groupby(rows, document_and_sentence):
            sentence = list(run)
            if not documents or documents[-1].name != name:
                documents.append(Block(name, sentence[0].line))
            documents[-1].sentences.append(sentence)
    return documents


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    documents_of: dict[str, list[str]] = defaultdict(list)  # for each chain id as it is written
    for file in reading.each(files):
        file_id = file_ids[file.label]
        blocks = list(read_blocks(file, reading.problems))
        _drop_columns_after_chains(blocks, file, reading)
        corpora = 0
        for block in blocks:
            parts = _documents_in(block)
            if parts is None:
                reading.declare_scope("document")
                document, ids = _document(block.name or file_id, block, file, reading)
                reading.add(document, file.at(block.line))
                for id in ids:
                    documents_of[id].append(document.id)
                continue
            reading.declare_scope("corpus")
            corpora += 1
            # Such a block numbers its chains from 1, so another one's numbers are not the same.
            is_one_of_several = len(files) > 1 or corpora > 1
            block_id = f"{file_id}#{corpora}" if corpora > 1 else file_id
            for part in parts:
                document, _ = _document(part.name or file_id, part, file, reading)
                if is_one_of_several and not reading.scope_is_chosen:
                    document = with_chain_names(document, partial(local_chain, block_id))
                reading.add(document, file.at(part.line))
    if not reading.scope_is_chosen:
        recurring = {id: names for id, names in documents_of.items() if len(names) > 1}
        _treat_recurring_ids(recurring, reading)


def _treat_recurring_ids(documents_of: dict[str, list[str]], reading: Reading) -> None:
    """A chain that is named for its referent crosses documents, and one with a number does not."""
    names = {id for id in documents_of if not RUNNING_ID.fullmatch(id)}
    reading.problems.note(
        str(reading.path),
        "Long chain ids that recur in several documents, and were kept apart as is CoNLL's "
        "convention (--chain-scope corpus joins them)",
        sum(bool(_LONG_ID.search(id)) for id in documents_of.keys() - names),
    )
    if not names:
        return
    reading.problems.note(
        f"{reading.path}, chain {quote(min(names))}",
        "Chains whose name recurs in several documents, and which were joined (--chain-scope "
        "document keeps them apart)",
        len(names),
    )
    joined = {local_chain(id, name): name for name in names for id in documents_of[name]}
    reading.declare_scope("corpus")
    reading.documents = [
        with_chain_names(document, lambda chain: joined.get(chain, chain))
        for document in reading.documents
    ]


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
        Bracketed(*outer_words(parts), label=str(number), key=str(number))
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
