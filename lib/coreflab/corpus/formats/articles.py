"""News dumps without annotation: one article to a row, a JSON record or an entry of a feed.

- The records may be wrapped in an answer of the Guardian, the New York Times, NewsAPI or GDELT. A
  nested field is named with a dot, as in `fields.body`.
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
from functools import partial
from io import BytesIO
from xml.sax import SAXException

from coreflab.corpus.formats import table
from coreflab.corpus.io import limits
from coreflab.corpus.io.article_rows import ArticleRow, ArticleTables
from coreflab.corpus.io.columns import distinct_names, flattened, roles, same_name
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.records import Record, first_record, holds_offsets, is_json, read_records
from coreflab.corpus.io.sheets import Row, body_rows, leading_rows, read_tables
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.errors import CoreflabError

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_TEXT_ROLES = frozenset({"text", "summary"})
_SCORE_OF_A_NAMED_COLUMN = 10  # more than all the usual names together
_ANNOTATION_COLUMN = re.compile(
    r"(event|entity)?[ _]?(mention|chain|trigger|spans?|offsets?)[ _]?(text|id|type)?|.*coref.*"
)
_OFFSET_COLUMN = re.compile(
    r"(char|token|mention|span)?[ _]?(start|begin|end)[ _]?(char|index|idx|token|offset)?"
)
_WRAPPERS = (
    "response",
    "articles",
    "results",
    "data",
    "items",
    "posts",
    "news",
    "docs",
    "documents",
)
_FEED = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?:rss|feed|rdf:RDF)[\s>]")
_PARQUET = b"PAR1"


def is_dump(file: SourceFile) -> bool:
    """Whether a file has articles and no annotation."""
    if file.first_bytes.startswith(_PARQUET) or _FEED.match(file.head):
        return True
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
    names = [name.strip().lower() for name in header]
    offsets = [
        name
        for name, cell in zip(names, first_row, strict=False)
        if _OFFSET_COLUMN.fullmatch(name) and re.fullmatch("[0-9]{1,6}", cell.strip())
    ]
    return len(offsets) > 1 or any(map(_ANNOTATION_COLUMN.fullmatch, names))


def _is_json_dump(file: SourceFile) -> bool:
    record = first_record(file)
    article = _unwrapped(record)[0]
    found = roles(flattened(article, {}))
    # Settings and statistics beside a corpus have a title and a description too.
    is_article = "text" in found or (len(found) > 1 and bool(found & {"date", "url"}))
    if not is_article or holds_offsets(article) or _is_native(record):
        return False
    if "text" not in record:
        return True
    return not any(_is_native(each) for _, each in read_records(file, Problems(file.label)))


def _is_native(record: Record) -> bool:
    """coreflab writes `mentions` even if there are none. In news, they are a count or names."""
    mentions = record.get("mentions")
    has_mentions = isinstance(mentions, list) and str not in map(type, mentions)
    has_ranges = holds_offsets({key: record.get(key) for key in ("tokens", "sentences")})
    return has_mentions or has_ranges or bool(record.keys() & {"annotated", "format_version"})


def _unwrapped(record: Record) -> list[Record]:
    """The articles in a JSON object: itself, the list in an API's answer, or pandas' columns."""
    if "text" in roles(record):
        if not all(isinstance(column, dict) and column for column in record.values()):
            return [record]
        labels = next(iter(record.values()))
        return [{name: column.get(label) for name, column in record.items()} for label in labels]
    for value in map(record.get, _WRAPPERS):
        if isinstance(value, dict) and (inner := _unwrapped(value))[0] is not value:
            return inner
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            return value
    return [record]


def _json_rows(file: SourceFile, name: str, reading: Reading) -> list[ArticleRow]:
    rows = []
    is_object = file.suffix == ".json" and file.head.lstrip().startswith("{")
    for place, record in read_records(file, reading.problems):
        for number, article in enumerate(_unwrapped(record), 1):
            where = place if article is record else f"{place}, article {number}"
            is_whole_file = is_object and article is record
            rows.append(
                ArticleRow(where, article, name if is_whole_file else None, reading.file_split)
            )
        limits.check(len(rows), limits.ROWS, "records", file.label)
    return rows if len(rows) == 1 else [ArticleRow(row.place, row.record) for row in rows]


def _parquet_rows(file: SourceFile) -> list[ArticleRow]:
    import pyarrow.parquet

    records: list[Record] = []
    try:
        parquet, size = pyarrow.parquet.ParquetFile(BytesIO(file.data())), 0
        limits.check(parquet.metadata.num_rows, limits.ROWS, "rows", file.label)
        for batch in parquet.iter_batches(batch_size=100):  # a value is stored once for all rows
            size += batch.nbytes
            limits.check(size, limits.FILE_BYTES, "bytes unpacked", file.label)
            records += batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CoreflabError(
            f"{file.label} is not a whole Parquet file ({error}). Download or save it again."
        ) from error
    return [ArticleRow(f"{file.label}, row {n}", record) for n, record in enumerate(records, 1)]


def _feed_rows(file: SourceFile, problems: Problems) -> list[ArticleRow]:
    import feedparser

    feed = feedparser.parse(BytesIO(file.data()), sanitize_html=False)  # never an address to fetch
    is_damaged = isinstance(feed.get("bozo_exception"), SAXException)
    problems.note(
        file.label, "Feeds that are damaged or cut short, read as far as possible", is_damaged
    )
    rows = []
    for number, entry in enumerate(feed.entries, 1):
        place = f"{file.label}, entry {number}"
        content = max((part.value for part in entry.get("content", [])), key=len, default="")
        problems.note(place, "Articles of which the feed holds only a summary", not content)
        record = {
            "text": content or entry.get("summary") or entry.get("title"),
            "date": entry.get("published") or dict(entry).get("updated"),
            "source": feed.feed.get("title"),
        }
        fields = {key: entry.get(key) for key in ("title", "link", "author", "guid")}
        rows.append(ArticleRow(place, record | fields))
    return rows


def _table_rows(header: Row, rows: Sequence[Row], problems: Problems) -> Iterator[ArticleRow]:
    names = distinct_names(header.cells)
    for place, cells in body_rows(header, rows, problems):
        yield ArticleRow(place, dict(zip(names, cells + [""] * len(names), strict=False)))


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    tables, problems, names = ArticleTables(reading), reading.problems, document_ids(files)
    score = partial(_header_score, named=reading.columns.values())
    single_articles = []  # one file each; together they are a table
    for file in reading.each(files):
        if file.first_bytes.startswith(_PARQUET):
            rows = _parquet_rows(file)
        elif _FEED.match(file.head):
            rows = _feed_rows(file, problems)
        elif is_json(file):
            rows = _json_rows(file, names[file.label], reading)
        else:
            for header, *cells in read_tables(file, score, problems, keep_empty_rows=True):
                tables.add(list(_table_rows(header, cells, problems)), header.place)
            continue
        for row in rows:
            problems.note(
                row.place, "Articles whose offsets were not read", holds_offsets(row.record)
            )
        if rows and rows[0].name:
            single_articles += rows
        else:
            tables.add(rows, file.label)
    tables.add(single_articles, str(reading.path))
