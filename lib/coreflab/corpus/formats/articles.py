"""News dumps without annotation: one article to a row, to a line or to a JSON file.

- The articles may also be the items of a JSON list, as in an answer of NewsAPI. Records with both
  `id` and `text` are in the native format; without `mentions`, their other keys are read as here.
  But with other keys, and with gaps or repeats that the native format refuses, they are a dump.
- Capitals, spaces and underscores in a column's name do not matter. In Python, name a column with
  `read_corpus(path, columns={"text": "body"})`. Rows without text are left out and counted.
- If two columns could be the text, the file is refused until one is named. So is a table with
  columns of annotation, such as `mention` or `chain`.
- Dates may be in figures, in the words of seven West European languages, in Unix time or in a
  spreadsheet's day numbers. What is not a whole date stays in `meta`, with a warning.
- An article without an id gets one from its url and text, so it has the same id in every dump. A
  JSON file that holds one article gives it its stem. A repeated id becomes `ID#2`.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from coreflab.corpus.formats import native, table, unsupported
from coreflab.corpus.io.article_rows import ArticleRow, ArticleTables
from coreflab.corpus.io.columns import distinct_names, roles, same_name
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.records import Record, first_record, holds_offsets, is_json, read_records
from coreflab.corpus.io.sheets import Row, leading_rows, read_tables
from coreflab.corpus.io.sources import SourceFile, document_ids

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_TEXT_ROLES = frozenset({"text", "summary"})
_SCORE_OF_A_NAMED_COLUMN = 10  # more than all the usual names together
_ANNOTATION_COLUMN = re.compile(
    r"(?<![a-z])(mention(?!ed|s_count)|coref|chain|trigger|offset|spans?(?![a-z]))", re.IGNORECASE
)
_OTHER_SENSES = re.compile(
    r"(utc|tz|time|zone|twitter|user|media|social|supply|block|retail)[ _-]?(offset|mention|chain)",
    re.IGNORECASE,
)
_OFFSET_COLUMN = re.compile(r"(?:char|token)?[ _]?(start|begin|end)[ _]?(?:char|index|idx|token)?")


def is_dump(file: SourceFile) -> bool:
    """Whether a file has articles and no annotation, and is not in the native format."""
    if is_json(file):
        return _is_json_dump(file)
    if file.suffix not in (*_TABLE_SUFFIXES, ".txt", ""):
        return False
    rows = leading_rows(file, _header_score)
    scores = [_header_score(cells) for cells in rows]
    if not any(scores) or max(map(table.header_score, rows)) >= len(table.REQUIRED) - 1:
        return False
    number = scores.index(max(scores))
    header, above, below = rows[number], rows[:number], rows[number + 1 :]
    has_text = bool(roles(header) & _TEXT_ROLES)
    if file.suffix in _TABLE_SUFFIXES:
        # Below a full row, a lone "Article" is a value and not a column's name.
        is_value = any(sum(map(bool, cells)) >= len(header) for cells in above)
        is_header = scores[number] > 1 or (has_text and not is_value)
    else:  # Excel saves a table as "Unicode text", but most such files are prose
        is_header = number == 0 and has_text and scores[number] > 1 and "\t" in file.head
    return is_header and not _has_annotation_columns(header, below[0] if below else [])


def _header_score(cells: Sequence[str], named: Collection[str] = ()) -> int:
    """How many of an article's fields a row names. The user's own names settle the matter."""
    is_named = any(same_name(cell, name) for cell in cells for name in named)
    return len(roles(cells)) + (_SCORE_OF_A_NAMED_COLUMN if is_named else 0)


def _has_annotation_columns(header: Sequence[str], first_row: Sequence[str]) -> bool:
    """A `start` and an `end` may be dates, so they count only if both hold small numbers."""
    offsets = [
        name
        for name, cell in zip(header, first_row, strict=False)
        if _OFFSET_COLUMN.fullmatch(name.lower()) and re.fullmatch("[0-9]{1,6}", cell.strip())
    ]
    names = [name for name in header if not _OTHER_SENSES.search(name)]
    return len(offsets) > 1 or any(map(_ANNOTATION_COLUMN.search, names))


def _is_json_dump(file: SourceFile) -> bool:
    record = first_record(file)
    if "mentions" in record or unsupported.refusal(record) or holds_offsets(record):
        return False
    article = _unwrapped(record)[0]
    if article is record and {"id", "text"} <= record.keys():
        return not record.keys() <= native.CORPUS_KEYS and _is_too_untidy_for_native(file)
    found = roles(article)
    # Settings and statistics beside a corpus have a title and a description too.
    return "text" in found or (len(found) > 1 and bool(found & {"date", "url"}))


def _is_too_untidy_for_native(file: SourceFile) -> bool:
    """Whether no record has mentions, and one lacks a text or an id of its own, or counts words."""
    ids, is_untidy = set(), False
    for _, record in read_records(file, Problems(file.label)):
        if "mentions" in record:
            return False
        id = str(record.get("id"))
        has_gap = record.get("id") in (None, "") or record.get("text") is None
        has_count = any(isinstance(record.get(key), int) for key in ("tokens", "sentences"))
        is_untidy = is_untidy or has_gap or has_count or id in ids
        ids.add(id)
    return is_untidy


def _unwrapped(record: Record) -> list[Record]:
    """The articles in a JSON object: itself, the list in an API's answer, or pandas' columns."""
    if "text" in roles(record):
        if not all(isinstance(column, dict) and column for column in record.values()):
            return [record]
        labels = next(iter(record.values()))
        return [{name: column.get(label) for name, column in record.items()} for label in labels]
    for key in ("articles", "results", "data", "items", "posts", "news", "docs", "documents"):
        value = record.get(key)
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            return value
    return [record]


def _json_rows(file: SourceFile, name: str, problems: Problems) -> list[ArticleRow]:
    rows = []
    is_object = file.suffix == ".json" and file.head.lstrip().startswith("{")
    for place, record in read_records(file, problems):
        articles = _unwrapped(record)
        for number, article in enumerate(articles, 1):
            where = place if article is record else f"{place}, article {number}"
            problems.note(where, "Articles whose offsets were not read", holds_offsets(article))
            is_whole_file = is_object and article is record
            rows.append(ArticleRow(where, article, name if is_whole_file else None))
    return rows if len(rows) == 1 else [ArticleRow(row.place, row.record) for row in rows]


def _table_rows(header: Row, rows: Sequence[Row], problems: Problems) -> Iterator[ArticleRow]:
    names = distinct_names(header.cells)
    for place, cells in rows:
        if cells == header.cells:  # tables joined end to end
            continue
        if any(map(str.strip, cells[len(names) :])):
            problems.error(
                place,
                f"the row has {len(cells)} cells, and the header {len(names)}. Put a cell that "
                "holds the delimiter between quotation marks.",
            )
        else:
            yield ArticleRow(place, dict(zip(names, cells + [""] * len(names), strict=False)))


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    tables, problems, names = ArticleTables(reading), reading.problems, document_ids(files)
    score = partial(_header_score, named=reading.columns.values())
    single_articles = []  # one file each; together they are a table
    for file in reading.each(files):
        if is_json(file):
            rows = _json_rows(file, names[file.label], problems)
            if rows and rows[0].name:
                single_articles.append(replace(rows[0], split=reading.file_split))
            else:
                tables.add(rows, file.label)
        else:
            for header, *cells in read_tables(file, score, problems, keep_empty_rows=True):
                tables.add(list(_table_rows(header, cells, problems)), header.place)
    tables.add(single_articles, str(reading.path))
