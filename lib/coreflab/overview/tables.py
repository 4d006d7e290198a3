"""An overview as five tables that are joined by ids, and as CSV files for a spreadsheet."""

import csv
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from coreflab.atomic import atomic_path, together
from coreflab.corpus.documents import Corpus, Document, MentionInContext
from coreflab.corpus.io.cells import guard, one_line
from coreflab.errors import warn
from coreflab.overview.articles import letters
from coreflab.overview.summary import Overview, summarise
from coreflab.replacing import NOT_OURS, lost_articles, lost_columns, protect

Row = dict[str, Any]

_COLUMNS = {
    "stories": """story_id headline first_date last_date articles main_events events names
        article_ids""",
    "events": """event_id story_id story main role date date_precision date_source first_reported
        label reports articles confidence sentence title url participants participant_ids trigger
        start end mentions article_ids""",
    "entities": """entity_id name type named other_names stories articles mentions first_date
        last_date confidence headlines story_ids""",
    "mentions": """article_id story_id kind event_id entity_id label text sentence start end date
        confidence""",
    "articles": "article_id story_id story title date url unresolved",
}
_DATES = ("date", "first_reported", "first_date", "last_date")
_NAMES_OF_A_STORY = 8
_CONTEXT = 300  # characters of a sentence on either side of a mention
_OPENING = 5000  # characters, in which an article without a title has its headline
_EXCEL_CELL = 32_000  # characters, with room to spare
_EXCEL_ROWS = 1_048_575  # below the header


@dataclass(frozen=True)
class Tables:
    """A DataFrame for each file. Where a cell lists several values, ` | ` comes between them."""

    stories: pd.DataFrame
    events: pd.DataFrame
    entities: pd.DataFrame
    mentions: pd.DataFrame
    articles: pd.DataFrame

    def write(self, folder: str | Path, *, force: bool = False) -> None:
        """Write each table as a CSV file that a spreadsheet opens, and runs nothing of.

        Only `force` lets them replace tables that have other articles, or someone's own columns.
        """
        if not force:
            titles = dict(zip(self.articles["article_id"], self.articles["title"], strict=True))
            _protect(folder, titles, list(self.articles))
        with together():
            for path in table_paths(folder):
                _write_csv(getattr(self, path.stem), path)


def make_tables(corpus: Corpus) -> Tables:
    """The stories, events, entities, mentions and articles of a corpus with chains."""
    overview = summarise(corpus)
    articles = _frame("articles", _article_rows(overview))
    return Tables(
        stories=_frame("stories", _story_rows(overview)),
        events=_frame("events", _event_rows(overview)),
        entities=_frame("entities", _entity_rows(overview)),
        mentions=_frame("mentions", _mention_rows(overview)),
        articles=_with_meta(articles, [each.document for each in overview.articles_by_date]),
    )


def table_paths(folder: str | Path) -> list[Path]:
    return [Path(folder).expanduser() / f"{name}.csv" for name in _COLUMNS]


def protect_tables(folder: str | Path, documents: Sequence[Document]) -> None:
    """Refuse a folder in which the tables of these documents would lose something."""
    wordings = {d.id: f"{d.title or d.text[:_OPENING]} {d.id}" for d in documents}
    _protect(folder, wordings, _meta_columns(documents))


def _protect(folder: str | Path, titles: Mapping[str, str], meta_columns: Iterable[str]) -> None:
    """`titles` has, for each article's id, text that holds its title. Ids may be row numbers."""
    articles = {_cell(name): letters(title) for name, title in titles.items()}
    loss = partial(_loss, articles=articles, meta=[*map(_cell, meta_columns)])
    for path in table_paths(folder):
        protect(path, loss)


def _loss(path: Path, articles: Mapping[object, str], meta: list[Any]) -> str | None:
    ours = _COLUMNS[path.stem].split()
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        header = next(rows, [])
        if header[:2] != ours[:2]:
            return NOT_OURS
        if lost := lost_columns(header, ours + meta if path.stem == "articles" else ours):
            return lost
        lost_ids = set()
        for row in filter(any, rows):
            if len(row) != len(header) or not (row[0] and row[1]):  # a note beside or below
                return NOT_OURS
            title = dict(zip(header, row, strict=True)).get("title", "")
            if row[0] not in articles or letters(title) not in articles[row[0]]:
                lost_ids.add(row[0])
    return lost_articles(len(lost_ids)) if path.stem == "articles" else None


def _frame(name: str, rows: Iterable[Row]) -> pd.DataFrame:
    encodable = [{column: _encodable(value) for column, value in row.items()} for row in rows]
    frame = pd.DataFrame(encodable, columns=_COLUMNS[name].split())
    for column in frame.columns.intersection(_DATES):
        frame[column] = frame[column].astype("datetime64[s]")
    if "confidence" in frame:
        frame["confidence"] = frame["confidence"].astype(float).round(3)
    return frame


