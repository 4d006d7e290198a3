"""Which mentions are times, and the period that one gives to an event."""

import re
from datetime import date, timedelta

from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import Period, read_date, weekday

_TIME_TYPES = ("time", "date")  # how they begin, also in ECB+ and OntoNotes
_MONTH = "january|february|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber"
_CALENDAR_WORD = rf"""(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow|tonight
    |{_MONTH}|(?:last|this|next)\ (?:week|month|year)|(?:19|20)\d\d"""
_FILLER = r"""\d{1,2}(?:st|nd|rd|th)?|on|in|of|the|last|this|next|early|late
    |morning|afternoon|evening|night"""
_ONLY_A_TIME = re.compile(
    rf"(?:(?:{_FILLER})\W+)*(?:{_CALENDAR_WORD})(?:\W+(?:{_FILLER}|{_CALENDAR_WORD}))*\W*",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR = re.compile(r"\d{4}")
_WEEK = timedelta(7)
_FAR_AHEAD = timedelta(120)


def is_time(item: MentionInContext) -> bool:
    """By its type or, if it has none, by its words: "May 3" is a time, and "Theresa May" is not."""
    if item.mention.type:
        return item.mention.type.lower().startswith(_TIME_TYPES)
    return names_a_date(item.text)


def names_a_date(words: str) -> bool:
    """Whether the words are a date and nothing else, unlike "two hours"."""
    return bool(_ONLY_A_TIME.fullmatch(words))


def event_period(words: str, written_on: date | None, *, is_future: bool) -> Period | None:
    """What a time means in its clause: "will vote on Friday" looks ahead, and "voted" back."""
    period = read_date(words, written_on)
    if period is None or written_on is None or _YEAR.search(words):
        return period
    lowered = words.lower()
    is_future = is_future or "next" in lowered
    is_behind = period.last < written_on
    if re.search(_MONTH, lowered):
        if is_future and is_behind:
            return read_date(f"{words} {written_on.year + 1}", written_on)
        if not is_future and period.first > written_on + _FAR_AHEAD:
            return read_date(f"{words} {written_on.year - 1}", written_on)
    elif is_future and is_behind and weekday(words) is not None:
        return Period(period.first + _WEEK, period.last + _WEEK)
    return period
