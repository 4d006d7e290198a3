"""Dates as people write them, turned into ISO 8601."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Any

from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed

_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TO_A_DAY = ("", "-01", "-01-01")
_PACKED_ISO_TIME = re.compile(r"[0-9]{8}T[0-9]{6}Z?")
_SHORT_ISO_DAY = re.compile(r"([0-9]{2})([./-])(?:0[1-9]|1[0-2])\2([0-2][0-9]|3[01])(?![0-9])")
_FIRST_SHORT_YEAR = 1950  # a year of two digits is one of the hundred from here
_ZONE_WITHOUT_SEASON = re.compile(r"\b[ECMP]T\b")  # dateparser takes these for winter time
_YEARS = range(1000, 9000)  # databases write the years 1 and 9999 for a missing date
_YEAR_FIRST = re.compile(r"[0-9]{4}[./ -]")
_DAY_AND_MONTH = re.compile(
    r"(?<![0-9:./-])([0-9]{1,2}) ?[./ -] ?([0-9]{1,2}) ?[./ -] ?(?:[0-9]{4}|[0-9]{2})(?![0-9:])"
)
_NUMBER = re.compile(r"([0-9]+)([.,][0-9]+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# Left to try every language that it knows, dateparser is slow to give up on what is no date.
_LANGUAGES = ["en", "nl", "de", "fr", "es", "it", "pt"]
_LONGEST_DATE = 100  # characters
_ORDER_OPTIONS = "--day-first or --month-first (in Python, dayfirst=True or False)"
_DATE_LINE_WORDS = 12

_IN_FIGURES = r"[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}"
# A byline, or at most a label, a name or a weekday. `Vote moved to 03/04/2019` is a headline.
_BEFORE_A_DATE = re.compile(
    r"(?i:by |door |publish|gepubliceerd|posted|(last )?updated).*"
    r"|(.*[,:|(·•\u2013\u2014-])?\s*(\S+ |([A-Z0-9]\S* )*)"
)
DAY = (
    rf"(?:{_IN_FIGURES}|[0-9]{{4}}[./-][0-9]{{1,2}}[./-][0-9]{{1,2}}"
    r"|[0-9]{1,2}(?:\.|er|st|nd|rd|th)? (?:de )?[^\W\d]{3,}[.,]? (?:de )?[0-9]{4}"
    r"|[^\W\d]{3,}\.? [0-9]{1,2}(?:st|nd|rd|th)?,? [0-9]{4})"
)
"""A pattern for a day with its month and year, in figures or in the words of any language."""


def date_line(lines: Iterable[str], day: str = DAY) -> str | None:
    """The day in the first of these lines that is a date or a byline, and not a sentence."""
    for line in lines:
        is_sentence = len(line.split()) > _DATE_LINE_WORDS or re.search(r"(?<!\.m)[.!?]\W*$", line)
        found = not is_sentence and re.search(rf"\b{day}\b", line)
        if found and _BEFORE_A_DATE.fullmatch(line[: found.start()]):
            return found[0]
    return None


def date_line_in_figures(text: str) -> str | None:
    """A date such as `03/04/2019` at the top of a text. Only the user can say how to read it."""
    return date_line(
        (line for line in text[:400].splitlines() if len(line.split()) <= 6), _IN_FIGURES
    )


def is_iso(text: str) -> bool:
    """Whether a text is a day such as `2019-06-09`, with or without a time after it."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return _ISO_DAY.match(text) is not None and moment.year in _YEARS


def is_iso_period(text: str) -> bool:
    """Whether a text is a day, a month or a year: `2019-06-09`, `2019-06` or `2019`."""
    return any(_ISO_DAY.fullmatch(text + rest) and is_iso(text + rest) for rest in _TO_A_DAY)


