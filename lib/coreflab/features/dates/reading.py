"""The period that a mention of time means."""

import calendar
import re
from collections.abc import Sequence
from datetime import date, timedelta

from coreflab.corpus.documents import Document, Mention, MentionInContext, Span
from coreflab.features.dates.periods import Period
from coreflab.features.dates.phrases import DatePhrase, find_phrase, find_phrases
from coreflab.features.dates.tense import Tense, tense_at
from coreflab.features.dates.wording import WORDINGS
from coreflab.features.dates.writing import days_of_writing, latest_day_anywhere

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_QUOTE = re.compile('["\u201c\u201d\u201e]')
_REACH = 300  # characters on either side of a mention
_NEAR = 45  # days: a date this near is not put in another year, whatever the tense


def read_date(item: MentionInContext, *, language: str | None = None) -> Period | None:
    """The period that a mention such as "Tuesday" or "March last year" means, if that is sure.

    It is read in its sentence, from the day of writing and with the tense of its clause. The
    language is the document's own unless one is given, and English if it has none.
    """
    document = item.document
    language = language or document.language or "en"
    if language not in WORDINGS:
        return None
    sentence, span = _in_sentence(item)
    phrase = find_phrase(sentence, span, WORDINGS[language])
    if phrase is None:
        return None
    if phrase.year is not None:
        is_whole = phrase.day is not None or (phrase.weekday, phrase.days_ahead) == (None, None)
        return Period.of(phrase.year, phrase.month, phrase.day) if is_whole else None

    if phrase.days_ahead is not None and phrase.day is None and is_quoted(item):
        return None  # a speaker's "today" is seldom the writer's

    tense = tense_at(sentence, (phrase.start, phrase.end), language)
    days = days_of_writing(document, language=language)
    period = _agreed([_period(phrase, today, tense) for today in days], days, phrase, tense)
    if period is None or phrase.is_relative:
        return period
    if phrase.month is None:
        # Late on a Tuesday, news from further east can be of the Wednesday that has begun there.
        has_come_again = period.first + timedelta(7) == latest_day_anywhere(document)
        return None if has_come_again else period
    # In "He fled in 1998 and was caught in May", the year is the story's own.
    years = _YEAR.findall(document.text, max(item.mention.start - _REACH, 0), item.mention.start)
    is_in_other_year = bool(years) and int(years[-1]) != period.first.year
    is_recent = period.days_from(days[0]) <= _NEAR
    return None if is_in_other_year and not is_recent else period


def find_dates(document: Document, sentence: Span) -> dict[Span, Period]:
    """The dates that `read_date` can read in a sentence, marked as mentions or not."""
    wording = WORDINGS.get(document.language or "en")
    start, end = sentence
    phrases = find_phrases(document.text[start:end], wording) if wording else []
    spans = [(start + phrase.start, start + phrase.end) for phrase in phrases]
    periods = {span: read_date(MentionInContext(document, Mention((span,)))) for span in spans}
    return {span: period for span, period in periods.items() if period}


def is_quoted(item: MentionInContext) -> bool:
    """Whether a quotation is open in the mention's paragraph."""
    text, start = item.document.text, item.mention.start
    return len(_QUOTE.findall(text, text.rfind("\n", 0, start) + 1, start)) % 2 == 1


def _in_sentence(item: MentionInContext) -> tuple[str, Span]:
    """A mention's sentence, with plain apostrophes, and its place in that."""
    start, end = item.mention.start, item.mention.end
    first, last = item.sentence_span
    first, last = max(first, start - _REACH), min(last, end + _REACH)
    return item.document.text[first:last].replace("\u2019", "'"), (start - first, end - first)


def _agreed(
    readings: Sequence[Period | None], days: Sequence[date], phrase: DatePhrase, tense: Tense
) -> Period | None:
    """What the readings from each possible day of writing come to."""
    if len(set(readings)) == 1:
        return readings[0]
    # What happened "on Wednesday" did so today, if it may be Wednesday where the writer is.
    is_today = bool(days) and readings[-1] == Period.of_day(days[-1])
    return readings[-1] if is_today and not (phrase.is_relative or tense.is_future) else None


def _period(phrase: DatePhrase, today: date, tense: Tense) -> Period | None:
    if phrase.unit == "week" and phrase.day is None and today.weekday() == calendar.SUNDAY:
        return None  # to some writers a new week has begun
    if phrase.month is not None:
        period = _in_some_year(phrase, today, tense)
    elif phrase.days_ahead is not None:
        period = Period.of_day(today, phrase.days_ahead)
    elif phrase.weekday is not None:
        period = _in_some_week(phrase, phrase.weekday, today, tense)
    else:
        period = _relative_period(phrase.unit, phrase.unit_step, today)
    if period and phrase.weekday is not None:
        is_that_day = period.first == period.last and period.first.weekday() == phrase.weekday
        return period if is_that_day else None
    return period


def _relative_period(unit: str | None, step: int, today: date) -> Period | None:
    """Last, this or next week, month or year."""
    if unit == "week":
        monday = today + timedelta(7 * step - today.weekday())
        return Period(monday, monday + timedelta(6))
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 + step, 12)
        return Period.of(year, month + 1)
    return Period.of(today.year + step)


def _in_some_week(phrase: DatePhrase, weekday: int, today: date, tense: Tense) -> Period | None:
    back, ahead = (today.weekday() - weekday) % 7, (weekday - today.weekday()) % 7
    in_this_week = weekday - today.weekday()
    if phrase.unit is not None:
        later = in_this_week + 7 * phrase.unit_step
        return Period.of_day(today, later) if phrase.unit == "week" else None
    if phrase.step == -1:  # on a Wednesday, "last Tuesday" may or may not be yesterday
        return None if back == 1 else Period.of_day(today, -(back or 7))
    if phrase.step == 1:  # and "next Friday" may be this week's or the next one's
        is_unclear = in_this_week > 0 and not phrase.is_coming
        return None if is_unclear else Period.of_day(today, ahead or 7)
    if back == 0:
        return Period.of_day(today)
    if tense.is_past and (tense.is_sure or back < ahead):
        return Period.of_day(today, -back)
    if tense.is_future and (tense.is_sure or ahead < back):
        return Period.of_day(today, ahead)
    return None


def _in_some_year(phrase: DatePhrase, today: date, tense: Tense) -> Period | None:
    """A month, or a day of a month, that has no year beside it."""
    if phrase.unit == "year":
        return Period.of(today.year + phrase.unit_step, phrase.month, phrase.day)
    years = (today.year - 1, today.year, today.year + 1)
    options = [period for year in years if (period := Period.of(year, phrase.month, phrase.day))]
    if not options:
        return None
    nearest = min(options, key=lambda period: period.days_from(today))
    distance = nearest.days_from(today)
    if phrase.weekday is not None or phrase.days_ahead is not None:
        return nearest
    if phrase.step:
        past = [period for period in reversed(options) if period.last < today]
        coming = [period for period in options if period.first > today]
        period = next(iter(past if phrase.step < 0 else coming), None)
        # In June, "last March" may be this year's or the one before.
        is_unclear = period and period.first.year == today.year and period == nearest
        return None if is_unclear and not (phrase.day or phrase.is_coming) else period

    behind = next((period for period in reversed(options) if period.first <= today), None)
    ahead = next((period for period in options if period.last >= today), None)
    by_tense = behind if tense.is_past else ahead if tense.is_future else None
    if by_tense == nearest:
        return nearest
    if tense.is_sure:
        return by_tense if distance > _NEAR else None
    return nearest if distance <= _NEAR else None
