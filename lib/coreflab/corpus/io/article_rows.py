"""From rows with named columns to documents, whether a file or a DataFrame gave the rows."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from coreflab.corpus.documents import Document
from coreflab.corpus.io.cells import cell_label, tidy
from coreflab.corpus.io.columns import Columns, find_columns
from coreflab.corpus.io.dates import is_day_first, iso_date, may_be_year_first
from coreflab.corpus.io.markup import has_tags, html_text, is_html
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.records import Record, as_plain
from coreflab.progress import tqdm

_UNNAMED_INDEX = re.compile(r"(Unnamed: 0)?(\.[0-9]+)?")
_CUT_SHORT = re.compile(r"\s?\[\+[0-9]+ chars\]$")  # NewsAPI's mark


@dataclass(frozen=True)
class ArticleRow:
    """One article's values by column. A file of its own gives it a `name` and a `split`."""

    place: str
    record: Record
    name: str | None = None
    split: str | None = None


@dataclass
class ArticleTables:
    """Adds tables of articles to a `Reading`, and sees to it that no two share an id."""

    reading: Reading
    _uses: Counter[str] = field(default_factory=Counter)

    def add(self, rows: Sequence[ArticleRow], place: str) -> None:
        """The rows have the same columns, and one way of writing dates."""
        if not rows:
            return
        reading, problems = self.reading, self.reading.problems
        with reading.at(place):
            columns = find_columns([row.record for row in rows], reading.columns)
            articles = []
            for row in rows:
                if text := _text(row, columns, problems):
                    articles.append((row, text))
                else:
                    problems.note(row.place, "Rows without any text left out")
            if columns.text_is_summary:
                what = (
                    f"Articles read from {quote(columns.names['text'][0])}, as no column has a "
                    "usual name for the whole text; --text-column names another"
                )
                problems.note(place, what, len(articles))
            described = describe([row for row, _ in articles], columns, reading)
            for (row, text), fields in zip(articles, described, strict=True):
                with reading.at(row.place):
                    self._add_article(Document("", text, split=row.split, **fields), row, columns)

    def _add_article(self, document: Document, row: ArticleRow, columns: Columns) -> None:
        column = columns.source("id", row.record)
        given = None if column is None else cell_label(as_plain(str(row.record[column])), "id")
        first_choice = id = given or row.name or _id_from_content(document)
        while self._uses[id]:
            self._uses[first_choice] += 1
            id = f"{first_choice}#{self._uses[first_choice]}"
        self._uses[id] += 1
        if id != first_choice and (given or row.name):
            self.reading.problems.note(row.place, "Repeated ids given a number, as in ID#2")
        elif id != first_choice:
            self.reading.remarks["articles that repeat an earlier one's text and url"] += 1
        self.reading.add(replace(document, id=id), row.place)


def _id_from_content(document: Document) -> str:
    """The same in any file and at any place in it, so that dumps can be joined."""
    content = json.dumps([document.url, tidy(document.text)])
    return f"article-{hashlib.sha256(content.encode()).hexdigest()[:12]}"


def _text(row: ArticleRow, columns: Columns, problems: Problems) -> str | None:
    column = columns.source("text", row.record)
    if column is None:
        return None
    value = row.record[column]
    text = as_plain("\n\n".join(value) if isinstance(value, list) else str(value))
    if is_html(text):
        problems.note(row.place, "Texts whose HTML tags were removed")
        text = html_text(text)
    elif has_tags(text):
        problems.note(row.place, "Texts with HTML tags among their words, which were left in")
    text, cuts = _CUT_SHORT.subn("", text)
    problems.note(row.place, "Articles of which the file holds only the beginning", cuts)
    return text if text.strip() else None


def describe(rows: Sequence[ArticleRow], columns: Columns, reading: Reading) -> list[Record]:
    """Each row's title, date, url and meta, as arguments for `Document`."""
    dates = [str(row.record[name]) for row in rows if (name := columns.source("date", row.record))]
    dayfirst = is_day_first(dates, reading.dayfirst)
    if may_be_year_first(dates):
        what = "Dates read with their two-digit year last; if it comes first, write it in full"
        reading.problems.note(quote(dates[0]), what, len(dates))
    read_date = cache(partial(iso_date, dayfirst=dayfirst))
    described = []
    for row in tqdm(rows, f"Reading {reading.name}", unit="article", delay=3, leave=False):
        others = dict(row.record)
        sources = {role: columns.source(role, row.record) for role in columns.names}
        fields: Record = {}
        for role, column in sources.items():
            if column is None:
                continue
            if role in ("title", "date", "url"):
                value = as_plain(str(row.record[column]))
                fields[role] = read_date(value) if role == "date" else tidy(value)
            if role == "date" and fields[role] is None:
                what = 'Dates that were not understood, and are kept in "meta"'
                reading.problems.note(f"{row.place}, {quote(row.record[column])}", what)
            else:
                others.pop(column, None)
        described.append(fields | {"meta": _meta(others)})
    return described


def _meta(others: Record) -> Record | None:
    """The values that no field took, less the empty ones and the row numbers that pandas adds."""
    if isinstance(others.get("meta"), dict):
        others = others.pop("meta") | others
    kept = {
        name: value
        for name, value in others.items()
        if value not in (None, "", [], {})
        and not (_UNNAMED_INDEX.fullmatch(name) and str(value).isdigit())
    }
    return as_plain(kept) or None
