"""What the words of a date say, before the day of writing and the tense are known.

A mention may hold only a part of its date ("March" of "March last year"), or a date that it does
not mean ("two days before Monday"). So dates are sought in its sentence, with what is around them.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from coreflab.corpus.documents import Span
from coreflab.features.dates.wording import Wording, compiled

_Value = TypeVar("_Value")

_YEAR = r"(?<![\d$£€\#])(?<!\d[.,])(?:1[5-9]|20)\d\d(?![.,]\d|'s|\s?%)"
_DAY = r"(?<![\d$£€])(?<!\d[.,])(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|e)?\b(?![.,]\d{1,3}\b)"
_YEAR_AFTER = re.compile(r",?\s+(?:19|20)\d\d\b")  # "June 5, 2015 GMT" is a year or a clock time
_DASH = r"[-/&\u2013\u2014]"


@dataclass
class DatePhrase:
    """The parts of one date. A step is -1 for "last", 0 for "this" and 1 for "next"."""

    start: int
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    days_ahead: int | None = None  # -1 for "yesterday"
    step: int | None = None  # of its weekday or month: "last Friday"
    is_coming: bool | None = None  # "this coming Friday"
    unit: str | None = None  # week, month or year
    unit_step: int = 0  # "last year"

    @property
    def is_relative(self) -> bool:
        """Whether its words count from the day of writing, so that it needs no tense."""
        return (self.days_ahead, self.step, self.unit) != (None, None, None)


def find_phrases(sentence: str, wording: Wording) -> list[DatePhrase]:
    """All that may be dates, in reading order."""
    patterns = _patterns(wording)
    phrases: list[DatePhrase] = []
    for found in patterns.part.finditer(patterns.without_clocks(sentence)):
        parts = _parts(found, wording)
        if not parts or (found["alone"] and not _is_year(found, patterns)):
            continue
        if not (phrases and _goes_on(phrases[-1], parts, found, patterns)):
            phrases.append(DatePhrase(*found.span()))
        phrases[-1].end = found.end()
        vars(phrases[-1]).update(parts)
    return phrases


def find_phrase(sentence: str, span: Span, wording: Wording) -> DatePhrase | None:
    """The one date that the words at `span` are part of. A range or a list of dates is none."""
    patterns = _patterns(wording)
    text, phrases = patterns.without_clocks(sentence), find_phrases(sentence, wording)
    own = [phrase for phrase in phrases if phrase.start < span[1] and span[0] < phrase.end]
    if len(own) != 1:
        return None
    (phrase,) = own
    is_spoilt = any(found.end() == phrase.start for found in patterns.not_after.finditer(text))
    may_have_year = phrase.month and not phrase.year and _YEAR_AFTER.match(sentence, phrase.end)
    if is_spoilt or may_have_year or patterns.not_before.match(text, phrase.end):
        return None
    return None if _is_in_range(phrase, phrases, text, patterns) else phrase


class _Patterns:
    def __init__(self, wording: Wording) -> None:
        month = _any([*wording.months, *wording.short_months])
        step, weekday = _any(wording.steps), _any(wording.weekdays)
        no_amount = rf"(?!\s*(?:{wording.no_year_before})\b)"
        self.part = compiled(
            rf"""\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)
            |(?P<digits>\d\d?\s?[-/.]\s?\d\d?\s?[-/.]\s?\d{{4}})
            |(?P<relative>{_any(wording.relative_days)})
            |(?<![-,.])(?P<ago>\d\d?|{_any(wording.numbers)})_{wording.ago}
            |(?P<unitstep>{step})_(?P<unit>{_any(wording.units)})
            |(?:(?P<step>{step})_|(?P<coming>{wording.coming})_)?(?:
                (?P<weekday>{weekday})(?:\s?(?:{wording.part_of_day}))?
                |(?:(?P<daybefore>{_DAY})_(?:of_)?)?(?P<month>{month})\b
                 (?(daybefore)|(?:\.?_(?:the_)?(?P<dayafter>{_DAY}){no_amount})?)
                 (?:\.?\s?,?_(?:of_)?(?P<year>{_YEAR}){no_amount})?)
            |(?P<alone>{_YEAR}){no_amount})\b"""
        )
        self.clock = compiled(
            rf"""\b(?:\d\d?(?:[:.]\s?\d\d){{0,2}}|\d{{4}})
                \s*(?:{wording.clock})
            |\b\d\d?(?::\d\d){{1,2}}|\b\d{{4}}(?=\s*\(\s*\d{{4}}\s*(?:{wording.clock}))"""
        )
        self.between_parts = compiled(f"(?:{wording.between_parts})*")
        joint = rf"\s*(?:{_DASH}|,?\s*\b(?:{wording.between_dates})\b)\s*"
        self.between_dates = compiled(joint)
        self.number_before = compiled(rf"\b{_DAY}{joint}$")
        self.number_after = compiled(rf"{_DASH}\d\d?\b|{joint}{_DAY}(?!_[a-z]+s\b){no_amount}")
        self.not_after = compiled(rf"\b(?:{wording.not_after})\s+")
        self.not_before = compiled(rf"\s+(?:{wording.not_before})\b")
        self.no_year_after = compiled(rf"\b(?:{wording.no_year_after})\.?\s+$|[a-z]{{2}}(?<!mid)-$")

    def without_clocks(self, sentence: str) -> str:
        """Clock times are blanked, so that their digits are neither days nor years."""
        return self.clock.sub(lambda found: " " * len(found[0]), sentence)


_patterns = cache(_Patterns)


def _any(expressions: Iterable[str]) -> str:
    return "|".join(expressions)


def _meaning(words: str, meanings: Mapping[str, _Value]) -> _Value:
    return next(value for key, value in meanings.items() if compiled(key).fullmatch(words))


def _parts(found: re.Match[str], wording: Wording) -> Mapping[str, int | str]:
    """The fields of a `DatePhrase` that a match gives. Nothing for "may" or for 03/04/2019."""
    if found["iso"]:
        return dict(zip(("year", "month", "day"), map(int, found[0].split("-")), strict=True))
    if found["digits"]:
        *either, year = map(int, re.findall(r"\d+", found[0]))
        month, day = sorted(either)
        is_plain = month > 0 and (day > 12 or day == month)
        return {"year": year, "month": month, "day": day} if is_plain else {}
    if found["relative"]:
        return {"days_ahead": _meaning(found[0], wording.relative_days)}
    if count := found["ago"]:
        days = int(count) if count.isdigit() else _meaning(count, wording.numbers)
        return {"days_ahead": -days}
    if found["unit"]:
        unit = _meaning(found["unit"], wording.units)
        return {"unit": unit, "unit_step": _meaning(found["unitstep"], wording.steps)}

    parts: dict[str, int] = (
        {"step": _meaning(found["step"], wording.steps)} if found["step"] else {}
    )
    if found["coming"]:
        parts |= {"step": 1, "is_coming": True}
    if digits := found["year"] or found["alone"]:
        parts["year"] = int(digits)
    if ordinal := found["daybefore"] or found["dayafter"]:
        parts["day"] = int(re.sub(r"\D", "", ordinal))
    if found["weekday"]:
        parts["weekday"] = _meaning(found["weekday"], wording.weekdays)
    if name := found["month"]:
        is_other_word = name in ("may", "march") or name.casefold() not in wording.months
        if is_other_word and not (ordinal or digits):
            return {}
        parts["month"] = _meaning(name, wording.months | wording.short_months)
    return parts


def _is_year(found: re.Match[str], patterns: _Patterns) -> bool:
    return not patterns.no_year_after.search(found.string, 0, found.start())


def _goes_on(
    phrase: DatePhrase, parts: Mapping[str, object], found: re.Match[str], patterns: _Patterns
) -> bool:
    """Whether a match adds to the date before it, as "June 14" does to "Friday"."""
    is_adjacent = patterns.between_parts.fullmatch(found.string, phrase.end, found.start())
    is_new = all(getattr(phrase, name) is None for name in parts if name != "unit_step")
    return bool(is_adjacent) and is_new


def _is_in_range(
    phrase: DatePhrase, phrases: list[DatePhrase], text: str, patterns: _Patterns
) -> bool:
    """As in "Monday to Friday", "5-7 June" and "2018/19"."""
    gaps = [(other.end, phrase.start) for other in phrases if other.end <= phrase.start]
    gaps += [(phrase.end, other.start) for other in phrases if phrase.end <= other.start]
    if any(patterns.between_dates.fullmatch(text, *gap) for gap in gaps):
        return True
    opens_with_day = phrase.day is not None and text[phrase.start].isdigit()
    if opens_with_day and patterns.number_before.search(text, 0, phrase.start):
        return True
    ends_in_number = text[phrase.end - 1].isdigit() or (phrase.day and not opens_with_day)
    after = patterns.number_after.match(text, phrase.end) if ends_in_number else None
    return after is not None and (phrase.year is None or " " not in after[0])