def _may_be_year_first(dates: Sequence[str]) -> bool:
    """Whether dates like `19/06/23` lie closer together with the year first than with it last."""
    found = [match for date in dates if (match := _SHORT_ISO_DAY.match(date))]
    if not found or len(found) < len(dates):
        return False
    firsts, lasts = ([int(match[group]) for match in found] for group in (1, 3))
    gain = (max(lasts) - min(lasts)) - (max(firsts) - min(firsts))
    return gain > 0 or (gain == 0 and found[0][2] == "-")


def is_day_first(dates: Sequence[str], stated: bool | None) -> bool:
    """Whether a column's dates put the day before the month, as `25/03/2019` shows that they do.

    `stated` is the user's choice. Without it, a column that can be read both ways is `Malformed`.
    """
    if stated is not None:
        return stated
    if _may_be_year_first(dates):
        raise Malformed(
            f"dates such as {quote(dates[0])} could have the year first or last. If it is first, "
            f"write it in full. If it is last, say which comes first with {_ORDER_OPTIONS}."
        )
    day_first = month_first = doubtful = None
    for date in dates:
        if found := _DAY_AND_MONTH.search(date):
            first, second = int(found[1]), int(found[2])
            if first > 12 >= second:
                day_first = day_first or date
            elif second > 12 >= first:
                month_first = month_first or date
            elif first != second and max(first, second) <= 12:
                doubtful = doubtful or date
    if day_first and month_first:
        raise Malformed(
            f"{quote(day_first)} has the day first, and {quote(month_first)} the month. Write "
            f"the dates alike, or choose one order with {_ORDER_OPTIONS}."
        )
    if doubtful and not day_first and not month_first:
        raise Malformed(
            f"dates such as {quote(doubtful)} could be day-first or month-first. Say which with "
            f"{_ORDER_OPTIONS}."
        )
    return day_first is not None


def iso_date(text: str, *, dayfirst: bool) -> str | None:
    """The day, or the day and time; None if the text does not give a day, a month and a year."""
    moment = _moment(text.strip(), dayfirst)
    if moment is None or moment.year not in _YEARS:
        return None
    has_no_time = moment.time() == time() and not moment.utcoffset()
    return moment.date().isoformat() if has_no_time else moment.isoformat(timespec="seconds")


def _moment(text: str, dayfirst: bool) -> datetime | None:
    if is_iso(text) or _PACKED_ISO_TIME.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if text.startswith("000"):  # dateparser would read 0001 as 2001
        return None
    if number := _NUMBER.fullmatch(text):
        return _from_number(number[1])
    if len(text) > _LONGEST_DATE:
        return None
    if found := _DAY_AND_MONTH.search(text):
        month = int(found[2] if dayfirst else found[1])
        # dateparser would quietly try the other order.
        return _parse(text, "DMY" if dayfirst else "MDY") if month <= 12 else None
    return _parse(text, "YMD" if _YEAR_FIRST.match(text) else "MDY")


def _from_number(digits: str) -> datetime | None:
    """The length of a number shows what it counts."""
    try:
        match len(digits):
            case 5:  # a spreadsheet's days
                return _SPREADSHEET_EPOCH + timedelta(days=int(digits))
            case 8:
                return datetime.strptime(digits, "%Y%m%d")
            case 14:
                return datetime.strptime(digits, "%Y%m%d%H%M%S")
            case 9 | 10:  # Unix time
                return datetime.fromtimestamp(int(digits), UTC)
            case 13:  # the same in milliseconds, as pandas writes JSON
                return datetime.fromtimestamp(int(digits) // 1000, UTC)
    except ValueError:
        return None
    return None


def _parse(text: str, order: str) -> datetime | None:
    moment = _parser(order).get_date_data(_ZONE_WITHOUT_SEASON.sub("", text)).date_obj
    if moment and moment.year >= _FIRST_SHORT_YEAR + 100 and str(moment.year) not in text:
        return moment.replace(year=moment.year - 100)
    return moment


@cache
def _parser(order: str) -> Any:
    from dateparser import DateDataParser

    # Neither "yesterday" nor a missing year may be filled in from the day of reading.
    settings: Any = {"DATE_ORDER": order, "STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(languages=_LANGUAGES, settings=settings)
