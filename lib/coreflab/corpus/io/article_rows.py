"""From rows with named columns to documents, whatever file or DataFrame gave the rows."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from coreflab.corpus.documents import Document
from coreflab.corpus.io.cells import cell_label, tidy
from coreflab.corpus.io.columns import LABELS, Columns, find_columns, flattened
from coreflab.corpus.io.dates import date_line_in_figures, is_day_first, iso_date
from coreflab.corpus.io.labels import parse_split
from coreflab.corpus.io.markup import has_tags, repaired, without_tags
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.records import Record, as_plain
from coreflab.progress import tqdm

_UNNAMED_INDEX = re.compile(r"(Unnamed: 0|__index_level_0__)?(\.[0-9]+)?")
_CUT_SHORT = re.compile(r"\s?\[\+[0-9]+ chars\]$")  # NewsAPI's mark
_WITHDRAWN = re.compile(r"\s*\[(removed|deleted)\]\s*", re.IGNORECASE)


@dataclass(frozen=True)
class ArticleRow:
    """One article's values by column. A file of its own gives it a `name` and a `split`."""

    place: str
    record: Record
    name: str | None = None
    split: str | None = None


@dataclass
class ArticleTables:
    """Adds articles to a `Reading`, and sees to it that no two share an id."""

    reading: Reading
    _uses: Counter[str] = field(default_factory=Counter)

    def add(self, rows: Sequence[ArticleRow], place: str) -> None:
        """The rows have the same columns, and one way of writing dates."""
        if not rows:
            return
        reading = self.reading
        rows = [replace(row, record=flattened(row.record, reading.columns)) for row in rows]
        with reading.at(place):
            columns = find_columns([row.record for row in rows], reading.columns)
            progress = tqdm(rows, f"Reading {reading.name}", unit="article", delay=3, leave=False)
            articles = [(row, text) for row in progress if (text := self._text(row, columns))]
            if columns.text_is_stand_in:
                what = (
                    f"Articles read from {quote(columns.names['text'][0])}, as no column has a "
                    "usual name for the whole text; --text-column names another"
                )
                reading.problems.note(place, what, len(articles))
            self._add_articles(articles, columns)

    def add_file(self, row: ArticleRow) -> None:
        """A file that is one article. Its text is taken as it is."""
        columns = find_columns([row.record], {}, ("title", "date", "url"))
        columns.names["text"] = ["text"]
        with self.reading.at(row.place):
            self._add_articles([(row, row.record["text"])], columns)

    def _text(self, row: ArticleRow, columns: Columns) -> str | None:
        problems = self.reading.problems
        value = columns.value("text", row.record) or ""
        if _WITHDRAWN.fullmatch(value):
            problems.note(row.place, "Placeholders for withdrawn articles left out")
            return None
        self.reading.remarks["texts whose HTML tags were removed"] += has_tags(value)
        text, cuts = _CUT_SHORT.subn("", _as_written(value))
        problems.note(row.place, "Articles of which the file holds only the beginning", cuts)
        problems.note(row.place, "Rows without any text left out", not text.strip())
        return text if text.strip() else None

    def _add_articles(self, articles: Sequence[tuple[ArticleRow, str]], columns: Columns) -> None:
        dates = [
            columns.value("date", row.record) or date_line_in_figures(text)
            for row, text in articles
        ]
        dayfirst = is_day_first(list(filter(None, dates)), self.reading.dayfirst)
        read_date = cache(partial(iso_date, dayfirst=dayfirst))
        for (row, text), date in zip(articles, dates, strict=True):
            with self.reading.at(row.place):
                document = _document(row, text, columns, date and read_date(date))
                if date and not document.date:
                    what = 'Dates that were not understood, and are kept in "meta"'
                    self.reading.problems.note(f"{row.place}, {quote(date)}", what)
                self.reading.add(replace(document, id=self._free_id(document, row)), row.place)

    def _free_id(self, document: Document, row: ArticleRow) -> str:
        first_choice = id = document.id or _id_from_content(document)
        while self._uses[id]:
            self._uses[first_choice] += 1
            id = f"{first_choice}#{self._uses[first_choice]}"
        self._uses[id] += 1
        if id != first_choice and document.id:
            self.reading.problems.note(row.place, "Repeated ids given a number, as in ID#2")
        elif id != first_choice:
            self.reading.remarks["articles that repeat an earlier one's text and url"] += 1
        return id


def _id_from_content(document: Document) -> str:
    """The same in any file and at any place in it, so that dumps can be joined."""
    content = json.dumps([document.url, tidy(document.text)])
    return f"article-{hashlib.sha256(content.encode()).hexdigest()[:12]}"


def _as_written(value: str) -> str:
    return repaired(without_tags(value) if has_tags(value) else value)


def _document(row: ArticleRow, text: str, columns: Columns, date: str | None) -> Document:
    """Its id is empty if the row gives none."""
    values = {
        role: columns.value(role, row.record) or "" for role in ("title", "url", "id", *LABELS)
    }
    id, topic, coarse_topic, split = (cell_label(values[role], role) for role in ("id", *LABELS))
    taken = {columns.source(role, row.record) for role in columns.names if date or role != "date"}
    return Document(
        id or row.name or "",
        text,
        topic=topic,
        coarse_topic=coarse_topic,
        split=parse_split(split) or row.split,
        title=tidy(_as_written(values["title"])) or None,
        date=date,
        url=tidy(values["url"]) or None,
        meta=_meta({name: value for name, value in row.record.items() if name not in taken}),
    )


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
