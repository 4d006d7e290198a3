"""News dumps without annotation: one article to a row, to a line or to a JSON file."""

import re
from collections.abc import Iterable, Iterator, Sequence

from coreflab.corpus.documents import Document
from coreflab.corpus.formats import table
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import (
    Record,
    as_label,
    as_text,
    first_record,
    is_json,
    read_records,
)
from coreflab.corpus.io.sheets import find_header, read_tables
from coreflab.corpus.io.sources import SourceFile, document_ids

_TEXT_KEYS = ("maintext", "text", "content", "article", "body")
_ANNOTATION_COLUMN = re.compile(r"mention|coref|chain|cluster|offset|span|^start$|^end$", re.I)


def _text_key(keys: Iterable[str]) -> str | None:
    by_name = {key.strip().lower(): key for key in keys}
    return next((by_name[name] for name in _TEXT_KEYS if name in by_name), None)


def _header_score(cells: Sequence[str]) -> int:
    """The header is the first row that names a column of text."""
    return int(_text_key(cells) is not None)


def _holds_offsets(record: Record) -> bool:
    """Whether a record has spans anywhere in it: lists of numbers in a list, or a `start`."""
    pending: list[object] = [record]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if any("start" in key and type(item) is int for key, item in value.items()):
                return True
            pending += value.values()
        elif isinstance(value, list):
            if any(isinstance(item, list) and int in map(type, item) for item in value):
                return True
            pending += value
    return False


def is_dump(file: SourceFile) -> bool:
    """Whether a file has texts and no annotation, and is neither native nor a table of mentions."""
    if is_json(file):
        record = first_record(file)
        is_native = "mentions" in record or {"id", "text"} <= record.keys()
        return bool(_text_key(record)) and not is_native and not _holds_offsets(record)
    if file.suffix not in (".csv", ".tsv"):
        return False
    score, line, delimiter = find_header(file.head, _header_score)
    *above, header = (row.split(delimiter) for row in file.head.split("\n")[: line + 1])
    # Below a full row, "article" is a value and not a column's name.
    is_header = score > 0 and all(sum(map(bool, row)) < len(header) for row in above)
    is_annotated = find_header(file.head, table.header_score)[0] > 1
    return is_header and not is_annotated and not any(map(_ANNOTATION_COLUMN.search, header))


def _records(file: SourceFile, reading: Reading) -> Iterator[tuple[str, Record]]:
    if is_json(file):
        yield from read_records(file, reading.problems)
        return
    for header, *rows in read_tables(file, _header_score, reading.problems):
        for place, cells in rows:
            if any(map(str.strip, cells[len(header.cells) :])):
                reading.problems.error(
                    place,
                    f"the row has {len(cells)} cells, and the header {len(header.cells)}. Put a "
                    "cell that holds the delimiter between quotation marks.",
                )
            else:
                padded = cells + [""] * len(header.cells)
                yield place, dict(zip(header.cells, padded, strict=False))


def _add(record: Record, made_id: str, place: str, reading: Reading) -> None:
    text_key = _text_key(record)
    if text_key is None:
        raise Malformed(
            f"there is no text. Put it under one of {', '.join(_TEXT_KEYS)}; the keys here are "
            f"{quote(list(record))}."
        )
    text = as_text(record[text_key] or "", f'"{text_key}"')
    given_id = next((value for key, value in record.items() if key.strip().lower() == "id"), None)
    reading.problems.note(place, "Articles whose offsets were ignored", _holds_offsets(record))
    if text.strip():
        reading.add(Document(as_label(given_id, '"id"') or made_id, text), place)
        reading.remarks[f"articles read from {quote(text_key)} alone"] += 1
    else:
        reading.problems.note(place, "Articles without any text left out")


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    for file in reading.each(files):
        records, stem = list(_records(file, reading)), file_ids[file.label]
        for number, (place, record) in enumerate(records, 1):
            with reading.at(place):
                _add(record, stem if len(records) == 1 else f"{stem}#{number}", place, reading)
