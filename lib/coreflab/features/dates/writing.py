"""The day on which an article was written."""

import re
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from coreflab.corpus.documents import Document
from coreflab.features.dates.wording import WORDINGS

_DAY_AND_YEAR = re.compile(r"\b\d{1,2}\b.*\b(?:19|20)\d\d\b|\b(?:19|20)\d\d-\d\d-\d\d\b")
_WORD = re.compile(r"[\w-]+")
_IN_DIGITS = re.compile(r"\b(\d\d?) ?[./-] ?(\d\d?) ?[./-] ?\d{4}\b")
_FAR_EAST = timezone(timedelta(hours=12))
_DATE_LINE_WORDS = 6
_DATE_LINE_REACH = 400  # characters from the top
_EARLIEST_HOUR = 6  # of the local day at which news is taken to be written


def article_date(document: Document, *, language: str | None = None) -> date | None:
    """The document's `date`, or else that of a date line near the top of its text.

    The language is the document's own unless one is given, and English if it has none.
    """
    if document.date:
        return date.fromisoformat(document.date[:10])
    return _date_line(document, language or document.language or "en")


def days_of_writing(document: Document, *, language: str | None = None) -> list[date]:
    """The days that the writer may have called "today", in order: none, one or two.

    Feeds give their times in UTC wherever the writer is, and at 22:30 UTC it is tomorrow in
    Sydney. A date line settles it. A time in any other zone, or in none, is the writer's own.
    """
    language = language or document.language or "en"
    stamp = datetime.fromisoformat(document.date) if document.date else None
    if stamp is None or stamp.utcoffset() != timedelta(0) or language not in WORDINGS:
        day = article_date(document, language=language)
        return [day] if day else []
    clocks = [stamp + timedelta(hours=hours) for hours in WORDINGS[language].hours_from_utc]
    awake = [clock for clock in clocks if clock.hour >= _EARLIEST_HOUR] or clocks
    days = sorted({clock.date() for clock in awake})
    stated = _date_line(document, language)
    return [stated] if stated and stated in days else days


def latest_day_anywhere(document: Document) -> date | None:
    """The day in the far east when the article appeared, if its time has a zone."""
    stamp = datetime.fromisoformat(document.date) if document.date else None
    return stamp.astimezone(_FAR_EAST).date() if stamp and stamp.tzinfo else None


def _date_line(document: Document, language: str) -> date | None:
    top = document.text[:_DATE_LINE_REACH]
    sentences = [top[start:end] for start, end in document.sentences[:3]]
    for line in (*top.splitlines(), *sentences):
        is_short = len(_WORD.findall(line)) <= _DATE_LINE_WORDS
        if is_short and _DAY_AND_YEAR.search(line) and (day := _parse(line, language)):
            return day
    return None


@lru_cache(maxsize=10_000)
def _parse(line: str, language: str) -> date | None:
    from dateparser.date import DateDataParser  # slow to import

    if language != "nl" and (digits := _IN_DIGITS.search(line)):
        lower, higher = sorted(map(int, digits.groups()))
        if lower < higher <= 12:  # 03/04/2019 is in March or in April
            return None
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    parser = DateDataParser([language if language in WORDINGS else "en"], settings=settings)
    moment = parser.get_date_data(" ".join(line.split())).date_obj
    return moment.date() if moment else None
