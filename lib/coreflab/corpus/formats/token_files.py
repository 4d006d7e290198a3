"""The files that hold the words of a list of mentions: CoNLL, Barhom's table or Cattan's JSON."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coreflab.corpus.formats import conll
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import as_integer, as_list, as_text, read_records
from coreflab.corpus.io.sources import SourceFile

_TABLE_ROWS = re.compile(r"\s*([^\t\n]+\t[0-9]+\t[0-9]+\t[^\n]*\n+){2}")
# CD2CR's rows begin with the topic and the subtopic, and have a flag after the word.
_TOPIC_ROW = re.compile(r"^([^\t\n]+\t){3}([0-9]+\t){2}[^\t\n]*\t(True|False)\t", re.MULTILINE)
_JSON_ROWS = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\[\s*[0-9]+\s*,\s*[0-9]+\s*,\s*"')


class Token(NamedTuple):
    """A word, under the numbers by which mentions refer to it."""

    sentence: str
    number: int
    word: str
    is_annotated: bool = True


class Tokens(NamedTuple):
    """One document's words, and where they are."""

    file: SourceFile
    place: str
    tokens: list[Token]


class _TokenRow(NamedTuple):
    place: str
    document: str
    token: Token


def is_token_table(file: SourceFile) -> bool:
    """Barhom's rows of document, sentence, token and word, or Cattan's lists for each document."""
    is_table = file.suffix == ".txt" and _TABLE_ROWS.match(file.head)
    return bool(is_table or _JSON_ROWS.match(file.head))


def is_of_one_split(file: SourceFile) -> bool:
    """Whether the file's documents belong to the corpus only along with their list of mentions."""
    return is_token_table(file) or bool(_TOPIC_ROW.search(file.head))


def _is_conll(file: SourceFile) -> bool:
    return file.suffix == ".conll" or bool(conll.BEGIN.search(file.head))


def _files(reading: Reading) -> list[SourceFile]:
    """The CoNLL files if there are any, and else the tables. One file's are those beside it."""
    is_one_file = len(reading.files) == 1 and reading.path.is_file()
    if not is_one_file:
        return [*filter(_is_conll, reading.files)] or [*filter(is_token_table, reading.files)]
    beside = sorted(filter(Path.is_file, reading.path.parent.iterdir()))
    paths = [path for path in beside if path.suffix == ".conll"] or [
        path
        for path in beside
        if path.suffix in (".txt", ".json") and is_token_table(SourceFile.on_disk(path))
    ]
    return [reading.companion(path) for path in paths]


def _rows(file: SourceFile, reading: Reading) -> Iterator[_TokenRow]:
    """The tokens of a CoNLL file or a table."""
    columns = 5 if _is_conll(file) else 4
    skipped = 2 if _TOPIC_ROW.search(file.head) else 0
    for block in conll.read_blocks(file, reading.problems):
        for number, row in block.rows:
            cells = row[skipped:]
            if len(cells) < columns or not re.fullmatch(r"[0-9]{1,9}", cells[2]):
                expected = "expected document, sentence number, token number, word and chain."
                reading.problems.error(file.at(number), expected)
            else:
                document, sentence, position, word, *_ = cells
                yield _TokenRow(file.at(number), document, Token(sentence, int(position), word))


def _listed(file: SourceFile, reading: Reading) -> Iterator[_TokenRow]:
    """As `_rows`, for a JSON object with a list of tokens under each document's key."""
    for _, record in read_records(file, reading.problems):
        for key, tokens in record.items():
            place = f"{file.label}, document {quote(key)}"
            with reading.at(place):
                for token in as_list(tokens, "a document"):
                    if not isinstance(token, list) or len(token) < 3:
                        raise Malformed(
                            f"a token must be [sentence, number, word, flag], not {quote(token)}."
                        )
                    sentence, number, word, *flags = token
                    sentence = str(as_integer(sentence, "a sentence's number"))
                    number, word = as_integer(number, "a token's number"), word or ""
                    is_annotated = bool(flags[0]) if flags else True
                    token = Token(sentence, number, as_text(word, "a word"), is_annotated)
                    yield _TokenRow(place, key, token)


def read_tokens(reading: Reading) -> dict[str, Tokens]:
    """The words of every document in the files that come with the mentions, by its key."""
    found: dict[str, Tokens] = {}
    for file in _files(reading):
        rows = _listed if _JSON_ROWS.match(file.head) else _rows
        for place, key, token in rows(file, reading):
            document = found.setdefault(key, Tokens(file, place, []))
            # A release may hold every table's documents once more, in a table of all splits.
            if document.file is file or _is_conll(file):
                document.tokens.append(token)
    return found
