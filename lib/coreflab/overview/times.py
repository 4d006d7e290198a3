"""Which mentions are times."""

import re

from coreflab.corpus.documents import MentionInContext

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


def is_time(item: MentionInContext) -> bool:
    """By its type or, if it has none, by its words: "May 3" is a time, and "Theresa May" is not."""
    if item.mention.type:
        return item.mention.type.lower().startswith(_TIME_TYPES)
    return names_a_date(item.text)


def names_a_date(words: str) -> bool:
    """Whether the words are a date and nothing else, unlike "two hours"."""
    return bool(_ONLY_A_TIME.fullmatch(words))
