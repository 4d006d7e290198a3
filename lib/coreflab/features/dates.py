"""The day on which an article was written, and the days that its mentions of time mean."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from coreflab.corpus.documents import Document

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_DAY_AND_YEAR = re.compile(r"\b\d{1,2}\b.*\b(?:19|20)\d\d\b|\b(?:19|20)\d\d-\d\d-\d\d\b")
_WORD = re.compile(r"[\w-]+")
_DATE_LINE_WORDS = 6
_DATE_LINE_REACH = 400  # characters from the top

# The words that say which day is meant. The others in "late on Tuesday night" confuse the parser.
_WEEKDAYS = {
    "en": "monday tuesday wednesday thursday friday saturday sunday",
    "nl": "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
}
_MONTHS = {
    "en": """january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec""",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
}
_RELATIVE_DAYS = {"en": "today yesterday tomorrow", "nl": "vandaag gisteren morgen eergisteren"}
_RELATIVE_PERIOD = re.compile(
    r"\b(?:last|this|next|vorige?|deze|dit|volgende?) (?:week|month|year|maand|jaar)\b"
)


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included: one day, a week, a month or a year."""

    first: date
    last: date

    def overlaps(self, other: "Period") -> bool:
        return self.first <= other.last and other.first <= self.last


def article_date(document: Document, *, language: str = "en") -> date | None:
    """The document's `date`, or else that of a date line near the top of its text."""
    if document.date:
        return date.fromisoformat(document.date[:10])
    top = document.text[:_DATE_LINE_REACH]
    sentences = [top[start:end] for start, end in document.sentences[:3]]
    for line in (*top.splitlines(), *sentences):
        if len(_WORD.findall(line)) <= _DATE_LINE_WORDS and _DAY_AND_YEAR.search(line):
            period = _parse(" ".join(line.split()), None, language)
            if period and period.first == period.last:
                return period.first
    return None


def read_date(text: str, written_on: date | None, *, language: str = "en") -> Period | None:
    """The period that a mention such as "Tuesday" or "March 2022" means, if that can be known.

    A weekday is the last one up to the day of writing, and a month without a year is in that year.
    """
    if language not in _MONTHS:
        return None
    words = _WORD.findall(text.lower())
    years = _YEAR.findall(text)[:1]
    if months := [word for word in words if word in _MONTHS[language].split()]:
        days = [day for word in words if (day := word.rstrip("stndrh")).isdigit() and len(day) < 3]
        if years or written_on:
            return _parse(" ".join(days[:1] + months[:1] + years), written_on, language)
    elif years:
        return Period(date(int(years[0]), 1, 1), date(int(years[0]), 12, 31))
    elif written_on:
        if relative := [word for word in words if word in _RELATIVE_DAYS[language].split()]:
            return _parse(relative[0], written_on, language)
        if weekdays := [word for word in words if word in _WEEKDAYS[language].split()]:
            return _parse(weekdays[0], written_on, language)
        if phrase := _RELATIVE_PERIOD.search(" ".join(words)):
            return _parse(phrase[0], written_on, language)
    return None


def weekday(text: str, *, language: str = "en") -> int | None:
    """The weekday that a mention names, from 0 for Monday. It is known without a date."""
    names = _WEEKDAYS.get(language, "").split()
    return next((names.index(word) for word in _WORD.findall(text.lower()) if word in names), None)


def is_calendar_word(word: str, language: str) -> bool:
    """Whether a word is the name of a month or of a weekday."""
    listed = f"{_MONTHS.get(language, '')} {_WEEKDAYS.get(language, '')}"
    return word.lower().rstrip(".") in listed.split()


@lru_cache(maxsize=10_000)
def _parse(text: str, written_on: date | None, language: str) -> Period | None:
    found = _parser(written_on, language).get_date_data(text)
    if found.date_obj is None:
        return None
    day = found.date_obj.date()
    if found.period == "year":
        return Period(day.replace(month=1, day=1), day.replace(month=12, day=31))
    if found.period == "month":
        length = calendar.monthrange(day.year, day.month)[1]
        return Period(day.replace(day=1), day.replace(day=length))
    if found.period == "week":
        monday = day - timedelta(day.weekday())
        return Period(monday, monday + timedelta(6))
    return Period(day, day)


@cache
def _parser(written_on: date | None, language: str) -> Any:
    from dateparser.date import DateDataParser  # slow to import

    base = datetime.combine(written_on or date(2000, 1, 1), datetime.min.time())
    languages = [language if language in _MONTHS else "en"]
    return DateDataParser(languages=languages, settings={"RELATIVE_BASE": base})
