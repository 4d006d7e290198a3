"""Which of a story's events belong on its timeline."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Literal

from coreflab.overview.articles import stems
from coreflab.overview.events import Event

Role = Literal["news", "planned", "background"]
_LONG_BEFORE = timedelta(90)  # a story's first article
# Shares of the shorter sentence's words that the other has: any, and with the trigger among them.
_SAME_WORDING, _SAME_TRIGGER = 0.6, 0.33


def find_timeline(
    events: Sequence[Event], *, began: date | None, preferred: Collection[Event] = ()
) -> dict[Event, Role]:
    """The main event of each lead, and each event that is asserted with a date of its own.

    Where the resolver has missed that two of them are one, the `preferred` or else the better told
    stands for both.
    """
    roles = {event: role for event in events if (role := _role(event, began))}
    chosen: list[Event] = []
    for event in sorted(roles, key=lambda e: (e in preferred, _merit(e)), reverse=True):
        if not any(_tells_the_same(event, other) for other in chosen):
            chosen.append(event)
    return {event: roles[event] for event in events if event in chosen}


def _role(event: Event, began: date | None) -> Role | None:
    told, period, written = event.told, event.period, event.article.date
    is_ahead = told.form == "future"
    if period and written and told.form != "past":  # a plan whose day has passed is none
        is_ahead = period.first > written or (is_ahead and period.last >= written)
    is_deed = told.is_asserted and not (told.is_speech or told.is_empty)
    # A noun has happened only with its date beside it: "Monday's vote", "went on trial on Monday".
    is_done = told.form == "past" or (told.form == "noun" and not told.is_subordinate)
    if told.form == "noun" and told.date_words and told.date_words[0] > told.end + 1:
        is_done = False
    is_dated_deed = is_deed and told.date_words and (is_ahead or is_done)
    if not (event.is_news or is_dated_deed):
        return None
    if period and began and period.last < began - _LONG_BEFORE:
        return "background" if event.is_news or told.form == "past" else None
    if event.date_precision == "year" and not event.is_news:
        return None
    return "planned" if is_ahead else "news"


def _merit(event: Event) -> tuple[bool, bool, bool, int]:
    has_own_day = event.date_precision == "day" and event.date_source == "sentence"
    return event.told.form == "past", has_own_day, event.is_news, event.reports


def _tells_the_same(event: Event, better: Event) -> bool:
    mine, theirs = event.period, better.period
    if not (mine and theirs and (mine.holds(theirs) or theirs.holds(mine))):
        return False
    if event.told.form == "noun" and not event.is_news:  # "Monday's fire" refers back
        return True
    words, others = event.told.stems, better.told.stems
    shared = len(words & others) / (min(len(words), len(others)) or 1)
    if _SAME_TRIGGER < shared <= _SAME_WORDING:
        return not others.isdisjoint(stems(event.trigger.text, event.article.document))
    return shared > _SAME_WORDING
