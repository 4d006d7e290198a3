"""Dates as people write them, turned into ISO 8601."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Any

from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed

_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_SHORT_ISO_DAY = re.compile(r"[0-9]{2}-(0[1-9]|1[0-2])-[0-3][0-9](?![0-9])")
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


def is_iso(text: str) -> bool:
    """Whether a text is a day such as `2019-06-09`, with or without a time after it."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return _ISO_DAY.match(text) is not None and moment.year in _YEARS


def may_be_year_first(dates: Sequence[str]) -> bool:
    """Whether all of a column's dates are like `19-06-23`, which is read with the year last."""
    return bool(dates) and all(map(_SHORT_ISO_DAY.match, dates))


def is_day_first(dates: Iterable[str], stated: bool | None) -> bool:
    """Whether a column's dates put the day before the month, as `25/03/2019` shows that they do.

    `stated` is the user's choice. Without it, a column that can be read both ways is `Malformed`.
    """
    if stated is not None:
        return stated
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
    if is_iso(text):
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
    return _parser(order).get_date_data(text).date_obj


@cache
def _parser(order: str) -> Any:
    from dateparser import DateDataParser

    # Neither "yesterday" nor a missing year may be filled in from the day of reading.
    settings: Any = {"DATE_ORDER": order, "STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(languages=_LANGUAGES, settings=settings)