def _encodable(value: object) -> object:
    """pandas refuses half an emoji, as a text that was cut short may hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _story_rows(overview: Overview) -> Iterator[Row]:
    for story in overview.stories:
        names = story.names.most_common(_NAMES_OF_A_STORY)
        yield {
            "story_id": story.id,
            "headline": story.headline,
            "first_date": story.first_date,
            "last_date": story.last_date,
            "articles": len(story.articles),
            "main_events": len(story.main_events),
            "events": len(story.events),
            "names": _listed(entity.name for entity, _ in names),
            "article_ids": _listed(article.document.id for article in story.articles),
        }


def _event_rows(overview: Overview) -> Iterator[Row]:
    """Story by story: the timeline, and then the other events."""
    for story in overview.stories:
        for event in sorted(story.events, key=lambda event: event not in story.timeline):
            chain = event.chain
            yield {
                "event_id": chain.id,
                "story_id": story.id,
                "story": story.headline,
                "main": event in story.main_events,
                "role": story.timeline.get(event),
                "date": event.period.first if event.period else None,
                "date_precision": event.date_precision,
                "date_source": event.date_source,
                "first_reported": event.first_reported,
                "label": event.label,
                "reports": event.reports,
                "articles": len(chain.articles),
                "confidence": chain.confidence,
                "sentence": _sentence(event.trigger),
                "title": event.article.headline,
                "url": event.article.document.url,
                "participants": _listed(entity.name for entity in event.participants),
                "participant_ids": _listed(entity.chain.id for entity in event.participants),
                "trigger": event.trigger.text,
                "start": event.trigger.mention.start,
                "end": event.trigger.mention.end,
                "mentions": len(chain.mentions),
                "article_ids": _listed(article.document.id for article in chain.articles),
            }


def _entity_rows(overview: Overview) -> Iterator[Row]:
    for entity in overview.entities:
        chain = entity.chain
        shares = Counter(overview.story_of[article] for article in chain.articles.elements())
        stories = [story for story, _ in shares.most_common()]
        dates = [article.date for article in chain.articles if article.date]
        yield {
            "entity_id": chain.id,
            "name": entity.name,
            "type": entity.type,
            "named": entity.is_named,
            "other_names": _listed(entity.other_names),
            "stories": len(stories),
            "articles": len(chain.articles),
            "mentions": len(chain.mentions),
            "first_date": min(dates, default=None),
            "last_date": max(dates, default=None),
            "confidence": chain.confidence,
            "headlines": _listed(story.headline for story in stories),
            "story_ids": _listed(story.id for story in stories),
        }


def _mention_rows(overview: Overview) -> Iterator[Row]:
    """Article by article, in reading order."""
    labelled = [(event.chain, event.label) for story in overview.stories for event in story.events]
    labelled += [(entity.chain, entity.name) for entity in overview.entities]
    found: dict[str, list[Row]] = {article.document.id: [] for article in overview.articles_by_date}
    for chain, label in labelled:
        for item in chain.mentions:
            mention = item.mention
            row = {
                "kind": mention.kind,
                f"{mention.kind}_id": chain.id,
                "label": label,
                "text": item.text,
                "sentence": _sentence(item),
                "start": mention.start,
                "end": mention.end,
                "confidence": mention.confidence,
            }
            found[item.document.id].append(row)
    for article in overview.articles_by_date:
        name, story = article.document.id, overview.story_of[article]
        for row in sorted(found[name], key=lambda row: (row["start"], -row["end"])):
            yield {"article_id": name, "story_id": story.id, "date": article.date, **row}


def _article_rows(overview: Overview) -> Iterator[Row]:
    for article in overview.articles_by_date:
        story = overview.story_of[article]
        yield {
            "article_id": article.document.id,
            "story_id": story.id,
            "story": story.headline,
            "title": article.headline,
            "date": article.date,
            "url": article.document.url,
            "unresolved": article.document.unresolved,
        }


def _other_values(document: Document) -> Row:
    labels = {"coarse_topic": document.coarse_topic, "split": document.split}
    return {name: value for name, value in labels.items() if value} | dict(document.meta or {})


def _meta_columns(documents: Sequence[Document]) -> dict[str, str]:
    """The input's other columns, by their new names. One that is taken gets `meta_` before it."""
    columns: dict[str, str] = {}
    for key in dict.fromkeys(key for document in documents for key in _other_values(document)):
        name = key
        while name in _COLUMNS["articles"].split() or name in columns:
            name = f"meta_{name}"
        columns[name] = key
    return columns


def _with_meta(frame: pd.DataFrame, documents: Sequence[Document]) -> pd.DataFrame:
    rows = [_other_values(document) for document in documents]
    # As objects, or a gap would turn a column of long whole numbers into rounded ones.
    columns = {
        name: pd.Series([values.get(key) for values in rows], dtype=object)
        for name, key in _meta_columns(documents).items()
    }
    return pd.concat([frame, pd.DataFrame(columns)], axis="columns") if columns else frame


def _listed(values: Iterable[str]) -> str:
    return " | ".join(values)


def _sentence(item: MentionInContext) -> str:
    (start, end), mention, text = item.sentence_span, item.mention, item.document.text
    start, end = max(start, mention.start - _CONTEXT), min(end, mention.end + _CONTEXT)
    return " ".join(text[start:end].split())


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > _EXCEL_ROWS:
        warn(f"{path} has {len(frame):,} rows, and Excel opens only the first {_EXCEL_ROWS:,}.")
    columns = [_cells(frame[name]) for name in frame]
    # Without the byte order mark, Excel garbles accents.
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, frame.columns))
        writer.writerows(zip(*columns, strict=True))


def _cells(column: pd.Series) -> list[object]:
    if pd.api.types.is_datetime64_any_dtype(column):
        column = column.dt.strftime("%Y-%m-%d")
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_missing else _cell(value) for value, is_missing in values]


def _cell(value: object) -> object:
    """A number as it is, and anything else as one line that is no formula and fits a cell."""
    if isinstance(value, int | float):
        return value
    is_nested = isinstance(value, list | dict)
    text = json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value)
    text = one_line(text)
    return guard(text if len(text) <= _EXCEL_CELL else f"{text[:_EXCEL_CELL]}…")
